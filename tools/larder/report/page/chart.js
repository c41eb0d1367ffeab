// One lane's chart: a panel for each key over one axis of time, with a cursor that reads values and zooms.

const PANEL_HEIGHT = 76;

function points_around(points, view) {
  return points.filter((_, i) => overlaps({ first: points[Math.max(i - 1, 0)].last, last: (points[i + 1] ?? points[i]).last }, view));
}

function plan_panel(points, key) {
  const runs = runs_of(points, key);
  const values = runs.flat().map((vertex) => vertex.value);
  const extreme = (pick) => values.reduce((a, b) => pick(a, b));
  return { runs, axis: values.length ? value_axis(extreme(Math.min), extreme(Math.max)) : null };
}

// Its coordinates start at the plot's left edge, and it cuts off what lies outside.
const plot_area = (frame, height, marks) => svg("svg", { x: frame.left, width: frame.width, height }, marks);

function draw_panel(name, { runs, axis }, gaps, frame) {
  if (!axis) return [];
  const y = scale(axis.low, axis.high, PANEL_HEIGHT - 2, 2);
  const grid = axis.ticks.map(({ value }) => `M0 ${y(value)}H${frame.width}`).join("") +
    frame.ticks.map(({ value }) => `M${frame.x(value)} 0V${PANEL_HEIGHT}`).join("");
  const labels = axis.ticks.map(({ value, label }) =>
    svg("text", { x: frame.left - 6, y: Math.min(Math.max(y(value) + 4, 9), PANEL_HEIGHT), "text-anchor": "end" }, label));
  const marks = [svg("path", { class: "grid", d: grid }), ...gap_bands(gaps, frame.view, frame.x, PANEL_HEIGHT),
    ...value_lines(runs, frame.x, y)];
  return svg("svg", { class: "panel", width: "100%", height: PANEL_HEIGHT, role: "img", "aria-label": `Chart of ${name}` },
    labels, plot_area(frame, PANEL_HEIGHT, marks));
}

function draw_time_axis(lane, frame) {
  const labels = frame.ticks.filter(({ value }) => frame.x(value) < frame.width - 22).map(({ value, label }) =>
    svg("text", { x: frame.left + frame.x(value), y: 33, "text-anchor": "middle" }, label));
  return svg("svg", { width: "100%", height: 38 }, labels,
    svg("g", { transform: "translate(0 5)" }, plot_area(frame, 14, strip_marks([lane], frame.view, frame.x))));
}

const gap_text = (gap) => `${count_text(gap.count)} ${gap.reason ? `lost (${gap.reason})` : "pending"}`;

function extent_text(extent) {
  if (Array.isArray(extent)) return `${Math.min(...extent)} to ${Math.max(...extent)}`;
  return extent === null ? "no value" : String(extent ?? "");
}

function point_text(point) {
  const counts = ARRIVALS.flatMap((name, i) => (point.arrivals[i] ? `${count_text(point.arrivals[i])} ${name}` : []));
  return `${period_text(point.first, point.last)}: ${counts.join(", ")}`;
}

class LaneChart {
  // Calls on_zoom(view) when a stretch is dragged over.
  constructor(lane, on_zoom) {
    this.lane = lane;
    this.plot = html("div", { class: "plot" });
    this.cursor = html("div", { class: "cursor", hidden: "" });
    this.readout = html("p", { class: "readout quiet" });
    this.plot.onpointerdown = (event) => {
      this.plot.setPointerCapture(event.pointerId);
      this.drag_from = this.place_of(event);
      this.point_at(this.drag_from);
    };
    this.plot.onpointermove = (event) => this.point_at(this.place_of(event));
    this.plot.onpointerup = (event) => {
      const ends = [this.drag_from ?? NaN, this.place_of(event)].sort((a, b) => a - b);
      this.drag_from = null;
      if (ends[1] - ends[0] > 8) on_zoom({ first: this.frame.time(ends[0]), last: this.frame.time(ends[1]) });
    };
    this.plot.onpointercancel = () => this.rest();
    this.plot.onpointerleave = (event) => event.pointerType === "mouse" && this.rest();
  }

  draw(view) {
    this.points = points_around(this.lane.points, view);
    const panels = this.lane.keys.map((_, key) => plan_panel(this.points, key));
    const longest = Math.max(4, ...panels.flatMap(({ axis }) => axis?.ticks.map(({ label }) => label.length) ?? []));
    const left = 10 + 7 * longest, width = Math.max(this.plot.clientWidth - left, 40);
    this.frame = { view, left, width, ticks: time_ticks(view, width / 72),
      x: scale(view.first, view.last, 3, width - 3), time: scale(3, width - 3, view.first, view.last) };

    this.values = panels.map(({ axis }) => html("span", { class: "quiet", "data-rest": axis ? "" : "no value" }));
    const titled = (name, key) => [
      html("div", { class: "key" }, html("bdi", { title: name }, name || '""'), this.values[key]),
      draw_panel(name, panels[key], this.lane.gaps, this.frame)].flat();
    this.plot.replaceChildren(...this.lane.keys.flatMap(titled), draw_time_axis(this.lane, this.frame), this.cursor);
    this.rest();
  }

  place_of(event) {
    const place = event.clientX - this.plot.getBoundingClientRect().left - this.frame.left;
    return Math.min(Math.max(place, 0), this.frame.width);
  }

  rest() {
    this.drag_from = null;
    this.cursor.hidden = true;
    this.readout.textContent = `${period_text(this.frame.view.first, this.frame.view.last)}. Drag to zoom.`;
    for (const value of this.values) value.textContent = value.dataset.rest;
  }

  point_at(place) {
    const { x, left } = this.frame;
    const distance = (item) => Math.max(x(item.first) - place, place - x(item.last), 0);
    const gap = this.lane.gaps.find((item) => distance(item) <= 2);
    const point = this.points.reduce((a, b) => (distance(b) < distance(a) ? b : a), this.points[0]);
    const shown = !gap && point && distance(point) < 40 ? point : null;
    this.values.forEach((value, key) => (value.textContent = shown ? extent_text(shown.extents[key]) : ""));
    this.readout.textContent = gap ? `About ${period_text(gap.first, gap.last)}: ${gap_text(gap)}`
      : shown ? point_text(shown) : `${moment_text(this.frame.time(place))}: no reading`;

    const from = this.drag_from ?? place;
    this.cursor.hidden = false;
    this.cursor.style.left = `${left + Math.min(from, place)}px`;
    this.cursor.style.width = `${Math.abs(place - from)}px`;
  }
}
