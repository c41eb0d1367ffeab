// One device's row in the list. Its readings are unpacked for its strip, and again when it is opened.

/** @type {(device: Device, now: number) => string} */
const newest_text = (device, now) => {
  if (device.newest_ts === null) return "\u2013";
  if (device.freshness === "undated") return "undated";
  return (device.newest_time_quality === "synced" ? "" : "~") + duration_text(now - device.newest_ts);
};

/** @param {Finding} finding */
const finding_line = ({ level, text }) =>
  (level === "ok" ? html("small", { class: "quiet" }, text) : html("small", { class: level }, html("strong", {}, level), " ", text));

class DeviceRow {
  /**
   * @param {Fleet} fleet
   * @param {number} rank
   */
  constructor(fleet, rank) {
    const device = fleet.devices[rank];
    /** @type {(label: string, text: string, style?: string) => HTMLElement} */
    const figure = (label, text, style = "") => html("span", { class: `figure ${style}`, "data-label": label }, text);
    /** @type {(label: "stored" | "pending" | "lost", style?: string) => HTMLElement} */
    const count = (label, style) => figure(label, count_text(device[label]), device[label] ? style : "quiet zero");

    this.device = device;
    this.rank = rank;
    this.now = fleet.now;
    this.has_strip = false;
    /** @type {Promise<() => void> | undefined} Once it has been opened: what draws its charts. */
    this.detail = undefined;
    this.strip = svg("svg", { class: "strip", "aria-hidden": "true" });
    this.element = html("details", { "data-device": device.device }, html("summary", { class: "row" },
      html("b", { class: "name" }, device.device),
      html("span", { class: `presence ${device.presence}` }, device.presence),
      figure("heard", device.last_heard ? duration_text(fleet.now - device.last_heard) : "\u2013"),
      figure("newest", newest_text(device, fleet.now), device.freshness === "stale" ? "warning" : ""),
      html("span", { class: "period" }, this.strip),
      count("stored"), count("pending"), count("lost", "critical"), device.findings.map(finding_line),
      device.children.length ? html("small", { class: "quiet" }, `Children: ${children_text(device.children)}`) : []));
    this.element.ontoggle = () => {
      address.set_open(device.device, this.element.open);
      this.draw_detail();
    };
  }

  /** @param {Period} view */
  async draw_strip(view) {
    this.has_strip = true;
    const readings = (await read_device(this.rank)) ?? { lanes: [], holes: [] };
    draw_strip(this.strip, readings, view, 280);
    const unseen = readings.holes.filter(({ kind, first, is_drawn }) =>
      (kind === "lost" || kind === "refused") && (!is_drawn || Math.max(first, scope.from) < view.first));
    if (unseen.length) {
      const end = unseen.reduce((latest, hole) => Math.max(latest, hole.to), view.first);
      this.strip.before(html("span", { class: "earlier critical", title: `Readings are missing before ${date_text(end)}` }, "\u25C2"));
    }
  }

  async draw_detail() {
    if (!this.element.open) return;
    this.detail ??= Promise.all([read_device(this.rank), read_children(this.rank)]).then(([own, children]) =>
      fill_detail(this.element.appendChild(html("div", { class: "detail" })), this.device, own, children, this.now));
    (await this.detail)();
  }
}
