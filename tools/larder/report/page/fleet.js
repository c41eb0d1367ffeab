// The totals and the list of devices. A device's readings are parsed only when its row is seen or opened.

const fleet = JSON.parse(by_id("fleet").textContent);
fleet.devices.forEach((device, rank) => (device.rank = rank));

const ROWS_AT_ONCE = 500;
// At most a month, so that one stray old reading does not squeeze every strip.
const strip_view = at_least(2 * SECOND, { first: Math.max(fleet.first, fleet.last - 31 * DAY), last: fleet.last });

function draw_strip(strip) {
  const lanes = read_lanes(strip.dataset.rank, fleet.last) ?? [];
  strip.replaceChildren(...strip_marks(lanes, strip_view, scale(strip_view.first, strip_view.last, 1, strip.clientWidth - 1)));
}

const strip_sizes = new ResizeObserver((entries) => entries.forEach(({ target }) => draw_strip(target)));
const strips_in_sight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) strip_sizes[isIntersecting ? "observe" : "unobserve"](target);
}, { rootMargin: "200px" });
window.onbeforeprint = () => document.querySelectorAll(".strip").forEach(draw_strip);

function newest_text(device) {
  if (device.newest_ts === null) return "\u2013";
  if (device.freshness === "undated") return "undated";
  return (device.newest_time_quality === "synced" ? "" : "~") + duration_text(fleet.now - device.newest_ts);
}

function device_row(device) {
  const figure = (label, text, style = "") => html("span", { class: `figure ${style}`, "data-label": label }, text);
  const count = (label, style) => figure(label, count_text(device[label]), device[label] ? style : "quiet zero");
  const strip = svg("svg", { class: "strip", "data-rank": device.rank, "aria-hidden": "true" });
  strips_in_sight.observe(strip);
  const findings = device.findings.map(({ level, text }) => html("small", { class: level === "ok" ? "quiet" : level }, text));
  const row = html("details", {}, html("summary", { class: "row" },
    html("span", { class: "name" }, html("b", {}, device.device), findings),
    html("span", { class: `presence ${device.presence}` }, device.presence),
    figure("heard", device.last_heard ? duration_text(fleet.now - device.last_heard) : "\u2013"),
    figure("newest", newest_text(device), device.freshness === "stale" ? "warning" : ""),
    html("span", { class: "period" }, strip),
    count("stored"), count("pending"), count("lost", "critical")));
  // The toggle event comes late, so the row that starts open calls this itself.
  row.ontoggle = () => {
    row.ontoggle = null;
    append_detail(row, device, read_lanes(device.rank, fleet.last));
  };
  return row;
}

function list_devices() {
  const words = by_id("filter").value.toLowerCase().split(/\s+/);
  const about = (device) => [device.device, device.presence, ...device.findings.map(({ text }) => text)].join(" ").toLowerCase();
  const waiting = fleet.devices.filter((device) => words.every((word) => !word || about(device).includes(word)));
  const list = by_id("devices"), more = by_id("more");
  by_id("empty").textContent = waiting.length ? "" : fleet.devices.length ? "No device matches." : "No device has reported yet.";
  strips_in_sight.disconnect();
  strip_sizes.disconnect();
  list.replaceChildren();
  more.onclick = () => {
    list.append(...waiting.splice(0, ROWS_AT_ONCE).map(device_row));
    more.hidden = !waiting.length;
    more.textContent = `Show more (${count_text(waiting.length)} left)`;
  };
  more.onclick();
}

function show_totals() {
  const { total, attention, devices, notice, now } = fleet;
  const all = plural(devices.length, "device"), some = attention < devices.length ? `${count_text(attention)} of ` : "";
  const verdict = attention ? `${some}${all} need${attention === 1 ? "s" : ""} attention` : all;
  by_id("verdict").textContent = verdict;
  document.title = `Larder: ${verdict}`;
  by_id("written").textContent = `Larder report as of ${moment_text(now)}. Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  Object.assign(by_id("notice"), { textContent: notice, hidden: !notice });
  by_id("totals").replaceWith(fact_list({ id: "totals" }, [
    ...Object.entries(total.presence).map(([name, count], i) => (count || i < 4) && [name, count_text(count)]),
    ["stored", count_text(total.stored), "apart"],
    ["pending", count_text(total.pending)],
    ["lost", count_text(total.lost), total.lost ? "critical" : ""],
    ["duplicates", count_text(total.duplicates)],
  ]));
  if (fleet.last) by_id("period").append(html("span", {}, day_text(strip_view.first)), html("span", {}, date_text(strip_view.last)));
  by_id("live").title = `Arrived within ${duration_text(fleet.live_within_ms)} of being taken`;
}

by_id("page").hidden = false;
show_totals();
by_id("filter").oninput = list_devices;
list_devices();
// In a large fleet an open chart would push the list out of sight.
const worst = by_id("devices").firstChild;
if (worst && fleet.devices.length <= 20) Object.assign(worst, { open: true }).ontoggle();
