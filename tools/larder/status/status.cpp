#include "status/status.hpp"

#include <unistd.h>

#include "common/failure.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "status/status_json.hpp"
#include "status/status_text.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

size_t rows_to_show(const StatusOptions& options, const FleetStatus& fleet) {
  constexpr size_t screenful = 50;
  if (options.all) return fleet.devices.size();
  if (options.check) return std::min(screenful, static_cast<size_t>(fleet.needing_attention()));
  return ::isatty(STDOUT_FILENO) != 0 ? screenful : fleet.devices.size();
}

ChildRows children_to_show(const StatusOptions& options) {
  if (options.all) return ChildRows::all;
  if (options.check) return ChildRows::silent;
  return options.devices.empty() ? ChildRows::few : ChildRows::all;
}

}  // namespace

int run_status(const StatusOptions& options) try {
  const std::int64_t stale_after_ms = options.stale_after.empty() ? 0 : parse_age("--stale-after", options.stale_after);
  Snapshot snapshot(options.db);
  require_undamaged(snapshot);
  const FleetStatus fleet = read_fleet_status(snapshot, {wall_clock_ms(), options.devices, stale_after_ms});
  Output output("", options.db);
  output.write(options.json ? status_as_json(fleet)
                            : status_as_text(fleet, rows_to_show(options, fleet), children_to_show(options)));
  output.finish();
  return options.check ? static_cast<int>(fleet.level()) : EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot read the database: ") + error.what());
}

}  // namespace larder::cli
