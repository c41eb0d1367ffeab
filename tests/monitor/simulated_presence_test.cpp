// Presence over the simulator's fleets: real firmware on bad links, and `status` looking at what the receiver stored.
#include "children/news.hpp"
#include "monitor/field.hpp"
#include "simulate/scenario_source.hpp"
#include "simulate/sensor.hpp"
#include "status/status_text.hpp"

namespace larder::cli::test {
namespace {

// A scenario's devices, broker and receiver. What the receiver commits goes into an SQLite database too.
class WatchedFleet {
 public:
  WatchedFleet(const sim::Scenario& scenario, uint64_t seed)
      : world_{scenario},
        seeds_(seed),
        receiver_(world_.timeline, world_.broker, scenario.receivers[0].options, seeds_.next()),
        restarts_(world_.timeline, scenario.broker_restarts, seeds_.next(),
                  [this](int64_t ms) { world_.broker.restart(ms); }),
        absences_(world_.timeline, scenario.receivers[0].absences, seeds_.next(),
                  [this](int64_t ms) { stop_receiver(ms); }) {
    store_->session().run("PRAGMA synchronous = OFF", {});
    receiver_.watch([this](const auto& messages, const auto&) {
      if (const auto error = mirror_.handle(messages, now()).store_error) FAIL(*error);
    });
    for (uint32_t i = 0; i < scenario.devices; ++i)
      devices_.emplace_back(world_, fmt::format("soil-{}", i), seeds_.next());
  }

  [[nodiscard]] server::UnixMs now() const { return world_.timeline.unix_ms(); }
  void kill(size_t device) { devices_.at(device).link().go_down(1000 * day_ms); }

  FleetStatus look_after(std::int64_t ms) {
    world_.timeline.run_for(ms);
    if (now() >= listening_.since) listening_.until = now();
    server::Transaction transaction(*store_);
    store_->put_listening(now() >= listening_.since ? listening_ : before_absence_);
    enter_child_news(store_->session(), now());
    transaction.commit();
    Snapshot snapshot(db_);
    return read_fleet_status(snapshot, {now()});
  }

 private:
  void stop_receiver(std::int64_t ms) {
    receiver_.stop(ms);
    if (now() >= listening_.since) before_absence_ = {listening_.since, now(), listening_.previous_until};
    listening_ = {std::max(listening_.since, now() + ms), 0, before_absence_.until};
  }

  larder::test::Scratch folder_;
  std::string db_ = folder_.path() / "larder.db";
  std::unique_ptr<SqlStore> store_ = open_store(db_, Access::write);
  server::Receiver mirror_{*store_};
  sim::World world_;
  testing::Dice seeds_;
  testing::VirtualReceiver receiver_;
  testing::Spells restarts_;
  testing::Spells absences_;
  std::deque<sim::Sensor> devices_;
  server::Listening listening_{now()};
  server::Listening before_absence_;
};

// docs/operators/monitoring.md states these times.
struct KindOfDevice {
  const char* name;
  std::int64_t every_ms;
  std::int64_t awake_ms;
  std::int64_t missed_within_ms;
  uint32_t children = 0;  // a gateway has an hourly lane of its own too
};

constexpr std::array kinds_of_device{KindOfDevice{"always on", 5 * minute_ms, 0, 31 * minute_ms},
                                     KindOfDevice{"hourly, always on", hour_ms, 0, 31 * minute_ms},
                                     KindOfDevice{"sleeping", 5 * minute_ms, 30 * second_ms, 61 * minute_ms},
                                     KindOfDevice{"hourly, sleeping", hour_ms, 30 * second_ms, 122 * minute_ms},
                                     KindOfDevice{"gateway", 2 * minute_ms, 0, 31 * minute_ms, 2}};

// A device that raised an alarm while it had power.
struct RaisedAlarm {
  Finding::Kind kind;
  std::int64_t silent_ms;
  std::string text;
};

// Returns an alarm for each look that had one. When the time is up, the first device dies, and must be missed.
std::vector<RaisedAlarm> watch_fleet(const char* name, const KindOfDevice& kind, uint32_t devices,
                                     std::int64_t duration_ms) {
  constexpr std::int64_t look_every_ms = 7 * minute_ms;
  sim::Scenario scenario = sim::parse_scenario(sim::built_in_scenario(name, 0).value(), name);
  scenario.devices = devices;
  scenario.device.lanes[0].every_ms = kind.every_ms;
  scenario.device.awake_ms = kind.awake_ms;
  scenario.device.children = kind.children;
  if (kind.children != 0) scenario.device.lanes.push_back({"state", hour_ms});
  // Even a short run has its share of the backend's faults.
  for (sim::SpellOptions* faults : {&scenario.broker_restarts, &scenario.receivers[0].absences})
    faults->every_ms = std::min(faults->every_ms, duration_ms / 2);
  CAPTURE(name, kind.name);
  WatchedFleet fleet(scenario, 1);
  std::vector<RaisedAlarm> alarms;
  for (std::int64_t ms = 0; ms < duration_ms; ms += look_every_ms) {
    const FleetStatus seen = fleet.look_after(look_every_ms);
    for (const DeviceStatus& status : seen.devices) {
      if (status.level() == Level::ok) continue;
      alarms.push_back({status.findings.at(0).kind, seen.now - status.device.heard_at, status_as_text(seen, 1)});
    }
  }

  fleet.kill(0);
  FleetStatus seen = fleet.look_after(kind.missed_within_ms);
  while (!is_listening(seen.listening, seen.now) || seen.now - seen.listening.since < kind.missed_within_ms)
    seen = fleet.look_after(look_every_ms);
  INFO(status_as_text(seen, 3));
  CHECK(std::count_if(seen.devices.begin(), seen.devices.end(), [](const DeviceStatus& status) {
          return status.device.id == "soil-0" && status.level() != Level::ok && !status.is_present();
        }) == 1);
  return alarms;
}

}  // namespace

TEST_CASE("in simulated fleets no healthy device raises an alarm, and a dead one does in time") {
  const char* name = GENERATE("office", "orchard-4g", "bad-backend");
  const KindOfDevice kind = GENERATE(from_range(kinds_of_device));
  for (const RaisedAlarm& alarm : watch_fleet(name, kind, 2, 12 * hour_ms))
    FAIL(name << ", " << kind.name << ": " << alarm.text);
}

// In so long a run, a bad link now and then spoils each wake of a sleeper for the whole of the stated time.
TEST_CASE("in a week of whole fleets, only a sleeper that was out of reach raises an alarm", "[.presence]") {
  const char* name = GENERATE("office", "orchard-4g", "bad-backend");
  const KindOfDevice kind = GENERATE(from_range(kinds_of_device));
  const std::vector<RaisedAlarm> alarms = watch_fleet(name, kind, 20, 7 * day_ms);
  fmt::print("{}, {}: {} alarms\n", name, kind.name, alarms.size());
  for (const RaisedAlarm& alarm : alarms) {
    INFO(alarm.text);
    REQUIRE(kind.awake_ms != 0);
    REQUIRE(alarm.kind == Finding::Kind::late);
    REQUIRE(alarm.silent_ms > kind.missed_within_ms - 2 * minute_ms);
  }
}

}  // namespace larder::cli::test
