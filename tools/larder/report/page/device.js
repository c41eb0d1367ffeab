// What opens under a device's row: what to do about it, its facts, its children, and each lane's gaps and chart.

/** @type {(attributes: Record<string, string>, facts: (string[] | false | null)[]) => HTMLElement} */
const fact_list = (attributes, facts) => html("dl", attributes, facts.map((fact) =>
  (fact ? html("div", { class: fact[2] ?? "" }, html("dt", {}, fact[0]), html("dd", {}, fact[1])) : [])));

/** @param {Device} device */
function device_facts(device) {
  const beat = device.heartbeat;
  return fact_list({ class: "facts cluster" }, [
    device.last_heard !== null && ["Heard", moment_text(device.last_heard)],
    ["Expected every", duration_text(Math.max(device.expected_every_ms, SECOND))],
    device.delay_ms !== null && ["Delay", duration_text(device.delay_ms)],
    device.backlog_age_ms !== null && ["Backlog", duration_text(device.backlog_age_ms)],
    ["Gaps", count_text(device.gaps)],
    ["Duplicates absorbed", count_text(device.duplicates)],
    device.refusals.length > 0 && ["Readings refused", count_text(sum_of(device.refusals.map(({ count }) => count)))],
    device.damaged_messages > 0 && ["Messages damaged", count_text(device.damaged_messages)],
    beat && ["Journal free", `${count_text(Math.floor(beat.free_bytes / 1024))} KiB`],
  ]);
}

/** @param {Device} device */
function device_advice(device) {
  const advice = device.presence === "retired" ? [] : device.findings.map((finding) => html("li", {}, finding.advice));
  return advice.length ? html("div", { class: "advice" }, html("h3", {}, "What to do"), html("ul", {}, advice)) : [];
}

/** @param {Lane} lane */
function lane_summary({ points, gaps }) {
  const counts = [
    ...ARRIVALS.map((name, i) => ({ name, count: sum_of(points.map((point) => point.arrivals[i])) })),
    ...["lost", "pending"].map((name) => ({ name, count: sum_of(gaps.map((gap) => (gap.kind === name ? gap.count : 0))) })),
  ];
  return counts.filter(({ count }) => count).map(({ name, count }) => `${count_text(count)} ${name}`).join(", ");
}

/** @param {Device} device */
const own_report = (device) => html("code", {}, `larder report --device ${device.device}`);

/**
 * @param {Device} device
 * @param {Lane} lane
 * @param {LaneChart | undefined} chart
 */
function lane_section(device, lane, chart) {
  const readings = plural(sum_of(lane.points.map((point) => point.count)), "reading");
  return html("section", { class: "lane" },
    html("div", { class: "cluster" }, html("h3", {}, `Lane ${lane.name}`), note(lane_summary(lane))),
    lane.thinned ? html("p", { class: "thinned" }, `Thinned to fit the page: ${readings} are shown as `,
      `${plural(lane.points.length, "range")}. To see each one, run `, own_report(device), " with --from and --to.") : [],
    lane.more_keys ? note("There are too many keys, or too long ones, to chart. larder export has them all.") : [],
    lane.gaps.length ? gap_list(lane.gaps, chart?.show_gap.bind(chart)) : [],
    chart ? chart.element : [],
    lane.newest ? html("pre", { class: "quiet" }, "Newest: ", html("bdi", { dir: "ltr" }, lane.newest)) : []);
}

/**
 * @param {Period} whole
 * @returns {{name: string, period: Period}[]}
 */
function named_periods(whole) {
  const recent = Object.entries({ "30 d": 30 * DAY, "7 d": 7 * DAY, "24 h": DAY })
    .filter(([, length]) => length * 1.1 < length_of(whole))
    .map(([name, length]) => ({ name, period: { first: whole.last - length, last: whole.last } }));
  return [{ name: "All", period: whole }, ...recent];
}

/**
 * @param {HTMLElement} detail
 * @param {Device} device
 * @param {Lane[] | null} lanes
 * @param {ChildLane[]} child_lanes
 * @param {number} now
 * @returns {() => void} Draws the charts over the period that the address names.
 */
function fill_detail(detail, device, lanes, child_lanes, now) {
  const top = html("div", { class: "bar" }, device_facts(device));
  fill(detail, {}, [device_advice(device), top]);
  if (!lanes?.length) {
    detail.append(lanes ? note("It has no readings to show.") : note("Its charts are not in this page. Run ", own_report(device)));
    return () => {};
  }

  const whole = period_holding(lanes.flatMap((lane) => [...lane.points, ...lane.gaps]));
  const periods = named_periods(whole);
  const buttons = periods.map(({ name, period }) => button(name, () => move_view(period)));
  const charts = lanes.map((lane) => (lane.points.length ? new LaneChart(lane, move_view) : undefined));
  let drawn_width = 0;
  function draw() {
    drawn_width = top.clientWidth;
    const view = kept_within(address.zoom(device.device) ?? whole, whole);
    periods.forEach(({ period }, i) =>
      buttons[i].setAttribute("aria-pressed", String(period.first === view.first && period.last === view.last)));
    for (const chart of charts) if (chart?.plot.clientWidth) chart.draw(view);
  }
  /** @param {Period} view */
  function move_view(view) {
    address.set_zoom(device.device, length_of(view) < length_of(whole) ? kept_within(view, whole) : null);
    draw();
  }

  /** @param {Lane} lane */
  function add_chart(lane) {
    const chart = new LaneChart(lane, move_view);
    charts.push(chart);
    return chart;
  }

  if (charts.some(Boolean)) top.append(html("div", { class: "buttons" }, buttons));
  fill(detail, {}, [children_section(device, child_lanes, { now, whole, add_chart, draw }),
    lanes.map((lane, i) => lane_section(device, lane, charts[i]))]);
  new ResizeObserver(() => top.clientWidth !== drawn_width && draw()).observe(top);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return draw;
}
