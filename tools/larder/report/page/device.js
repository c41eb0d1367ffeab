// What opens under a device's row: what to do about it, its facts, its holes, its children, and each lane's chart.

/** @type {(attributes: Record<string, string>, facts: (string[] | false | null)[]) => HTMLElement} */
const fact_list = (attributes, facts) => html("dl", attributes, facts.map((fact) =>
  (fact ? html("div", { class: fact[2] ?? "" }, html("dt", {}, fact[0]), html("dd", {}, fact[1])) : [])));

/** @param {Device} device */
function device_facts(device) {
  const beat = device.heartbeat;
  return fact_list({ class: "facts cluster" }, [
    device.last_heard !== null && ["Heard", moment_text(device.last_heard)],
    device.stated?.on_events ? ["Expected", "on events"] : ["Expected every", duration_text(Math.max(device.expected_every_ms, SECOND))],
    device.delay_ms !== null && ["Delay", duration_text(device.delay_ms)],
    device.backlog_age_ms !== null && ["Backlog", duration_text(device.backlog_age_ms)],
    ["Duplicates absorbed", count_text(device.duplicates)],
    device.refusals.length > 0 && ["Readings refused", count_text(sum_of(device.refusals.map(({ count }) => count)))],
    device.damaged_messages > 0 && ["Messages damaged", count_text(device.damaged_messages)],
    beat && ["Journal free", `${count_text(Math.floor(beat.free_bytes / 1024))} KiB`],
  ]);
}

/** @param {string} text It has its commands between backticks. */
const with_commands = (text) => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));

/** @param {Device} device */
function device_advice(device) {
  const advice = device.presence === "retired" ? [] : device.findings.map((finding) => html("li", {}, with_commands(finding.advice)));
  return advice.length ? html("div", { class: "advice" }, html("h3", {}, "What to do"), html("ul", {}, advice)) : [];
}

/** @param {Lane} lane */
const lane_summary = ({ points }) => counts_text(ARRIVALS.map((name, i) => [name, sum_of(points.map((point) => point.arrivals[i]))]));

/** @param {Device} device */
const own_report = (device) => html("code", {}, `larder report --device ${device.device}`);

/**
 * @param {Device} device
 * @param {LaneChart} chart
 */
function lane_section(device, chart) {
  const { lane } = chart, readings = plural(sum_of(lane.points.map((point) => point.count)), "reading");
  return html("section", { class: "lane" },
    html("div", { class: "cluster" }, html("h3", {}, `Lane ${lane.name}`), note(lane_summary(lane))),
    lane.thinned ? html("p", { class: "thinned" }, `Thinned to fit the page: ${readings} are shown as `,
      `${plural(lane.points.length, "range")}. To see each one, run `, own_report(device), " with --from and --to.") : [],
    lane.more_keys ? note("There are too many keys, or too long ones, to chart. larder export has them all.") : [],
    chart.element,
    lane.newest ? html("pre", { class: "quiet" }, "Newest: ", html("bdi", { dir: "ltr" }, lane.newest)) : []);
}

/**
 * The time that a device's charts span. A hole at either end gets at most half as much room as the readings, and none
 * outside the selection.
 * @param {Readings} own
 * @param {Hole[]} holes Its own and its children's, whose bands are cut to fit.
 */
function fit_span({ lanes }, holes) {
  const points = lanes.flatMap((lane) => lane.points), drawn = holes.filter((hole) => hole.is_drawn);
  const stored = span_of(points.length ? points : holes), room = Math.max(length_of(stored) / 2, HOUR);
  /** @param {number} time */
  const fitted = (time) => clamp(time, Math.max(stored.first - room, scope.from), Math.min(stored.last + room, scope.to ?? Infinity));
  for (const hole of drawn) Object.assign(hole, { first: fitted(hole.first), last: fitted(hole.last) });
  return { stored, whole: with_margin(span_of([{ first: fitted(stored.first), last: fitted(stored.last) }, ...drawn])) };
}

/**
 * @param {Period} whole
 * @param {number} end Of the recent ones.
 * @returns {{name: string, period: Period}[]}
 */
function named_periods(whole, end) {
  const recent = Object.entries({ "30 d": 30 * DAY, "7 d": 7 * DAY, "24 h": DAY })
    .filter(([, length]) => length * 1.1 < end - whole.first)
    .map(([name, length]) => ({ name, period: { first: end - length, last: end } }));
  return [{ name: "All", period: whole }, ...recent];
}

/**
 * @param {HTMLElement} detail
 * @param {Device} device
 * @param {Readings | null} own
 * @param {Map<string, Readings>} children
 * @param {number} now
 * @returns {() => void} Draws the charts over the period that the address names.
 */
function fill_detail(detail, device, own, children, now) {
  const top = html("div", { class: "bar" }, device_facts(device));
  fill(detail, {}, [device_advice(device), top]);
  const holes = own ? [own, ...children.values()].flatMap((readings) => readings.holes) : [];
  if (!own || (!own.lanes.length && !holes.length)) {
    detail.append(own ? note("It has no readings to show.") : note("Its charts are not in this page. Run ", own_report(device)));
    return () => {};
  }

  const { stored, whole } = fit_span(own, holes);
  const periods = named_periods(whole, Math.min(stored.last, now));
  const buttons = periods.map(({ name, period }) => button(name, () => move_view(period)));
  /** @type {LaneChart[]} */
  const charts = [];
  let drawn_width = 0;
  function draw() {
    drawn_width = top.clientWidth;
    const view = kept_within(address.zoom(device.device) ?? whole, whole);
    periods.forEach(({ period }, i) =>
      buttons[i].setAttribute("aria-pressed", String(period.first === view.first && period.last === view.last)));
    for (const chart of charts) if (chart.plot.clientWidth) chart.draw(view);
  }
  /** @param {Period} view */
  function move_view(view) {
    address.set_zoom(device.device, length_of(view) < length_of(whole) ? kept_within(view, whole) : null);
    draw();
  }

  /** @param {Readings} readings */
  function sections_of(readings) {
    const added = readings.lanes.map((lane) => new LaneChart(lane, move_view));
    charts.push(...added);
    return [holes_section(readings.holes, added), added.map((chart) => lane_section(device, chart))];
  }

  if (own.lanes.length) top.append(html("div", { class: "buttons" }, buttons));
  const [own_holes, own_lanes] = sections_of(own);
  fill(detail, {}, [own_holes, children_section(device, children, { now, whole, sections_of, draw }), own_lanes]);
  new ResizeObserver(() => top.clientWidth !== drawn_width && draw()).observe(top);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return draw;
}
