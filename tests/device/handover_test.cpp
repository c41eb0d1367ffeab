// Readings that are handed over to a lane: their time, when the promise begins, and what is counted.
#include <optional>

#include "bench.hpp"

namespace device_bench {
namespace {

struct HandoverBench : Bench<> {
  HandoverBench() {
    before_begin = [this](larder::Node<Soil>& made) { handover.emplace(made); };
  }

  bool put() {
    const bool is_taken = handover->put(Soil{static_cast<uint32_t>(taken_at.size())}, board.tick_ms());
    if (is_taken) taken_at.push_back(board.unix_ms());
    return is_taken;
  }

  std::optional<larder::Handover<Soil, 3>> handover;
};

TEST_CASE(
    "a reading that is handed over has the time of its tick, however long it waited, and across the tick's wrap") {
  HandoverBench bench;
  bench.first_tick_ms = GENERATE(0U, 0xFFFFFFFFU - 20000);
  bench.config.tick = larder::crystal_tick();
  bench.boot();
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < 2; ++i) {
      REQUIRE(bench.put());
      bench.board.advance(15 * second);
    }
    REQUIRE(bench.drain());
  }
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) CHECK(bench.error_ms(reading) < 500);
}

TEST_CASE("a full hand-over turns the new reading away, and the lane counts it once") {
  HandoverBench bench;
  bench.boot();
  for (int i = 0; i < 5; ++i) CHECK(bench.put() == (i < 3));
  CHECK(bench.handover->turned_away() == 2);
  REQUIRE(bench.drain());
  CHECK(bench.put());
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.node->totals().refused == 2);
}

TEST_CASE("a node may not sleep while any hand-over holds a reading") {
  HandoverBench bench;
  bench.boot();
  larder::Handover<Soil, 1> newer(*bench.node);
  REQUIRE(bench.node->may_sleep());
  const bool is_older = GENERATE(true, false);
  REQUIRE((is_older ? bench.put() : newer.put(Soil{}, bench.board.tick_ms())));
  CHECK(bench.node->pending() == 0);
  CHECK_FALSE(bench.node->may_sleep());
  bench.node->poll();
  CHECK(bench.node->pending() == 1);
}

TEST_CASE("a reading that was handed over outlasts a power cut only once it is drained") {
  HandoverBench bench;
  bench.boot();
  REQUIRE(bench.put());
  SECTION("by its own call") { CHECK(bench.handover->drain() == larder::Status::ok); }
  SECTION("by a sleep") { bench.node->sleep(0); }
  REQUIRE(bench.handover->put(Soil{99}, bench.board.tick_ms()));
  bench.boot();
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("a hand-over drops and counts what a full lane refuses") {
  HandoverBench bench;
  bench.memory.resize(size_t{4} * 4096);
  bench.chip = Chip(bench.memory);
  bench.boot();
  while (bench.node->append(Soil{})) {
  }
  REQUIRE((bench.put() && bench.put()));
  CHECK(bench.handover->drain() == larder::Status::full);
  CHECK(bench.handover->drain() == larder::Status::ok);
  CHECK(bench.node->stats().refused == 3);
}

TEST_CASE("a reading that is handed over before begin waits for it, and claims no time") {
  HandoverBench bench;
  bench.before_begin = [&](larder::Node<Soil>& made) {
    bench.handover.emplace(made);
    REQUIRE(bench.put());
    CHECK(bench.handover->drain() == larder::Status::not_begun);
    bench.board.advance(minute);
  };
  bench.boot();
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.stored()[0].time_quality == larder::server::TimeQuality::received);
}

TEST_CASE("a tick from the future, or from before the tick stood still, gives no time") {
  HandoverBench bench;
  bench.boot();
  bench.run(minute);
  const uint32_t before_sleep = bench.board.tick_ms();
  CHECK(bench.node->stamp_at(before_sleep) == bench.node->stamp());
  CHECK(bench.node->stamp_at(before_sleep + 1) == 0);

  bench.node->sleep(3600);
  bench.board.stop_tick(hour);
  bench.board.advance(hour + 5);
  CHECK(bench.node->stamp_at(before_sleep) == 0);
  bench.board.advance(7);
  const larder::Stamp stamp = bench.node->stamp_at(bench.board.tick_ms() - 7);
  CHECK(stamp == bench.node->stamp() - 7);
}

}  // namespace
}  // namespace device_bench
