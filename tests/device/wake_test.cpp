#include "bench.hpp"

namespace device_bench {
namespace {

struct BatteryNode : Bench<> {
  explicit BatteryNode(size_t sectors = 64) : Bench(sectors) { memset(&carry, 0xA7, sizeof carry); }

  // Returns for how long the radio was on.
  int64_t wake(size_t readings = 1) {
    boot(has_slept);
    has_slept = true;
    larder::Wake wake(*node, carry, plan);
    for (; readings > 0; --readings) {
      if (node->append(Soil{static_cast<uint32_t>(taken_at.size())})) taken_at.push_back(board.unix_ms());
    }
    const int64_t start_ms = board.unix_ms();
    if (wake.is_due()) {
      const bool is_reachable = wire.reachable;
      for (wire.reachable = is_reachable && join_ms == 0; wake.poll(); deliver()) {
        board.advance(10);
        wire.reachable = is_reachable && board.unix_ms() - start_ms >= join_ms;
        if (!config.run_connection) wire.connected = wire.reachable;
      }
      wire.reachable = is_reachable;
    }
    const int64_t radio_ms = board.unix_ms() - start_ms;
    const int64_t sleep_ms = wake.finish();
    board.advance(sleep_ms * 1000000 / (1000000 + drift_ppm));
    return radio_ms;
  }

  [[nodiscard]] Packet last_sent(const std::string& part) const {
    return *std::find_if(wire.sent.rbegin(), wire.sent.rend(), [&](auto& packet) { return packet.is(part); });
  }

  larder::Carry carry{};
  larder::WakePlan plan;
  int32_t drift_ppm = 0;
  int64_t join_ms = 0;  // from turning the radio on until it has a network
  bool has_slept = false;
};

}  // namespace

TEST_CASE("a carry that outlives the tick is ignored, even when a full clock journal has forgotten the epoch") {
  BatteryNode bench(16);
  bench.wire.reachable = false;
  bench.plan.budget_ms = 100;
  for (int i = 0; i < 400; ++i) {
    bench.boot();
    larder::Wake wake(*bench.node, bench.carry, bench.plan);
    bench.node->set_time(bench.board.unix_ms());
    REQUIRE(bench.node->time().quality == larder::TimeQuality::synced);
    bench.take();
    bench.board.advance(wake.finish());
  }
}

TEST_CASE("a node whose tick restarts at each wake keeps to its connections by a time of its own") {
  const int64_t step_ms = GENERATE(int64_t{0}, -24 * hour);  // of that time, at the tenth wake
  BatteryNode bench;
  bench.plan.connect_every_s = 3600;
  std::vector<int> connected;
  for (int i = 0; i < 36; ++i) {
    bench.boot();
    larder::Wake wake(*bench.node, bench.carry, bench.plan);
    bench.node->set_time(bench.board.unix_ms() + (i < 10 ? 0 : step_ms));
    bench.take();
    if (wake.is_due()) connected.push_back(i);
    for (const bool is_due = wake.is_due(); is_due && wake.poll(); bench.deliver()) bench.board.advance(10);
    bench.board.advance(wake.finish());
  }
  if (step_ms == 0) CHECK(connected == std::vector{0, 12, 24});
  if (step_ms != 0) CHECK(connected.at(1) == 10);
}

TEST_CASE("a wake on a broker that wants ten seconds between messages spends them on readings") {
  BatteryNode bench;
  bench.config.pace = larder::field_pace();
  bench.on_up = [&bench, passed_ms = int64_t{0}](Packet& packet) mutable {
    const bool passes = packet.at_ms - passed_ms >= 10 * second;
    passes ? static_cast<void>(passed_ms = packet.at_ms) : bench.wire.disconnect();
    return passes;
  };
  bench.plan.budget_ms = 40000;
  for (int i = 0; i < 100; ++i) bench.wake();
  CHECK(bench.stored().size() >= 95);
}

TEST_CASE("a wake that takes 11 s to connect delivers everything at a round trip of 5.5 s") {
  BatteryNode bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.join_ms = 11 * second;
  bench.config.run_connection = false;
  bench.wire.up_ms = bench.wire.down_ms = 2750;
  for (int i = 0; i < 100; ++i) bench.wake();
  CAPTURE(bench.config.pace.max_window, bench.config.encoder.density);
  CHECK(bench.stored().size() == 100);
  CHECK(bench.tally().duplicates < 20);
}

TEST_CASE("a full lane drains, though no wake is long enough to empty one of its sectors") {
  BatteryNode bench(8);
  bench.config.pace = larder::field_pace();
  bench.wire.reachable = false;
  bench.wake(2000);
  bench.wire.reachable = true;
  bench.plan.max_retry_s = bench.plan.period_s;
  for (int i = 0; i < 60; ++i) bench.wake(0);
  bench.require_all_stored();
}

TEST_CASE("in steady state a wake needs one round trip, sends no duplicate, and keeps its period") {
  BatteryNode bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.drift_ppm = GENERATE(0, 10000);
  bench.board.set_drift_ppm(bench.drift_ppm);
  for (int i = 0; i < 4; ++i) bench.wake();
  const size_t asked = bench.count_sent("/up/time");
  for (int i = 0; i < 300; ++i) REQUIRE(bench.wake() < 250);
  CHECK(bench.count_sent("/up/time") == asked);
  CHECK(bench.count_sent("/data/") == 304);
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) {
    REQUIRE(reading.time_quality == larder::server::TimeQuality::synced);
    REQUIRE(bench.error_ms(reading) < second);
  }
  CHECK(std::abs((bench.taken_at[303] - bench.taken_at[3]) / 300 - (300000 - bench.drift_ppm * 3 / 10)) < 50);
  CHECK(bench.last_sent("/link").body() == json{{"state", "sleeping"}, {"wake_in_s", 300}});
  CHECK(bench.last_sent("/link").retain);
  CHECK_FALSE(bench.wire.connected);
}

TEST_CASE("a node that connects hourly keeps its radio off in between, and says when it will be back") {
  BatteryNode bench;
  bench.plan.connect_every_s = 3600;
  for (int i = 0; i < 49; ++i) bench.wake();
  CHECK(bench.wire.connects.size() == 5);
  bench.require_all_stored();
  CHECK(bench.last_sent("/link").body()["wake_in_s"] >= 3595);
}

TEST_CASE("wakes that deliver nothing stop at the budget and grow rarer, and a backlog then drains over several") {
  BatteryNode bench;
  bench.plan.budget_ms = 3000;
  bench.wake();
  bench.wire.reachable = false;
  std::vector<int> tries;
  for (int i = 0; i < 600; ++i) {
    const int64_t radio_ms = bench.wake();
    REQUIRE(radio_ms <= 3010);
    if (radio_ms > 0) tries.push_back(i);
  }
  tries.resize(7);
  CHECK(tries == std::vector<int>{0, 1, 3, 7, 15, 27, 39});
  bench.wire.reachable = true;
  for (int i = 0; i < 16; ++i) REQUIRE(bench.wake() <= 3010);
  bench.require_all_stored();
}

TEST_CASE("a node whose radio takes seconds to join connects again after an outage") {
  BatteryNode bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.join_ms = 3000;
  bench.wake();
  bench.require_all_stored();
  bench.wire.reachable = false;
  for (int i = 0; i < 20; ++i) bench.wake();
  bench.wire.reachable = true;
  for (int i = 0; i < 16; ++i) bench.wake();
  bench.require_all_stored();
}

TEST_CASE("waiting for a time that never comes does not use up every wake") {
  BatteryNode bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.plan.budget_ms = GENERATE(5000U, 20000U);
  const bool tick_runs_on = GENERATE(true, false);
  CAPTURE(bench.config.pace.first_timeout_ms, bench.plan.budget_ms, tick_runs_on);
  bench.on_down = four_keys_only;
  for (int i = 0; i < 8; ++i) {
    bench.has_slept = bench.has_slept && tick_runs_on;
    bench.wake();
    bench.require_all_stored();
  }
}

TEST_CASE("readings that went undated to an absent receiver get their times once it is back") {
  BatteryNode bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  std::vector<Packet> queued;
  bench.on_up = [&](Packet& packet) {
    queued.push_back(packet);
    return false;
  };
  for (int i = 0; i < 2; ++i) bench.wake();
  bench.on_up = nullptr;
  bench.wire.up.assign(queued.begin(), queued.end());
  bench.deliver();
  for (int i = 0; i < 4; ++i) bench.wake();
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) CHECK(bench.error_ms(reading) < 2 * second);
}

TEST_CASE("the pacer and the count of refusals carry over sleep, and not over a power cut") {
  BatteryNode bench(4);
  bench.wake(1000);
  const size_t refused = 1000 - bench.taken_at.size();
  for (int i = 0; i < 3; ++i) bench.wake();
  CHECK(bench.last_sent("/status").body()["refused"] == refused);
  bench.wake(25);
  CHECK(bench.last_sent("/data/").body()["records"].size() == 25);

  bench.has_slept = false;
  bench.wake(25);
  CHECK(bench.last_sent("/status").body()["refused"] == 0);
  CHECK(bench.last_sent("/data/").body()["records"].size() <= 15);
}

TEST_CASE("a wake for a reason of its own leaves the next regular one where it was") {
  BatteryNode bench;
  bench.boot();
  CHECK(larder::Wake(*bench.node, bench.carry).finish() == 300000);
  bench.board.advance(100 * second);
  bench.boot(true);
  CHECK(larder::Wake(*bench.node, bench.carry).finish() == 200000);
  bench.board.advance(199 * second);
  bench.boot(true);
  CHECK(larder::Wake(*bench.node, bench.carry).finish() == 301000);
}

}  // namespace device_bench
