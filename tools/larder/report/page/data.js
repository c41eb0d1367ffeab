// Unpacks what report/charts.cpp, report/child_charts.cpp and report/columns.cpp wrote.

const ARRIVALS = ["live", "backfilled", "estimated"];

/**
 * @template Unpacked
 * @param {string} base64
 * @returns {Promise<Unpacked>}
 */
function inflate(base64) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; ++i) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * @param {Columns} columns
 * @returns {Point[]}
 */
function unpack_points(columns) {
  let first = 0;
  return columns.first.map((since_previous, index) => {
    first += since_previous;
    const arrivals = [columns.live[index], columns.backfilled[index], columns.estimated[index]];
    const error_s = columns.error_s[index];
    return { index, first, last: first + columns.span[index], arrivals, count: sum_of(arrivals), error_s, after_break: true };
  });
}

/**
 * For each point, the key's value, and in a thinned lane also its later extreme.
 * @param {KeyColumns} key
 */
function unpack_values(key) {
  return (key.later_values ? [key.values, key.later_values] : [key.values]).map((column) => {
    let whole = 0;
    return column.map((value) => (key.scale && typeof value === "number" ? (whole += value) / key.scale : value));
  });
}

/**
 * Marks each point that must not be joined to the one before: a gap or a long silence lies between them. A silence is
 * judged by the steps around it, since a device may change its pace.
 * @param {Point[]} points
 * @param {Gap[]} gaps
 */
function mark_breaks(points, gaps) {
  /** @param {number} i */
  const step = (i) => (i > 0 && i < points.length ? points[i].first - points[i - 1].first : 0);
  const middles = gaps.map(middle_of).sort((a, b) => a - b);
  const usual = median_of(points.map((_, i) => step(i)));
  let passed = 0;
  for (let i = 1; i < points.length; ++i) {
    const point = points[i], previous = points[i - 1];
    while (middles[passed] < previous.last) ++passed;
    const silence = point.first - previous.last > 4 * Math.max(usual, Math.min(step(i - 1), step(i + 1)));
    point.after_break = silence || middles[passed] < point.first;
  }
}

/**
 * @param {number} rank The device's place in the fleet, worst first.
 * @returns {Promise<Lane[] | null>} Null for a device whose charts are not in the page.
 */
async function read_lanes(rank) {
  const json = document.getElementById(`charts-${rank}`)?.textContent;
  if (!json) return null;
  /** @type {(LaneFacts & {packed: string})[]} */
  const lanes = JSON.parse(json);
  return Promise.all(lanes.map(async ({ packed, ...facts }) => {
    /** @type {LaneColumns} */
    const columns = await inflate(packed);
    const points = unpack_points(columns);
    const gaps = place_gaps(columns.gaps, points);
    mark_breaks(points, gaps);
    return { ...facts, points, gaps, by_key: columns.by_key };
  }));
}

/**
 * A gap may be any child's, so each is drawn with those of its lane.
 * @param {number} rank
 * @param {Lane[]} lanes The device's.
 * @returns {Promise<ChildLane[]>}
 */
async function read_child_lanes(rank, lanes) {
  const json = document.getElementById(`children-${rank}`)?.textContent;
  /** @type {(LaneFacts & Columns & {child: string})[]} */
  const charts = json ? await inflate(JSON.parse(json)) : [];
  return charts.map((chart) => {
    const points = unpack_points(chart), gaps = lanes.find(({ name }) => name === chart.name)?.gaps ?? [];
    mark_breaks(points, gaps);
    return { ...chart, points, gaps };
  });
}
