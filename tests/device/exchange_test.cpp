// What a reading costs in messages: one batch and one receipt, with its time confirmed by the receiver.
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

  void require_synced_within(int64_t limit_ms) const {
    require_all_stored();
    for (const auto& reading : stored()) {
      CAPTURE(reading.seq);
      REQUIRE(reading.time_quality == larder::server::TimeQuality::synced);
      REQUIRE(error_ms(reading) <= limit_ms);
    }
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
    larder::Wake wake(*bench.node, carry, larder::WakePlan{3600});
    bench.take();
    REQUIRE(bench.drain());
    bench.board.advance(wake.finish());
  }
  CHECK(bench.count_sent("/data/") == 10);
  CHECK(bench.wire.sent.size() == 20);
  bench.require_synced_within(100);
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

TEST_CASE("on a path too slow to confirm a time, a reading does not go twice") {
  Steady bench;
  bench.wire.up_ms = bench.wire.down_ms = 4200;
  bench.take(3, 15 * minute);
  const int64_t duplicates = bench.tally().duplicates;
  bench.take(10, 15 * minute);
  CHECK(bench.tally().duplicates == duplicates);
  bench.require_synced_within(1000);
}

TEST_CASE("a time that the receiver does not bear out is corrected") {
  Steady bench;
  bench.board.set_drift_ppm(GENERATE(-15000, 15000));
  bench.take(4, 15 * minute);
  bench.require_synced_within(4000);
}

TEST_CASE("a tick that is ahead by as much as the path is slow leaves no wrong synced time") {
  Steady bench;
  bench.board.set_drift_ppm(15000);  // 13.5 s in a period
  bench.take(1, 15 * minute);
  bench.wire.up_ms = 13500;
  bench.take(1, 14 * second);
  REQUIRE(bench.stored().back().time_quality == larder::server::TimeQuality::synced);
  REQUIRE(bench.error_ms(bench.stored().back()) > 10000);

  bench.wire.up_ms = 100;
  if (GENERATE(false, true)) bench.boot();  // a power cut
  const bool has_time = GENERATE(true, false);
  if (!has_time) bench.on_down = four_keys_only;
  REQUIRE(bench.drain());
  const auto reading = bench.stored().back();
  CHECK((reading.time_quality != larder::server::TimeQuality::synced || bench.error_ms(reading) < 2000));
}

TEST_CASE("a backend that has not said that it confirms times is asked for the time first") {
  Bench<> bench;
  bench.on_down = [](Packet& packet) {
    json body = packet.body();
    body.erase("in_time");
    packet.payload = body.dump();
    return true;
  };
  bench.boot();
  bench.take(5, 15 * minute);
  CHECK(bench.count_sent("/time") == 5);
  for (const Packet& batch : bench.batches()) CHECK_FALSE(batch.body()["records"][0].contains("time"));
}

}  // namespace device_bench
