// The list of a gateway's children, each of which opens to its own charts.

const CHILDREN_AT_ONCE = 50;

/** @param {{presence: string}[]} children */
const children_text = (children) => counts_text(["online", "silent", "unknown", "unwatched", "ignored", "gone"]
  .map((name) => [name, children.filter(({ presence }) => presence === name).length]));

/**
 * A child that has gone is known only by its readings. Those with something to show come first.
 * @param {Device} device
 * @param {Map<string, Readings>} readings
 */
function children_to_list(device, readings) {
  /** @type {Map<string, ListedChild>} */
  const by_name = new Map(device.children.map((child) => [child.child, { ...child, lanes: [], holes: [] }]));
  for (const [child, own] of readings) by_name.set(child, { child, presence: "gone", last_heard: null, ...by_name.get(child), ...own });
  /** @param {ListedChild} child */
  const is_plain = (child) => Number(!readings.has(child.child) && child.presence !== "silent");
  return [...by_name.values()].sort((a, b) => is_plain(a) - is_plain(b));
}

/**
 * @param {Device} device
 * @param {ListedChild} child
 * @param {ChildrenView} view
 */
function child_row(device, child, { now, whole, sections_of, draw }) {
  const id = `${device.device}/${child.child}`, strip = svg("svg", { class: "strip", "aria-hidden": "true" });
  draw_strip(strip, child, whole, 280);
  const row = html("details", { class: "child" }, html("summary", { class: "row" },
    html("b", { class: "name" }, html("bdi", {}, child.child)),
    html("span", { class: `presence ${child.presence}` }, child.presence),
    html("span", { class: "figure", "data-label": "heard" }, child.last_heard ? duration_text(now - child.last_heard) : "\u2013"),
    html("span", { class: "period" }, strip)));
  row.open = address.open_devices().has(id);
  row.ontoggle = () => {
    address.set_open(id, row.open);
    if (row.open && row.children.length === 1) {
      const is_charted = child.lanes.length > 0;
      row.append(html("div", { class: "detail" }, sections_of(child),
        is_charted ? [] : note("It has no charts in this page. Run ", own_report(device), " with --child.")));
    }
    draw();
  };
  return row;
}

/**
 * @param {Device} device
 * @param {Map<string, Readings>} readings
 * @param {ChildrenView} view
 */
function children_section(device, readings, view) {
  const children = children_to_list(device, readings);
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
