// What opens under a device's row: its facts, and a chart for each lane.

const fact_list = (attributes, facts) =>
  html("dl", attributes, facts.filter(Boolean).map(([name, value, style = ""]) =>
    html("div", { class: style }, html("dt", {}, name), html("dd", {}, value))));

function device_facts(device) {
  const beat = device.heartbeat;
  return fact_list({ class: "facts cluster" }, [
    device.last_heard && ["Heard", moment_text(device.last_heard)],
    ["Expected every", duration_text(Math.max(device.expected_every_ms, SECOND))],
    device.delay_ms !== null && ["Delay", duration_text(device.delay_ms)],
    device.backlog_age_ms !== null && ["Backlog", duration_text(device.backlog_age_ms)],
    ["Gaps", count_text(device.gaps)],
    ["Duplicates absorbed", count_text(device.duplicates)],
    beat && ["Journal free", `${count_text(Math.floor(beat.free_bytes / 1024))} KiB`],
  ]);
}

function lane_summary(lane) {
  const total = (items, count) => items.reduce((sum, item) => sum + count(item), 0);
  const arrived = ARRIVALS.map((name, i) => [name, total(lane.points, (point) => point.arrivals[i])]);
  const missing = ["lost", "pending"].map((kind) => [kind, total(lane.gaps, (gap) => (gap.kind === kind ? gap.count : 0))]);
  return [...arrived, ...missing].filter(([, count]) => count).map(([name, count]) => `${count_text(count)} ${name}`).join(", ");
}

function lane_section(lane, chart) {
  const note = (text) => html("p", { class: "quiet" }, text);
  const heading = html("h3", {}, `Lane ${lane.name}`);
  const section = html("section", { class: "lane" }, html("div", { class: "cluster" }, heading, note(lane_summary(lane))));
  if (!lane.points.length) return section;
  section.append(chart.plot, chart.readout);
  if (lane.more_keys) section.append(note("There are too many keys, or too long ones, to chart. larder export has them all."));
  section.append(html("pre", { class: "quiet" }, "Newest: ", html("bdi", { dir: "ltr" }, lane.newest)));
  return section;
}

function at_least(span, view) {
  const spare = Math.max(0, span - (view.last - view.first)) / 2;
  return { first: Math.floor(view.first - spare), last: Math.ceil(view.last + spare) };
}

function whole_view(lanes) {
  const items = lanes.flatMap((lane) => [...lane.points, ...lane.gaps]).filter((item) => item.first);
  const view = { first: Infinity, last: 0 };
  for (const { first, last } of items) Object.assign(view, { first: Math.min(view.first, first), last: Math.max(view.last, last) });
  return at_least(2 * SECOND, view);
}

function append_detail(row, device, lanes) {
  const top = html("div", { class: "bar" }, device_facts(device));
  const detail = html("div", { class: "detail" }, top);
  row.append(detail);
  if (!lanes?.some((lane) => lane.points.length)) {
    const why = lanes ? "No readings to chart." : `Its charts are not in this page. Use: larder report --device ${device.device}`;
    detail.append(html("p", { class: "lane quiet" }, why));
    return;
  }

  const whole = whole_view(lanes);
  const periods = [["All", whole], ...[["30 d", 30 * DAY], ["7 d", 7 * DAY], ["24 h", DAY]]
    .filter(([, span]) => span * 1.1 < whole.last - whole.first)
    .map(([name, span]) => [name, { first: whole.last - span, last: whole.last }])];
  const buttons = periods.map(([name, period]) => Object.assign(html("button", { class: "plain" }, name), { onclick: () => show(period) }));
  const charts = lanes.map((lane) => new LaneChart(lane, (zoomed) => show(at_least(2 * SECOND, zoomed))));
  let view, drawn_width;
  function show(next) {
    view = next;
    drawn_width = top.clientWidth;
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", periods[i][1] === view));
    for (const chart of charts) chart.draw(view);
  }

  top.append(html("div", { class: "buttons" }, buttons));
  detail.append(...lanes.map((lane, i) => lane_section(lane, charts[i])));
  show(whole);
  new ResizeObserver(() => top.clientWidth && top.clientWidth !== drawn_width && show(view)).observe(top);
}
