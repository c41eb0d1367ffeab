// What a mouse, a finger and the keys do to a lane's chart.

/** @param {LaneChart} chart */
function follow_pointer(chart) {
  const { plot } = chart, band = html("div", { class: "drag", hidden: "" });
  plot.append(band);
  /** @type {number | null} */
  let start = null;
  let start_y = 0, is_sideways = false;
  /** @param {PointerEvent} event */
  const place_of = (event) => clamp(event.clientX - plot.getBoundingClientRect().left, chart.area.first, chart.area.last);
  const end_drag = () => {
    start = null;
    is_sideways = false;
    band.hidden = true;
  };

  plot.onpointerdown = (event) => {
    if (event.button !== 0) return;
    plot.setPointerCapture(event.pointerId);
    start = place_of(event);
    start_y = event.clientY;
  };
  // A finger picks a reading only when it lifts, so that scrolling leaves the values as they are.
  plot.onpointermove = (event) => {
    const place = place_of(event);
    if (event.pointerType === "mouse") chart.point_at(place);
    if (start === null) return;
    is_sideways = Math.abs(place - start) > Math.abs(event.clientY - start_y);
    band.hidden = false;
    band.style.left = `${Math.min(start, place)}px`;
    band.style.width = `${Math.abs(place - start)}px`;
  };
  plot.onpointerup = (event) => {
    if (start === null) return;
    const place = place_of(event), time = scale(chart.area, chart.view), dragged = Math.abs(place - start);
    if (dragged > 8) {
      chart.move_view(period_around(time((start + place) / 2), Math.abs(time(place) - time(start))));
    } else {
      chart.point_at(place);
      chart.hold();
    }
    end_drag();
  };
  plot.onpointercancel = end_drag;
  plot.onpointerleave = () => chart.return_to_held();
  // Chromium would take a quick sideways drag for a fling, and spend the next tap on stopping it.
  plot.addEventListener("touchmove", (event) => is_sideways && event.touches.length === 1 && event.cancelable && event.preventDefault());
}

/** @param {LaneChart} chart */
function follow_keys(chart) {
  /** @type {Record<string, () => void>} */
  const actions = {
    "ArrowLeft": () => chart.step(-1),
    "ArrowRight": () => chart.step(1),
    "PageUp": () => chart.leap(-1),
    "PageDown": () => chart.leap(1),
    "Home": () => chart.go_to(0),
    "End": () => chart.go_to(Infinity),
    "+": () => chart.zoom(1 / 4),
    "=": () => chart.zoom(1 / 4),
    "-": () => chart.zoom(4),
  };
  chart.plot.onkeydown = (event) => {
    if (!actions[event.key] || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  };
  chart.plot.onfocus = () => chart.plot.matches(":focus-visible") && chart.chosen < 0 && chart.choose(chart.first_stop(0));
}

/** @param {LaneChart} chart */
function date_box(chart) {
  const example = date_text(middle_of(chart.stops[chart.stops.length >> 1]));
  const box = html("input", { class: "date", placeholder: `Go to ${example}`, "aria-label": "Go to a date", enterkeyhint: "go" });
  box.oninput = () => box.setCustomValidity("");
  box.onkeydown = ({ key }) => {
    if (key !== "Enter") return;
    const time = typed_time(box.value);
    box.setCustomValidity(Number.isNaN(time) ? "Type a date such as 31 Jan 2026, or 2026-01-31 12:00." : "");
    if (!box.reportValidity()) return;
    chart.go_to_time(time);
    chart.plot.focus();
  };
  return box;
}

/**
 * The same for those who have no keys.
 * @param {LaneChart} chart
 */
const chart_buttons = (chart) => html("div", { class: "buttons" },
  button("\u2039", () => chart.step(-1), "Previous reading"),
  button("\u203A", () => chart.step(1), "Next reading"),
  button("+", () => chart.zoom(1 / 4), "Zoom in"),
  button("\u2212", () => chart.zoom(4), "Zoom out"));
