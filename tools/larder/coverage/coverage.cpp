#include "coverage/coverage.hpp"

#include "common/failure.hpp"
#include "coverage/answer.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "status/order.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

void cut_to_period(std::vector<Hole>& holes, const Selection& period) {
  for (Hole& hole : holes) {
    hole.from = std::max(hole.from, period.from);
    hole.to = std::min(hole.to, period.to);
  }
}

}  // namespace

std::int64_t CoverageAnswer::devices_with_holes() const {
  return std::count_if(devices.begin(), devices.end(), [](const auto& device) { return device.has_holes(); });
}

CoverageAnswer answer_coverage(Snapshot& snapshot, const Selection& selection, server::UnixMs now) {
  if (selection.from >= now) throw Failure(EX_USAGE, "--from is in the future");
  const FleetStatus fleet = read_fleet_status(snapshot, {now, selection.devices});
  CoverageAnswer answer{selection.from, std::min(selection.to, now), {}};
  for (DeviceCoverage& device : read_coverage(snapshot, fleet, selection)) {
    if (!selection.child.empty() && device.children.empty()) continue;
    cut_to_period(device.holes, selection);
    for (Coverage& child : device.children) cut_to_period(child.holes, selection);
    answer.devices.push_back(std::move(device));
  }
  std::vector<DeviceCoverage>& devices = answer.devices;
  std::sort(devices.begin(), devices.end(), [](auto& a, auto& b) { return is_before_by_name(a.name, b.name); });
  std::stable_partition(devices.begin(), devices.end(), [](const auto& device) { return device.has_holes(); });
  return answer;
}

int run_coverage(const CoverageOptions& options) try {
  Snapshot snapshot(options.db);
  require_undamaged(snapshot);
  const server::UnixMs now = wall_clock_ms();
  const CoverageAnswer answer = answer_coverage(snapshot, resolve_selection(snapshot, options.selection, now), now);
  Output output("", options.db);
  output.write(options.json ? coverage_as_json(answer) : coverage_as_text(answer, options.check));
  output.finish();
  return options.check && answer.devices_with_holes() != 0 ? 1 : EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot read the database: ") + error.what());
}

}  // namespace larder::cli
