// Periods of time, and how the one that is in view moves.

/** @type {(item: Period, view: Period) => boolean} */
const overlaps = (item, view) => item.last >= view.first && item.first <= view.last;
/** @param {Period} period */
const length_of = (period) => period.last - period.first;
/** @param {Period} period */
const middle_of = (period) => (period.first + period.last) / 2;
/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
/** @param {number[]} numbers */
const sum_of = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** @type {(middle: number, length: number) => Period} */
const period_around = (middle, length) => {
  const half = Math.max(length / 2, SECOND);
  return { first: Math.floor(middle - half), last: Math.ceil(middle + half) };
};

/** @param {Period[]} items */
const span_of = (items) => items.reduce((a, b) => ({ first: Math.min(a.first, b.first), last: Math.max(a.last, b.last) }));
/**
 * So that a mark at either end is drawn whole.
 * @param {Period} period
 */
const with_margin = (period) => period_around(middle_of(period), length_of(period) * 1.01);

/**
 * Moves `view` into `whole`, and shortens it only if it must.
 * @param {Period} view
 * @param {Period} whole
 */
function kept_within(view, whole) {
  const length = clamp(length_of(view), 2 * SECOND, length_of(whole));
  const first = clamp(view.first, whole.first, whole.last - length);
  return { first, last: first + length };
}

/** @type {(from: Period, to: Period) => Scale} */
const scale = (from, to) => (value) => to.first + ((value - from.first) / length_of(from)) * length_of(to);
