// The list of a gateway's children, each of which opens to its own charts.

const CHILDREN_AT_ONCE = 50;

/** @param {{presence: string}[]} children */
function children_text(children) {
  const counts = ["online", "silent", "unknown", "unwatched", "ignored", "gone"]
    .map((name) => ({ name, count: children.filter(({ presence }) => presence === name).length }));
  return counts.filter(({ count }) => count).map(({ name, count }) => `${count_text(count)} ${name}`).join(", ");
}

/**
 * A child that has gone is known only by its charts. Those with something to show come first.
 * @param {Device} device
 * @param {ChildLane[]} lanes
 */
function children_to_list(device, lanes) {
  /** @type {Map<string, ListedChild>} */
  const by_name = new Map(device.children.map((child) => [child.child, { ...child, lanes: [] }]));
  for (const lane of lanes) {
    const child = by_name.get(lane.child) ?? { child: lane.child, presence: "gone", last_heard: null, lanes: [] };
    by_name.set(lane.child, { ...child, lanes: [...child.lanes, lane] });
  }
  /** @param {ListedChild} child */
  const is_plain = (child) => Number(!child.lanes.length && child.presence !== "silent");
  return [...by_name.values()].sort((a, b) => is_plain(a) - is_plain(b));
}

/**
 * @param {Device} device
 * @param {ListedChild} child
 * @param {ChildrenView} view
 */
function child_row(device, child, { now, whole, add_chart, draw }) {
  const id = `${device.device}/${child.child}`, strip = svg("svg", { class: "strip", "aria-hidden": "true" });
  // The gaps are the gateway's, and here they would hide a child's own silence.
  draw_strip(strip, child.lanes.map((lane) => ({ ...lane, gaps: [] })), whole, 280);
  const row = html("details", { class: "child" }, html("summary", { class: "row" },
    html("b", { class: "name" }, html("bdi", {}, child.child)),
    html("span", { class: `presence ${child.presence}` }, child.presence),
    html("span", { class: "figure", "data-label": "heard" }, child.last_heard ? duration_text(now - child.last_heard) : "\u2013"),
    html("span", { class: "period" }, strip)));
  row.open = address.open_devices().has(id);
  row.ontoggle = () => {
    address.set_open(id, row.open);
    if (row.open && row.children.length === 1) {
      const sections = child.lanes.map((lane) => lane_section(device, { ...lane, gaps: [] }, add_chart(lane)));
      row.append(html("div", { class: "detail" },
        sections.length ? sections : note("Its charts are not in this page. Run ", own_report(device), " with --child.")));
    }
    draw();
  };
  return row;
}

/**
 * @param {Device} device
 * @param {ChildLane[]} lanes
 * @param {ChildrenView} view
 */
function children_section(device, lanes, view) {
  const children = children_to_list(device, lanes);
  if (!children.length) return [];
  // Those that the page's filter or address names must be in sight.
  const words = filter_words(), open = address.open_devices();
  /** @param {ListedChild} child */
  const is_named = ({ child }) =>
    Number(open.has(`${device.device}/${child}`) || words.some((word) => child.toLowerCase().includes(word)));
  children.sort((a, b) => is_named(b) - is_named(a));
  const list = html("div");
  const more = button("", () => {
    const shown = list.children.length;
    fill(list, {}, children.slice(shown, 5 * shown || CHILDREN_AT_ONCE).map((child) => child_row(device, child, view)));
    offer_more(more, children.length - list.children.length);
  });
  more.click();
  return html("section", { class: "children" },
    html("div", { class: "cluster" }, html("h3", {}, "Children"), note(children_text(children))), list, more);
}
