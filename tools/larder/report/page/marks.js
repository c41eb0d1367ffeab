// The shapes that stand for readings: lines of values, bands for gaps, and the strip that shows how each arrived.

// Joins stretches that touch on the screen, so that a thousand gaps cost no more than the pixels they cover.
function stretches(items, x, least_width) {
  const joined = [];
  for (const item of [...items].sort((a, b) => a.first - b.first)) {
    const spare = Math.max(0, least_width - (x(item.last) - x(item.first))) / 2;
    const from = x(item.first) - spare, to = x(item.last) + spare, previous = joined.at(-1);
    if (previous && from <= previous.to + 0.5) previous.to = Math.max(previous.to, to);
    else joined.push({ from, to });
  }
  return joined;
}

const boxes = (kind, items, x, y, height) =>
  stretches(items, x, kind === "lost" ? 4 : 1.5).map(({ from, to }) =>
    svg("rect", { class: kind, x: from, width: to - from, y, height }));

const gap_bands = (gaps, view, x, height) =>
  ["pending", "lost"].flatMap((kind) =>
    boxes(kind, gaps.filter((gap) => gap.kind === kind && overlaps(gap, view)), x, 0, height));

// A stretch is marked for any reading in it, however few. Heights tell the marks apart without colour.
function strip_marks(lanes, view, x) {
  const holding = (arrival) =>
    lanes.flatMap(({ points }) =>
      points.flatMap((point, i) => {
        const stretch = { first: point.after_break ? point.first : points[i - 1].last, last: point.last };
        return point.arrivals[arrival] && overlaps(stretch, view) ? [stretch] : [];
      }));
  return [
    ...boxes("live", holding(0), x, 5, 4),
    ...boxes("backfilled", holding(1), x, 2, 10),
    ...boxes("estimated", holding(2), x, 0, 2),
    ...boxes("estimated", holding(2), x, 12, 2),
    ...gap_bands(lanes.flatMap((lane) => lane.gaps), view, x, 14),
  ];
}

// One key's values as unbroken runs. A null ends a run; a reading that does not mention the key does not.
function runs_of(points, key) {
  const runs = [[]];
  for (const point of points) {
    const extent = point.extents[key];
    if (point.after_break || extent === null) runs.push([]);
    const add = (at, value) => runs.at(-1).push({ at, value, kind: point.mostly });
    if (typeof extent === "number") add(point.first, extent);
    if (Array.isArray(extent)) extent.forEach((value, i) => add(point.first + (point.last - point.first) * (i + 0.5) / 2, value));
    else if (typeof extent === "number" && point.last > point.first) add(point.last, extent);
  }
  return runs.filter((run) => run.length);
}

function value_lines(runs, x, y) {
  const place = (vertex) => `${x(vertex.at).toFixed(1)} ${y(vertex.value).toFixed(1)}`;
  const paths = new Map();
  const draw = (kind, step) => paths.set(kind, (paths.get(kind) ?? "") + step);
  for (const run of runs) {
    if (x(run.at(-1).at) - x(run[0].at) < 2) draw(`${run[0].kind} dots`, `M${place(run[0])}h0`);
    for (let i = 1; i < run.length; ++i) {
      const goes_on = i > 1 && run[i - 1].kind === run[i].kind;
      draw(run[i].kind, `${goes_on ? "" : `M${place(run[i - 1])}`}L${place(run[i])}`);
    }
  }
  return [...paths].map(([kind, d]) => svg("path", { class: kind, d }));
}
