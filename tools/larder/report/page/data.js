// Unpacks what the program wrote for each device.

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
    const error_s = columns.error_s[index], after_break = index === 0 || columns.after_pause[index] === 1;
    return { index, first, last: first + columns.span[index], arrivals, count: sum_of(arrivals), error_s, after_break };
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
 * A lane has its own holes, and the silences, which are of all lanes. No line is drawn across a hole.
 * @param {LaneFacts & Columns} chart
 * @param {Hole[]} all The device's or the child's.
 * @returns {Lane}
 */
function unpack_lane(chart, all) {
  const points = unpack_points(chart), holes = all.filter(({ lane, is_drawn }) => is_drawn && (!lane || lane === chart.name));
  const middles = holes.map(middle_of).sort((a, b) => a - b);
  let passed = 0;
  for (let i = 1; i < points.length; ++i) {
    while (middles[passed] < points[i - 1].last) ++passed;
    points[i].after_break ||= middles[passed] < points[i].first;
  }
  const { name, newest, keys, more_keys, thinned, by_key } = chart;
  return { name, newest, keys, more_keys, thinned, by_key, points, holes };
}

/** @param {string} id */
const data_block = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");

/**
 * @param {number} rank The device's place in the fleet, worst first.
 * @returns {Promise<{own: HoleFacts[], children: [string, HoleFacts[]][]}>}
 */
async function read_holes(rank) {
  const packed = data_block(`holes-${rank}`);
  return packed ? inflate(packed) : { own: [], children: [] };
}

/**
 * @param {number} rank
 * @returns {Promise<Readings | null>} Null for a device whose charts are not in the page.
 */
async function read_device(rank) {
  /** @type {(LaneFacts & {packed: string})[] | null} */
  const charts = data_block(`charts-${rank}`);
  if (!charts) return null;
  const holes = place_holes((await read_holes(rank)).own);
  const lanes = charts.map(async (facts) => unpack_lane({ ...facts, .../** @type {Columns} */ (await inflate(facts.packed)) }, holes));
  return { holes, lanes: await Promise.all(lanes) };
}

/**
 * @param {number} rank
 * @returns {Promise<Map<string, Readings>>} By name, for the children that have charts or holes.
 */
async function read_children(rank) {
  const packed = data_block(`children-${rank}`);
  /** @type {(LaneFacts & Columns & {child: string})[]} */
  const charts = packed ? await inflate(packed) : [];
  /** @type {Map<string, Readings>} */
  const children = new Map((await read_holes(rank)).children.map(([name, holes]) => [name, { holes: place_holes(holes), lanes: [] }]));
  for (const chart of charts) {
    const child = children.get(chart.child) ?? { holes: [], lanes: [] };
    child.lanes.push(unpack_lane(chart, child.holes));
    children.set(chart.child, child);
  }
  return children;
}
