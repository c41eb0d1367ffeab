// The strip that shows how a lane's readings arrived, and where some are missing.

/**
 * Joins stretches that touch on the screen, so that a thousand holes cost no more than the pixels they cover.
 * @param {Period[]} items
 * @param {Scale} x
 * @param {number} least_width
 */
function stretches(items, x, least_width) {
  /** @type {Period[]} */
  const joined = [];
  for (const item of [...items].sort((a, b) => a.first - b.first)) {
    const spare = Math.max(0, least_width - (x(item.last) - x(item.first))) / 2;
    const first = x(item.first) - spare, last = x(item.last) + spare, previous = joined.at(-1);
    if (previous && first <= previous.last + 0.5) previous.last = Math.max(previous.last, last);
    else joined.push({ first, last });
  }
  return joined;
}

/** @type {(holes: Hole[], kind: string, view: Period, x: Scale) => Period[]} */
const hole_stretches = (holes, kind, view, x) =>
  stretches(holes.filter((hole) => hole.is_drawn && hole.kind === kind && overlaps(hole, view)), x, 4);

/**
 * A stretch is marked for any reading in it, however few. Heights tell the marks apart without colour.
 * @param {Element} strip
 * @param {Readings} readings
 * @param {Period} view
 * @param {number} width In pixels, roughly: the marks stretch with the strip.
 */
function draw_strip(strip, { lanes, holes }, view, width) {
  const x = scale(view, { first: 0, last: width });
  /** @param {number} arrival */
  const holding = (arrival) => stretches(lanes.flatMap(({ points }) => points
    .filter((point) => point.arrivals[arrival])
    .map((point) => (point.after_break ? point : { first: points[point.index - 1].last, last: point.last }))
    .filter((stretch) => overlaps(stretch, view))), x, 1.5);
  /** @param {number} place */
  const share = (place) => (100 * clamp(place, 0, width)) / width;
  /** @type {(kind: string, places: Period[], y: number, height: number) => SVGElement[]} */
  const boxes = (kind, places, y, height) => places.map(({ first, last }) =>
    svg("rect", { class: kind, x: `${share(first)}%`, width: `${share(last) - share(first)}%`, y, height }));

  const estimated = holding(2);
  strip.replaceChildren(
    ...boxes("live", holding(0), 5, 4),
    ...boxes("backfilled", holding(1), 2, 10),
    ...boxes("estimated", estimated, 0, 2),
    ...boxes("estimated", estimated, 12, 2),
    ...HOLE_KINDS.flatMap((kind) => boxes(kind, hole_stretches(holes, kind, view, x), 0, 14)));
}
