// The totals, and the list of devices as the address filters and opens it.

const ROWS_AT_ONCE = 500;

/** @type {Fleet} */
const fleet = data_block("fleet");
/** @type {Scope} */
const scope = data_block("scope");
const filter_box = /** @type {HTMLInputElement} */ (by_id("filter"));
// At most a month, so that one stray old reading does not squeeze every strip.
const strip_first = Math.max(scope.first, scope.last - 31 * DAY);
const strip_view = with_margin({ first: strip_first, last: scope.last });

/** @type {DeviceRow[]} By rank. A row is made when it is first listed, and then kept. */
const rows = [];
/** @type {DeviceRow[]} */
let listed = [];

// One at a time from the top, so that the page answers meanwhile.
async function draw_strips() {
  const mine = listed;
  for (const row of mine) {
    if (listed === mine && !row.has_strip) await row.draw_strip(strip_view);
  }
}

/** @param {number} most Open devices are listed even beyond that. */
function list_devices(most) {
  const words = filter_words(), open = address.open_devices();
  /** @param {Device} device */
  const about = ({ device, presence, findings, children }) => [device, presence,
    ...findings.flatMap(({ level, kind, text }) => [level, kind, text]), ...children.map(({ child }) => child)].join(" ").toLowerCase();
  const ranks = [...fleet.devices.keys()].filter((rank) => words.every((word) => about(fleet.devices[rank]).includes(word)));
  listed = ranks.filter((rank, i) => i < most || open.has(fleet.devices[rank].device))
    .map((rank) => (rows[rank] ??= new DeviceRow(fleet, rank)));

  by_id("devices").replaceChildren(...listed.map((row) => row.element));
  for (const row of listed) {
    row.element.open = open.has(row.device.device);
    row.draw_detail();
  }
  by_id("empty").textContent = ranks.length ? "" : fleet.devices.length ? "No device matches." : "No device has reported yet.";
  offer_more(by_id("more"), ranks.length - listed.length);
  by_id("more").onclick = () => list_devices(most + ROWS_AT_ONCE);
  draw_strips();
}

async function follow_address() {
  filter_box.value = address.filter();
  list_devices(ROWS_AT_ONCE);
  const linked = listed.find((row) => row.element.open);
  await linked?.detail;
  if (linked && linked !== listed[0]) linked.element.scrollIntoView();
}

// Empty for a report of the whole database.
function partial_text() {
  const { devices, lane, child, from, to } = scope;
  const limits = [child && `of child ${child}`, lane && `on lane ${lane}`, from && `from ${moment_text(from)}`,
    to !== null && `before ${moment_text(to)}`].filter(Boolean).join(" ");
  const sentences = [devices && `It has only ${plural(devices, "selected device")}.`,
    limits && `Charts and holes are only those ${limits}. Findings and totals have no such limit.`].filter(Boolean);
  return sentences.length ? ["This report is partial.", ...sentences].join(" ") : "";
}

function show_totals() {
  const { total, attention, devices, notice, now } = fleet;
  const all = plural(devices.length, "device"), some = attention < devices.length ? `${count_text(attention)} of ` : "";
  const verdict = attention ? `${some}${all} need${attention === 1 ? "s" : ""} attention` : all;
  by_id("verdict").textContent = verdict;
  document.title = `Larder: ${verdict}`;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  by_id("written").textContent = `Larder report as of ${moment_text(now)}. Times are in ${zone}.`;
  Object.assign(by_id("notice"), { textContent: notice, hidden: !notice });
  Object.assign(by_id("partial"), { textContent: partial_text(), hidden: !partial_text() });
  const children = sum_of(Object.values(total.children));
  by_id("totals").replaceWith(fact_list({ id: "totals" }, [
    ...Object.entries(total.presence).map(([name, count], i) => (count > 0 || i < 4) && [name, count_text(count)]),
    children > 0 && ["children", count_text(children)],
    ["stored", count_text(total.stored), "apart"],
    total.pruned > 0 && ["pruned", count_text(total.pruned)],
    ["pending", count_text(total.pending)],
    ["lost", count_text(total.lost), total.lost ? "critical" : ""],
    ["duplicates", count_text(total.duplicates)],
  ]));
  if (scope.last) by_id("period").append(html("span", {}, day_text(strip_first)), html("span", {}, date_text(scope.last)));
  by_id("live").title = `Arrived within ${duration_text(fleet.live_within_ms)} of being taken`;
}

by_id("page").hidden = false;
show_totals();
filter_box.oninput = () => {
  address.set_filter(filter_box.value);
  list_devices(ROWS_AT_ONCE);
};
window.onhashchange = follow_address;
// In a large fleet an open chart would push the list out of sight.
if (!location.hash && fleet.devices.length > 0 && fleet.devices.length <= 20) address.set_open(fleet.devices[0].device, true);
follow_address();
