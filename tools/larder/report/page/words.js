// Elements, numbers and times. Users' text goes into the page through these functions alone, as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const by_id = (id) => document.getElementById(id);

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

const count_text = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${count_text(count)} ${noun}${count === 1 ? "" : "s"}`;

function duration_text(ms) {
  const [unit, name] = [[DAY, "d"], [HOUR, "h"], [MINUTE, "min"]].find(([size]) => ms >= 2 * size) ?? [SECOND, "s"];
  return `${Math.floor(Math.max(ms, 0) / unit)} ${name}`;
}

// In the reader's own time zone, which the page's heading names.
function time_format(options) {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (ms) => format.format(ms);
}
const DATE = { day: "numeric", month: "short" }, CLOCK = { hour: "2-digit", minute: "2-digit" };
const day_text = time_format(DATE);
const date_text = time_format({ ...DATE, year: "numeric" });
const month_text = time_format({ month: "short", year: "numeric" });
const minute_text = time_format(CLOCK);
const second_text = time_format({ ...CLOCK, second: "2-digit" });
const moment_text = (ms) => `${date_text(ms)} ${minute_text(ms)}`;

function period_text(from, to) {
  if (from === to) return `${date_text(from)} ${second_text(from)}`;
  if (to - from < 10 * MINUTE) return `${date_text(from)} ${second_text(from)} to ${second_text(to)}`;
  return `${moment_text(from)} to ${date_text(from) === date_text(to) ? minute_text(to) : moment_text(to)}`;
}
