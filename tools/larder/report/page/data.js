// Unpacks what report/charts.cpp wrote.

const ARRIVALS = ["live", "backfilled", "estimated"];

function unpack_points(packed) {
  let first = 0;
  return packed.map(([since_previous, span, live, backfilled, estimated, ...extents]) => {
    first += since_previous;
    const arrivals = [live, backfilled, estimated];
    const mostly = ARRIVALS[arrivals.lastIndexOf(Math.max(...arrivals))];
    return { first, last: first + span, arrivals, mostly, extents };
  });
}

// A gap with no reading after it runs to the lane's next one, or to `end`. One with none before it has no length.
function unpack_gap([from, to, count, reason], points, end) {
  const next = () => points.find((point) => point.first > from)?.first ?? Math.max(end, from);
  return { first: from || to, last: to || (from && next()), count, reason, kind: reason ? "lost" : "pending" };
}

// Marks each point that must not be joined to the one before: a gap or a long silence lies between them. A silence is
// judged by the steps around it, since a device may change its pace.
function mark_breaks(points, gaps) {
  const step = (i) => (i > 0 && i < points.length ? points[i].first - points[i - 1].first : 0);
  const middles = gaps.map((gap) => (gap.first + gap.last) / 2).sort((a, b) => a - b);
  const steps = points.map((_, i) => step(i)).sort((a, b) => a - b);
  const usual = steps[steps.length >> 1];
  let passed = 0;
  points.forEach((point, i) => {
    const previous = points[i - 1];
    while (previous && middles[passed] <= previous.last) ++passed;
    const silence = previous && point.first - previous.last > 4 * Math.max(usual, Math.min(step(i - 1), step(i + 1)));
    point.after_break = !previous || silence || middles[passed] < point.first;
  });
}

// Null for a device whose charts are not in the page.
function read_lanes(rank, fleet_end) {
  const block = by_id(`charts-${rank}`);
  return block && JSON.parse(block.textContent).map((lane) => {
    const points = unpack_points(lane.points);
    const gaps = lane.gaps.map((gap) => unpack_gap(gap, points, fleet_end));
    mark_breaks(points, gaps);
    return { ...lane, points, gaps };
  });
}

const overlaps = (item, view) => item.last >= view.first && item.first <= view.last;
