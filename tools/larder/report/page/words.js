// Elements, numbers and times. Users' text goes into the page through these functions alone, as text nodes.

/** @type {<T extends Element>(node: T, attributes: Record<string, string | number>, children: Child[]) => T} */
const fill = (node, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  for (const child of children) {
    if (Array.isArray(child)) fill(node, {}, child);
    else node.append(child);
  }
  return node;
};
/**
 * @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, attributes?: Record<string, string | number>,
 *   ...children: Child[]) => HTMLElementTagNameMap[Tag]}
 */
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
/** @type {(tag: string, attributes: Record<string, string | number>) => SVGElement} */
const svg = (tag, attributes) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, []);
/** @param {string} id */
const by_id = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(text: string, onclick: () => void, label?: string) => HTMLButtonElement} */
const button = (text, onclick, label) =>
  Object.assign(html("button", label ? { "aria-label": label, title: label } : {}, text), { onclick });
/** @param {Child[]} text */
const note = (...text) => html("p", { class: "quiet" }, text);

/** @type {(more: HTMLElement, left: number) => void} */
const offer_more = (more, left) => {
  more.hidden = left <= 0;
  more.textContent = `Show more (${count_text(left)} left)`;
};

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

/** @param {number} count */
const count_text = (count) => count.toLocaleString("en");
/** @type {(count: number, noun: string) => string} */
const plural = (count, noun) => `${count_text(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {[string, number][]} counts Those of 0 are left out. */
const counts_text = (counts) => counts.flatMap(([name, count]) => (count ? `${count_text(count)} ${name}` : [])).join(", ");

/** @param {number} ms */
function duration_text(ms) {
  /** @type {[number, string][]} */
  const units = [[DAY, "d"], [HOUR, "h"], [MINUTE, "min"]];
  const [unit, name] = units.find(([size]) => ms >= 2 * size) ?? [SECOND, "s"];
  return `${Math.floor(Math.max(ms, 0) / unit)} ${name}`;
}

/**
 * In the reader's own time zone, which the page's heading names.
 * @param {Intl.DateTimeFormatOptions} options
 */
const time_format = (options) => new Intl.DateTimeFormat("en-GB", options).format;
const day_text = time_format({ day: "numeric", month: "short" });
const date_text = time_format({ day: "numeric", month: "short", year: "numeric" });

/**
 * When the clocks go back, an hour comes twice. A time in it has its zone's name.
 * @param {Intl.DateTimeFormatOptions} options
 * @returns {(ms: number) => string}
 */
function clock_format(options) {
  const plain = time_format(options), zoned = time_format({ ...options, timeZoneName: "short" });
  /** @param {number} ms */
  const offset = (ms) => new Date(ms).getTimezoneOffset() * MINUTE;
  return (ms) => {
    const back = Math.max(offset(ms + DAY) - offset(ms - DAY), 0);
    return offset(ms - back) === offset(ms + back) ? plain(ms) : zoned(ms);
  };
}
const minute_text = clock_format({ hour: "2-digit", minute: "2-digit" });
const second_text = clock_format({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
/** @param {number} ms */
const moment_text = (ms) => `${date_text(ms)} ${minute_text(ms)}`;
/** @param {number} ms */
const instant_text = (ms) => `${date_text(ms)} ${second_text(ms)}`;

/** @type {(from: number, to: number, joint?: string) => string} */
const period_text = (from, to, joint = "to") => {
  if (from === to) return instant_text(from);
  const clock = to - from < 10 * MINUTE ? second_text : minute_text;
  const other_day = date_text(from) === date_text(to) ? "" : `${date_text(to)} `;
  return `${date_text(from)} ${clock(from)} ${joint} ${other_day}${clock(to)}`;
};

/**
 * In the reader's zone, as "2026-01-31 12:00" or as the page writes it. The time of day may be left out.
 * @param {string} text
 * @returns {number} NaN for anything else, at which Date.parse would only guess.
 */
function typed_time(text) {
  const parts = /^(\d{4}-\d\d-\d\d|\d\d? [a-z]{3,} \d{4})(?:[ T](\d\d?:\d\d(?::\d\d)?))?$/i.exec(text.trim());
  return parts ? Date.parse(`${parts[1]} ${parts[2] ?? "00:00"}`) : NaN;
}
