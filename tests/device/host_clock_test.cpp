// A node that is told the time by a clock which nothing has checked, as a gateway is by its system clock.
#include "bench.hpp"

namespace device_bench {
namespace {

struct Host : Bench<> {
  using Quality = larder::server::TimeQuality;

  explicit Host(int64_t its_lead_ms) : lead_ms(its_lead_ms) { config.tick = larder::crystal_tick(); }

  void start() {
    boot();
    suggest();
  }

  void suggest() { node->suggest_time(board.unix_ms() + lead_ms); }

  // Suggests at every poll, so also in the middle of a round trip.
  void live(int64_t minutes) {
    for (; minutes > 0; --minutes) {
      take();
      run_until([this] { return suggest(), false; }, minute);
    }
  }

  void require_stored(Quality quality, int64_t error_ms, size_t from = 0, size_t to = SIZE_MAX) {
    require_all_stored();
    const auto readings = stored();
    for (size_t i = from; i < std::min(to, readings.size()); ++i) {
      CAPTURE(i);
      REQUIRE(readings[i].time_quality == quality);
      REQUIRE(std::abs(readings[i].ts - taken_at[i] - error_ms) <= second);
    }
  }

  int64_t lead_ms;
};

}  // namespace

TEST_CASE("a host clock that the receiver confirms, or one that was never set, gives synced times") {
  Host host(GENERATE(int64_t{0}, 3 * second, -1767225600000));
  host.wire.reachable = GENERATE(false, true);
  host.start();
  host.live(30);
  host.wire.reachable = true;
  host.live(5);
  host.require_stored(Host::Quality::synced, 0);
  CHECK(host.node->health() == larder::Health::connected);
}

TEST_CASE("where the host's clock and the receiver's disagree, both times are kept and neither is synced") {
  Host host(GENERATE(-2 * day, -20 * second, 2 * hour));
  host.wire.reachable = GENERATE(false, true);
  host.start();
  host.live(30);
  host.wire.reachable = true;
  host.live(5);
  host.require_stored(Host::Quality::estimated, 0);
  CHECK(host.node->health() == larder::Health::clocks_disagree);
  for (const auto& reading : host.stored())
    REQUIRE(std::abs(reading.device_ts.value_or(0) - reading.ts - host.lead_ms) <= second);
}

TEST_CASE("a host clock that nothing checks gives estimates, from its latest word, and through a restart") {
  Host host(-2 * day);
  host.wire.reachable = false;
  host.on_down = GENERATE(Filter(), Filter(four_keys_only));
  host.start();
  host.live(10);
  host.lead_ms = 0;  // it has been set
  host.live(10);
  host.board.advance(5 * hour);
  host.lead_ms = GENERATE(-day, day);
  host.start();
  host.wire.reachable = true;
  REQUIRE(host.drain());
  host.require_stored(Host::Quality::estimated, 0);
}

TEST_CASE("a host waits once at most for a time that its backend does not give") {
  Host host(0);
  host.config.pace = larder::field_pace();
  host.on_down = four_keys_only;
  host.start();
  host.take();
  REQUIRE(host.drain(11 * second));
  host.require_stored(Host::Quality::estimated, 0);
}

TEST_CASE("a wrong host clock after a restart does not move the times that were proven before it") {
  Host host(0);
  host.start();
  host.live(2);
  host.wire.reachable = false;
  host.live(10);
  host.lead_ms = -2 * day;
  host.start();
  host.on_down = four_keys_only;
  host.wire.reachable = true;
  REQUIRE(host.drain());
  host.require_stored(Host::Quality::synced, 0);
}

TEST_CASE("times from a receiver whose clock was wrong are right once the right setting has outlasted it") {
  Host host(0);
  host.receiver_lead_ms = -2 * hour;
  host.on_up = [](Packet& packet) { return !packet.is("/data/") || packet.body()["records"].empty(); };
  host.start();
  host.live(40);
  host.step_receiver(0);
  host.live(5);
  host.on_up = nullptr;
  host.live(45);
  host.require_true_bounds();
  CHECK(host.worst_error_ms() <= second);
  CHECK(host.stored().back().time_quality == Host::Quality::synced);
}

TEST_CASE("a restart does not turn a time that a wrong receiver gave into a synced one") {
  Host host(0);
  host.receiver_lead_ms = -2 * day;
  host.on_up = [](Packet& packet) { return !packet.is("/data/"); };
  host.start();
  host.live(20);
  host.on_up = nullptr;
  if (GENERATE(false, true)) host.step_receiver(0);
  host.start();
  REQUIRE(host.drain());
  host.require_true_bounds();
}

TEST_CASE("a host clock that is suggested all the time costs little flash") {
  Host host(0);
  host.wire.reachable = false;
  host.start();
  host.live(600);
  CHECK(host.node->clock().journal().head() <= 2 + 600 / 15);
}

TEST_CASE("JSON whose stamp is a guess arrives as estimated, with that time") {
  Bench<> bench;
  bench.boot();
  const int64_t now_ms = bench.board.unix_ms();
  const larder::Reading readings[] = {{bench.node->stamp(), larder::estimated_json_kind, "{}", 2},
                                      {larder::at_unix_ms(now_ms), larder::estimated_json_kind, "{}", 2}};
  REQUIRE(bench.node->append_all_json(readings, 2));
  REQUIRE(bench.drain());
  REQUIRE(bench.stored().size() == 2);
  for (const auto& reading : bench.stored()) {
    CHECK(reading.payload == "{}");
    CHECK(reading.time_quality == Host::Quality::estimated);
    CHECK(std::abs(reading.ts - now_ms) <= second);
  }
}

}  // namespace device_bench
