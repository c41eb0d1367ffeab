// One key of a lane: its name, the value under the cursor, and its line, which dygraphs draws with both axes.
// dygraphs writes its labels as HTML, so it is given only numbers and dates.

const TICK_SIZE = 3, LABEL_HEIGHT = 13;

/**
 * No axis can be worked out at the ends of a double's range.
 * @param {number} value
 */
const drawable = (value) => (Math.abs(value) < 1e-280 ? 0 : clamp(value, -1e300, 1e300));

/**
 * The closest round values whose labels have room. There are always two or more, which dygraphs does not promise.
 * @param {number} low
 * @param {number} high
 * @param {number} pixels
 */
function value_ticks(low, high, pixels) {
  const least = ((high - low) * LABEL_HEIGHT) / pixels, power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((times) => times * power >= least) ?? 10), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step)
    .map((v) => ({ v, label: String(Number(v.toPrecision(15))) }));
}

/** @param {string} name */
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/**
 * A row has a column for each way of arriving. A null ends a line; a reading that does not mention the key does not.
 * @param {Point[]} points
 * @param {Value[][]} columns
 */
function graph_rows(points, columns) {
  /** @type {GraphRow[]} */
  const rows = [];
  /** @type {{row: GraphRow, value: number} | null} */
  let previous = null;
  for (const point of points) {
    const arrival = 1 + point.arrivals.lastIndexOf(Math.max(...point.arrivals));
    for (let i = 0; i < columns.length; ++i) {
      const value = columns[i][point.index], at = new Date(i ? point.last : point.first);
      if (previous && (value === null || (point.after_break && !i))) {
        rows.push([at, null, null, null]);
        previous = null;
      }
      if (typeof value !== "number") continue;
      if (previous) previous.row[arrival] = previous.value;
      previous = { row: [at, null, null, null], value: drawable(value) };
      previous.row[arrival] = previous.value;
      rows.push(previous.row);
    }
  }
  return rows;
}

class Panel {
  /**
   * @param {Lane} lane
   * @param {number} key
   */
  constructor(lane, key) {
    const name = lane.keys[key];
    this.holes = lane.holes;
    this.columns = unpack_values(lane.by_key[key]);
    this.value = html("b", { class: "value" });
    this.time = html("span", { class: "time quiet" });
    this.canvas = html("div", { class: "graph", "aria-hidden": "true" });
    this.element = html("div", { class: "panel" },
      html("div", { class: "key" }, html("bdi", { title: name }, name || '""'), this.value, this.time), this.canvas);
  }

  /** The pixels that its axis needs for a label. */
  label_width() {
    const longest = this.columns[0].reduce((/** @type {number} */ most, value) => Math.max(most, String(value).length), 0);
    return 7 * clamp(longest + 1, 4, 12);
  }

  /**
   * @param {Point[]} points Those in view, and one more on each side.
   * @param {Period} view
   * @param {number} label_width
   */
  draw(points, view, label_width) {
    const rows = graph_rows(points, this.columns);
    const options = {
      file: rows.length ? rows : [[new Date(view.first), null, null, null]],
      dateWindow: [view.first, view.last],
      labels: ["time", ...ARRIVALS],
      colors: ARRIVALS.map(colour),
      series: { backfilled: { strokeWidth: 2 }, estimated: { strokePattern: [2, 3] } },
      strokeWidth: 1.4,
      drawPoints: points.length < 60,
      drawGapEdgePoints: true, // or a burst between two holes would be too short a line to see
      pointSize: points.length < 60 ? 2 : 1,
      legend: "never",
      interactionModel: {},
      axisLabelFontSize: 11,
      axisTickSize: TICK_SIZE,
      axisLineColor: colour("rule"),
      gridLineColor: colour("rule"),
      gridLineWidth: 1,
      rightGap: 0,
      yRangePad: 6,
      axes: {
        x: { pixelsPerLabel: 64 },
        y: { ticker: value_ticks, axisLabelWidth: label_width },
      },
      underlayCallback: this.draw_holes.bind(this, view),
    };
    this.graph?.resize();
    if (this.graph) this.graph.updateOptions(options);
    else this.graph = new Dygraph(this.canvas, /** @type {GraphRow[]} */ (options.file), options);
  }

  /**
   * @param {Period} view
   * @param {CanvasRenderingContext2D} context
   * @param {{y: number, h: number}} area
   * @param {Dygraph} graph
   */
  draw_holes(view, context, area, graph) {
    context.save();
    for (const kind of HOLE_KINDS) {
      context.fillStyle = colour(kind === "lost" || kind === "refused" ? "lost" : "quiet");
      context.globalAlpha = kind === "silent" ? 0.08 : 0.18;
      for (const band of hole_stretches(this.holes, kind, view, (time) => graph.toDomXCoord(time))) {
        context.fillRect(band.first, area.y, length_of(band), area.h);
      }
    }
    context.restore();
    context.lineJoin = "round"; // for the lines that follow: a pointed corner would overstate a peak
  }

  /** @param {Point | undefined} point */
  read_out(point) {
    const values = point ? this.columns.map((column) => column[point.index]) : [];
    const numbers = [...new Set(values)].flatMap((value) => (typeof value === "number" ? [value] : []));
    this.value.textContent = point ? numbers.sort((a, b) => a - b).join(" to ") || "no value" : "";
    this.time.textContent = point ? period_text(point.first, point.last) : "";
  }
}
