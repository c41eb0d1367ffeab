// Round places for the marks on an axis, and their labels.

// Maps low..high to from..to. In halves, because the distance between two doubles may not be one.
const scale = (low, high, from, to) => (value) => from + ((value / 2 - low / 2) / (high / 2 - low / 2)) * (to - from);

function value_axis(low, high) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  const level = high - low <= Math.max(size * 1e-12, 1e-300);
  const room = level ? (size > 1e-290 ? size / 10 : 1) : high / 16 - low / 16;
  const axis = { low: Math.max(low - room, -Number.MAX_VALUE), high: Math.min(high + room, Number.MAX_VALUE) };

  const rough = axis.high / 4.5 - axis.low / 4.5;
  const power = Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** power).find((candidate) => candidate >= rough);
  const places = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const digits = Math.min(15, Math.max(0, Math.floor(Math.log10(size || 1)) - power));
  const label = (value) => (size < 1e15 && places <= 6 ? value.toFixed(places) : value ? value.toExponential(digits) : "0");
  const values = level ? [low] : [0, 1, 2, 3, 4].map((i) => (Math.ceil(axis.low / step) + i) * step);
  axis.ticks = values.filter((value) => value <= axis.high).map((value) => ({ value, label: level ? String(value) : label(value) }));
  return axis;
}

// Each step with the field of a Date that it counts in, so that marks follow the calendar and summer time.
const TIME_STEPS = [
  ["Seconds", SECOND, [1, 5, 15, 30]],
  ["Minutes", MINUTE, [1, 2, 5, 15, 30]],
  ["Hours", HOUR, [1, 3, 6, 12]],
  ["Date", DAY, [1, 2, 4, 7, 14]],
  ["Month", 30 * DAY, [1, 3, 6]],
  ["FullYear", 365 * DAY, [1, 2, 5, 20, 100]],
].flatMap(([field, unit, counts]) => counts.map((count) => ({ field, count, ms: unit * count })));

function time_ticks(view, most) {
  const { field, count, ms } = TIME_STEPS.find((step) => step.ms * most >= view.last - view.first) ?? TIME_STEPS.at(-1);
  const date = new Date(view.first);
  date.setMilliseconds(0);
  for (const [smaller, start] of [["Seconds", 0], ["Minutes", 0], ["Hours", 0], ["Date", 1], ["Month", 0]]) {
    if (smaller === field) break;
    date[`set${smaller}`](start);
  }
  if (field !== "Date") date[`set${field}`](Math.floor(date[`get${field}`]() / count) * count);

  const label = (at) => {
    if (ms >= 30 * DAY) return month_text(at);
    if (ms >= DAY || second_text(at) === "00:00:00") return day_text(at);
    return ms >= MINUTE ? minute_text(at) : second_text(at);
  };
  const ticks = [];
  for (; date <= view.last; date[`set${field}`](date[`get${field}`]() + count)) {
    if (date >= view.first) ticks.push({ value: +date, label: label(+date) });
  }
  return ticks;
}
