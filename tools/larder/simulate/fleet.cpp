#include "simulate/fleet.hpp"

#include <fmt/core.h>

#include <larder/testing/sim/fleet.hpp>

#include "simulate/recovery_watch.hpp"

namespace larder::sim {

Result simulate(const Scenario& scenario, Design design, uint64_t seed, std::FILE* trace) {
  World::Trace print;
  if (trace != nullptr)
    print = [trace](int64_t unix_ms, const std::string& line) { fmt::print(trace, "{} {}\n", unix_ms, line); };
  Fleet<Sensor> fleet(scenario, seed, print, design);
  testing::Timeline& timeline = fleet.world().timeline;

  std::optional<RecoveryWatch> watch;
  const auto end_recovery = [&] {
    if (watch) fleet.world().result.recovery = watch->summary(fleet.traffic());
    watch.reset();
  };
  const auto longest =
      std::max_element(scenario.outages.begin(), scenario.outages.end(),
                       [](const Outage& a, const Outage& b) { return a.to_ms - a.from_ms < b.to_ms - b.from_ms; });
  if (longest != scenario.outages.end())
    timeline.at(longest->to_ms, [&] { watch.emplace(fleet.devices(), timeline.now_ms(), fleet.traffic()); });
  fleet.on_arrival([&](size_t device, size_t readings) {
    if (watch) watch->on_batch(device, readings, timeline.now_ms());
    if (watch && watch->is_over()) end_recovery();
  });

  fleet.run();
  end_recovery();
  return fleet.audit();
}

}  // namespace larder::sim
