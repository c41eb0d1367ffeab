// One lane's chart: a panel for each key, and a cursor that rests on one reading or hole. The bar that says which stays
// on the screen for as long as any panel does.

/**
 * Rounded up, so that it is still a bound.
 * @param {number} error_s 0 if there is none.
 */
function bound_text(error_s) {
  if (!error_s) return "";
  const ms = error_s * SECOND;
  const unit = [DAY, HOUR, MINUTE].find((size) => ms >= 2 * size) ?? SECOND;
  return ` \u00B1\u00A0${duration_text(Math.ceil(ms / unit) * unit)}`;
}

/** @param {Point} point */
function point_text(point) {
  const time = period_text(point.first, point.last) + bound_text(point.error_s);
  if (point.count === 1) return `${time}, ${ARRIVALS[point.arrivals.indexOf(1)]}`;
  return `${time}, the lowest and highest of ${plural(point.count, "reading")}`;
}

class LaneChart {
  /**
   * @param {Lane} lane
   * @param {(view: Period) => void} move_view Draws every lane of the device over another period.
   */
  constructor(lane, move_view) {
    this.lane = lane;
    this.move_view = move_view;
    this.view = { first: 0, last: 0 };
    this.area = { first: 0, last: 0 }; // the pixels across the plot that show `view`
    /** What the cursor can rest on, in order of time. */
    this.stops = [...lane.points, ...lane.holes].sort((a, b) => middle_of(a) - middle_of(b));
    this.chosen = -1;
    /** The stop of the last click or key. The cursor follows a passing mouse, and then comes back to it. */
    this.held = -1;

    this.panels = lane.keys.map((_, key) => new Panel(lane, key));
    this.label_width = Math.max(0, ...this.panels.map((panel) => panel.label_width()));
    this.strip = svg("svg", { class: "strip", "aria-hidden": "true" });
    this.cursor = html("div", { class: "cursor", hidden: "" });
    this.readout = html("p", { class: "readout" });
    this.plot = html("div", { class: "plot", tabindex: 0, role: "slider", "aria-label": `Readings of lane ${lane.name}`,
      "aria-valuemax": this.stops.length - 1 }, this.strip, this.panels.map((panel) => panel.element), this.cursor);
    const hint = html("p", { class: "hint quiet" }, "Point or tap to read, drag to zoom. ",
      html("span", { class: "keys" }, "Keys: \u2190 \u2192 step, Page Up and Page Down leap, Home, End, + \u2212 zoom"));
    this.element = html("div", {}, html("div", { class: "pinned" }, this.readout, date_box(this), chart_buttons(this), hint), this.plot);
    follow_pointer(this);
    follow_keys(this);
  }

  /** @param {Period} view */
  draw(view) {
    const { points } = this.lane;
    this.view = view;
    this.area = { first: this.label_width + 2 * TICK_SIZE, last: this.plot.clientWidth };
    const around = points.filter((point, i) =>
      overlaps({ first: (points[i - 1] ?? point).first, last: (points[i + 1] ?? point).last }, view));
    for (const panel of this.panels) panel.draw(around, view, this.label_width);
    Object.assign(this.strip.style, { marginLeft: `${this.area.first}px`, width: `${length_of(this.area)}px` });
    draw_strip(this.strip, { lanes: [this.lane], holes: this.lane.holes }, view, length_of(this.area));
    if (this.held >= 0 && !overlaps(this.stops[this.held], view)) this.held = -1;
    this.choose(this.chosen);
  }

  /** @param {number} index Of a stop. One that is out of view clears the cursor. */
  choose(index) {
    const stop = this.stops[index] && overlaps(this.stops[index], this.view) ? this.stops[index] : undefined;
    this.chosen = stop ? index : -1;
    this.cursor.hidden = !stop;
    for (const panel of this.panels) panel.read_out(stop && "arrivals" in stop ? stop : undefined);
    if (stop) {
      const place = scale(this.view, this.area)(middle_of(stop));
      this.cursor.style.left = `${clamp(place, this.area.first, this.area.last - 1)}px`;
      this.readout.textContent = "arrivals" in stop ? point_text(stop) : hole_text(stop);
    } else {
      this.readout.textContent = period_text(this.view.first, this.view.last);
    }
    const values = this.panels.flatMap(({ value }, key) => (value.textContent ? `${this.lane.keys[key]} ${value.textContent}` : []));
    fill(this.plot, { "aria-valuenow": Math.max(this.chosen, 0), "aria-valuetext": [this.readout.textContent, ...values].join(", ") }, []);
  }

  /**
   * The stop in `view` that is nearest to `time`, or -1. Within `reach` a hole goes before a reading, and of two holes
   * the shorter does.
   * @param {number} time
   * @param {number} reach
   * @param {Period} view
   */
  nearest(time, reach, view) {
    let best = -1, least = Infinity;
    this.stops.forEach((stop, index) => {
      const away = Math.max(Math.max(stop.first - time, time - stop.last, 0) - ("arrivals" in stop ? 0 : reach), 0);
      const is_better = away < least || (away === least && !("arrivals" in stop) &&
        ("arrivals" in this.stops[best] ? reach > 0 : length_of(stop) < length_of(this.stops[best])));
      if (is_better && overlaps(stop, view)) [best, least] = [index, away];
    });
    return best;
  }

  /** @param {number} place In pixels across the plot. */
  point_at(place) {
    const time = scale(this.area, this.view);
    this.choose(this.nearest(time(place), time(place + 2) - time(place), this.view));
  }

  hold() {
    this.held = this.chosen;
  }

  return_to_held() {
    if (this.held >= 0) this.choose(this.held);
  }

  /** @param {number} index Of a stop, which the view follows. */
  go_to(index) {
    const within = clamp(index, 0, this.stops.length - 1), stop = this.stops[within];
    if (!overlaps(stop, this.view)) this.move_view(period_around(middle_of(stop), length_of(this.view)));
    this.choose(within);
    this.hold();
  }

  /** @param {number} time */
  go_to_time(time) {
    this.go_to(this.nearest(time, 0, { first: -Infinity, last: Infinity }));
  }

  /**
   * Where a cursor starts: at the last reading in view, or else at the nearest one on that side of the view.
   * @param {number} direction
   */
  first_stop(direction) {
    const { points } = this.lane, last = points.filter(({ first }) => first <= this.view.last).length - 1;
    const is_passed = direction > 0 && last >= 0 && !overlaps(points[last], this.view);
    return this.stops.indexOf(points[clamp(is_passed ? last + 1 : last, 0, points.length - 1)]);
  }

  /** @param {number} direction */
  step(direction) {
    this.go_to(this.chosen < 0 ? this.first_stop(direction) : this.chosen + direction);
  }

  /** @param {number} direction It moves by a tenth of the view, and at least one stop. */
  leap(direction) {
    const start = this.chosen < 0 ? this.first_stop(direction) : this.chosen;
    const time = middle_of(this.stops[start]) + (direction * length_of(this.view)) / 10;
    let index = start + direction;
    while (this.stops[index] && (time - middle_of(this.stops[index])) * direction > 0) index += direction;
    this.go_to(index);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.return_to_held();
    this.move_view(period_around(middle_of(this.stops[this.chosen] ?? this.view), length_of(this.view) * factor));
  }

  /** @param {Hole} hole */
  show_hole(hole) {
    this.move_view(period_around(middle_of(hole), Math.max(4 * length_of(hole), HOUR)));
    this.go_to(this.stops.indexOf(hole));
    this.plot.focus();
  }
}
