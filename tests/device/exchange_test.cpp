// What a reading costs in messages: one batch and one receipt, which brings the time.
#include <set>

#include "bench.hpp"

namespace device_bench {
namespace {

// Its tick is an RC oscillator, and it has had its first reading and heartbeat.
struct Steady : Bench<> {
  explicit Steady(const larder::Encoder& encoder = larder::larder_encoder()) {
    config.encoder = encoder;
    config.pace = larder::field_pace();
    boot();
    take(3, 15 * minute);
    wire.sent.clear();
  }

  // The newest row has no point after it yet. Nor has the last before a restart that was not announced.
  void require_synced_within(int64_t limit_ms, size_t restarts = 0) const {
    REQUIRE(require_true_bounds() >= taken_at.size() - 1 - restarts);
    REQUIRE(worst_error_ms() <= limit_ms);
  }
};

}  // namespace

TEST_CASE("a connected node sends one batch for a reading, and a heartbeat a day") {
  Steady bench(GENERATE(larder::larder_encoder(), larder::compact_encoder()));
  bench.take(96, 15 * minute);
  CHECK(bench.count_sent("/status") == 1);
  CHECK(bench.wire.sent.size() <= 96 + 2);  // with the probe that may follow a heartbeat
  bench.require_synced_within(100);
}

TEST_CASE("a wake sends one batch, and says that it sleeps") {
  Steady bench(GENERATE(larder::larder_encoder(), larder::compact_encoder()));
  larder::Carry carry{};
  for (int i = 0; i < 12; ++i) {
    if (i == 2) bench.wire.sent.clear();
    bench.boot(true);
    larder::Wake wake(*bench.node, carry, larder::WakePlan{1800});
    bench.take();
    REQUIRE(bench.drain());
    bench.board.advance(wake.finish());
  }
  CHECK(bench.count_sent("/data/") == 10);
  CHECK(bench.wire.sent.size() == 20);
  bench.require_synced_within(100, 1);
}

TEST_CASE("a node that wakes and then stays connected says so") {
  Steady bench;
  bench.boot(true);
  bench.run(2 * minute);
  CHECK(bench.wire.sent.back().payload == R"({"state":"online","crc":"85761454"})");
}

TEST_CASE("heartbeats go at their period when readings stop, fail or are refused") {
  Steady bench;
  SECTION("stop") { bench.run(hour + 5 * minute); }
  SECTION("fail") {
    bench.on_up = [](Packet& packet) { return !packet.is("/data/"); };
    bench.take(4, 910 * second);
  }
  SECTION("are refused") {
    for (int i = 0; i < 4; ++i) {
      bench.node->count_refused();
      bench.take(1, 910 * second);
    }
  }
  CHECK(bench.count_sent("/status") >= 4);
}

TEST_CASE("a refusal is reported again, in case its heartbeat was lost") {
  Steady bench;
  bench.node->count_refused();
  bench.take(10, 910 * second);
  CHECK(bench.count_sent("/status") == 4);
}

TEST_CASE("on a slow path, a reading does not go twice") {
  Steady bench;
  bench.wire.up_ms = bench.wire.down_ms = 4200;
  bench.take(3, 15 * minute);
  const int64_t duplicates = bench.tally().duplicates;
  bench.take(10, 15 * minute);
  CHECK(bench.tally().duplicates == duplicates);
  bench.require_synced_within(1000);
}

TEST_CASE("a tick that starts to drift leaves the times synced") {
  Steady bench;
  bench.board.set_drift_ppm(GENERATE(-15000, 15000));
  bench.take(4, 15 * minute);
  bench.require_synced_within(4000);
}

TEST_CASE("a tick that is ahead by as much as the path is slow leaves no time outside its bound") {
  Steady bench;
  bench.board.set_drift_ppm(15000);  // 13.5 s in a period
  bench.take(1, 15 * minute);
  bench.wire.up_ms = 13500;
  bench.take(1, 14 * second);
  bench.require_true_bounds();

  bench.wire.up_ms = 100;
  if (GENERATE(false, true)) bench.boot();  // a power cut
  if (GENERATE(false, true)) bench.on_down = four_keys_only;
  REQUIRE(bench.drain());
  bench.require_true_bounds();
}

TEST_CASE("with a tick 3% out, a wake is one exchange, 99% of rows end synced, and each is written twice at most") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.board.set_drift_ppm(GENERATE(-30000, 30000));
  bench.config.heartbeat_s = 0;
  constexpr size_t wakes = 200;
  std::vector<std::set<std::pair<int64_t, int64_t>>> versions(wakes);
  bench.on_down = [&](Packet& /*packet*/) {
    for (const auto& row : bench.stored())
      versions.at(static_cast<size_t>(row.seq - 1)).emplace(row.ts, row.ts_error_ms.value_or(-1));
    return true;
  };
  larder::Carry carry{};
  for (size_t i = 0; i < wakes; ++i) {
    if (i == 1) bench.wire.sent.clear();
    bench.boot(i != 0);
    larder::Wake wake(*bench.node, carry, larder::WakePlan{900});
    bench.take();
    REQUIRE(bench.drain());
    bench.board.advance(wake.finish());
  }
  CHECK(bench.require_true_bounds() >= wakes * 99 / 100);
  CHECK(bench.count_sent("/data/") == wakes - 1);
  CHECK(bench.count_sent("/time") == 0);
  for (const auto& written : versions) REQUIRE(written.size() <= 2);
}

TEST_CASE("a cold start on the compact wire is one exchange, with no time request") {
  Bench<> bench;
  bench.config.encoder = larder::compact_encoder();
  bench.config.heartbeat_s = 0;
  for (size_t starts = 1; starts <= 5; ++starts) {
    bench.boot();
    bench.take();
    REQUIRE(bench.drain(300));
    REQUIRE(bench.count_sent("/data/") == starts);
    bench.node->sleep(900);
    bench.board.advance(15 * minute);
  }
  CHECK(bench.count_sent("/time") == 0);
  bench.require_true_bounds();
  CHECK(bench.worst_error_ms() <= second);
}

TEST_CASE("the JSON wire asks for the time first only without a recent point") {
  Bench<> bench;
  bench.config.heartbeat_s = 0;
  bench.boot();
  bench.take(5, 59 * minute);
  CHECK(bench.count_sent("/time") == 1);
  CHECK(bench.batches().front().body()["records"][0]["ts"].is_number());
  bench.run(2 * minute);
  bench.take(1, minute);
  CHECK(bench.count_sent("/time") == 2);
  bench.boot();
  bench.node->set_time(bench.board.unix_ms());
  bench.take(1, minute);
  CHECK(bench.count_sent("/time") == 2);
}

TEST_CASE("a reading waits one time-out at most for the time") {
  Bench<> bench;
  bench.config.pace = GENERATE(larder::eager_pace(), larder::field_pace());
  bench.on_down = four_keys_only;
  bench.boot();
  bench.take();
  CHECK(bench.drain(bench.config.pace.first_timeout_ms + 300));
  bench.take();
  CHECK(bench.drain(bench.config.pace.steady_gap_ms + 300));
  CHECK(bench.count_sent("/time") == 1);
}

TEST_CASE("the largest reading that a stated limit or a small buffer accepts arrives, whatever goes beside it") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  GENERATE(false, true) ? bench.buffer.resize(700) : void(bench.config.max_message = 400);
  bench.wire.reachable = false;
  bench.boot();
  size_t accepted = 0;
  for (size_t size = 400; size > 0; --size) {
    bench.node->set_time(bench.board.unix_ms());
    bench.node->suggest_time(bench.board.unix_ms());
    bench.run(20 * minute);
    accepted += bench.node->append_json(json{{"t", std::string(size, 'x')}}.dump().c_str()) ? 1U : 0U;
  }
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  CHECK(accepted > 100);
  CHECK(bench.stored().size() == accepted);
  const size_t most = bench.config.max_message != 0 ? bench.config.max_message : 705;
  for (const Packet& packet : bench.wire.sent) REQUIRE(packet.topic.size() + packet.payload.size() + 5 <= most);
  for (const auto& reading : bench.stored()) REQUIRE(reading.time_quality != larder::server::TimeQuality::received);
}

}  // namespace device_bench
