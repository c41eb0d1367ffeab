#include "report/report.hpp"

#include <fmt/format.h>

#include "common/failure.hpp"
#include "common/json_string.hpp"
#include "export/output.hpp"
#include "report/charts.hpp"
#include "report/hole_data.hpp"
#include "report/series.hpp"
#include "report_page.hpp"
#include "status/status_json.hpp"
#include "status/status_text.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// This and ReportOptions::chart_bytes bound the page's size, whatever the size of the fleet.
constexpr size_t max_charted_devices = 2000;

// The devices that need attention are the ones that get looked at closely.
size_t budget_shares(const DeviceStatus& status) { return status.level() == Level::ok ? 1 : 4; }

// Users' text reaches the page only inside JSON strings, where an escape for `<` keeps it from ending the element.
void write_data_block(Output& output, std::string_view id, std::string_view json) {
  output.write(fmt::format(R"(<script type="application/json" id="{}">)", id));
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    output.write(json.substr(0, at));
    output.write("\\u003c");
    json.remove_prefix(at + 1);
  }
  output.write(json);
  output.write("</script>\n");
}

// For a mail program or a preview that runs no script.
void write_plain_status(Output& output, const FleetStatus& fleet) {
  std::string html = "<noscript><p>The charts need JavaScript.</p><pre>";
  for (const char c : status_as_text(fleet, max_charted_devices)) {
    html += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  output.write(html + "</pre></noscript>\n");
}

void write_fleet(Output& output, const FleetStatus& fleet) {
  std::string json = fmt::format(R"({{"now":{},"live_within_ms":{},"attention":{},"notice":{},"total":{},"devices":[)",
                                 fleet.now, live_within_ms, fleet.needing_attention(),
                                 as_json_string(receiver_notice(fleet)), total_as_json(fleet));
  for (const DeviceStatus& status : fleet.devices) {
    json += (json.back() == '[' ? "\n" : ",\n") + device_as_json(status, fleet.now);
  }
  write_data_block(output, "fleet", json += "]}");
}

// Blocks for each device, which the page unpacks only when it shows that device. What one device leaves of its share
// of `bytes` goes to the later ones. Returns the times that they span.
TimeSpan write_devices(Output& output, Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection,
                       size_t bytes) {
  const std::vector<DeviceCoverage> coverage = read_coverage(snapshot, fleet, selection);
  size_t shares = 0;
  for (const DeviceStatus& status : fleet.devices) shares += budget_shares(status);

  TimeSpan span;
  for (size_t i = 0; i < fleet.devices.size(); ++i) {
    const auto write_block = [&](std::string_view name, const std::string& json) {
      if (!json.empty()) write_data_block(output, fmt::format("{}-{}", name, i), json);
      bytes -= std::min(bytes, json.size());
    };
    if (coverage[i].has_holes()) write_block("holes", holes_as_json(coverage[i]));
    for (const Hole& hole : coverage[i].holes) {
      span.include(std::max(hole.from, selection.from));
      span.include(std::min(hole.to, selection.to));
    }
    const DeviceStatus& status = fleet.devices[i];
    const DeviceCharts charts = read_charts(snapshot, status, selection, bytes * budget_shares(status) / shares, span);
    write_block("charts", charts.json);
    write_block("children", charts.children_json);
    shares -= budget_shares(status);
  }
  return span;
}

// What was selected, and the times that were found in it.
std::string scope_as_json(const Selection& selection, TimeSpan span) {
  const bool has_end = selection.to != Selection{}.to;
  return fmt::format(R"({{"devices":{},"lane":{},"child":{},"from":{},"to":{},"first":{},"last":{}}})",
                     selection.devices.size(), as_json_string(selection.lane), as_json_string(selection.child),
                     selection.from, has_end ? std::to_string(selection.to) : "null", span.first, span.last);
}

void write_page(Output& output, Snapshot& snapshot, FleetStatus fleet, const Selection& selection, size_t chart_bytes) {
  output.write(report_page_head);
  write_plain_status(output, fleet);
  write_fleet(output, fleet);
  fleet.devices.resize(std::min(fleet.devices.size(), max_charted_devices));
  const TimeSpan span = write_devices(output, snapshot, fleet, selection, chart_bytes);
  write_data_block(output, "scope", scope_as_json(selection, span));
  output.write(report_page_tail);
}

}  // namespace

int run_report(const ReportOptions& options, server::UnixMs now) try {
  const std::int64_t stale_after_ms = options.stale_after.empty() ? 0 : parse_age("--stale-after", options.stale_after);
  Snapshot snapshot(options.db);
  require_undamaged(snapshot);
  const Selection selection = resolve_selection(snapshot, options.selection, now);
  Output output(options.out, options.db);
  write_page(output, snapshot, read_fleet_status(snapshot, {now, selection.devices, stale_after_ms}), selection,
             options.chart_bytes);
  output.finish();
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot read the database: ") + error.what());
}

}  // namespace larder::cli
