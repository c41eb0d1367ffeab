// Readings that keep failing for a cause that the node cannot see: a database that fails on new rows, or on some
// values.
#include <larder/testing/faulty_store.hpp>

#include "bench.hpp"

namespace device_bench {
namespace {

struct Failing : Bench<> {
  explicit Failing(size_t sectors = 64) : Bench(sectors) {
    config.pace = larder::field_pace();
    auto faulty = std::make_unique<larder::testing::FaultyStore>();
    database = faulty.get();
    store = std::move(faulty);
    boot();
  }

  void fail_on(const std::function<bool(int64_t seq)>& fails) const {
    database->fail_on([fails](const auto& /*key*/, const auto& reading) { return fails(reading.seq); });
  }

  // Returns how many readings were refused.
  int offer(int count, int64_t then_ms) {
    int refused = 0;
    for (; count > 0; --count) {
      refused += node->append(Soil{static_cast<uint32_t>(count)}) ? 0 : 1;
      run(then_ms);
    }
    return refused;
  }

  larder::testing::FaultyStore* database;
};

}  // namespace

TEST_CASE("while the database fails on new rows and takes repeats, all readings wait, and arrive afterwards") {
  Failing bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.boot();
  bench.take(5, 5 * minute);
  bench.fail_on([](int64_t /*seq*/) { return true; });
  bench.take(576, 5 * minute);
  CHECK(bench.node->health() == larder::Health::stuck);
  CHECK(bench.node->pending() == 576);
  bench.database->fail_on(nullptr);
  REQUIRE(bench.drain(hour + 30 * minute));
  bench.require_all_stored();
}

TEST_CASE("a lane that fills while the database fails on every new row refuses, and gives nothing up") {
  Failing bench(4);
  bench.take(5, minute);
  bench.fail_on([](int64_t /*seq*/) { return true; });
  const int refused = bench.offer(1500, minute);
  CHECK(refused > 500);
  bench.database->fail_on(nullptr);
  REQUIRE(bench.drain(2 * hour));
  CHECK(bench.tally().stored == 1505 - refused);
  CHECK(bench.tally().lost == 0);
}

TEST_CASE("a repeat that a failing database takes after a power cut is no reason to give up the backlog before it") {
  Failing bench(4);
  bench.take(20);
  REQUIRE(bench.run_until([&] { return bench.tally().stored == 1; }, minute));
  bench.fail_on([](int64_t /*seq*/) { return true; });
  bench.boot();
  CHECK(bench.offer(1500, minute) > 500);
  bench.database->fail_on(nullptr);
  REQUIRE(bench.drain(2 * hour));
  CHECK(bench.tally().lost == 0);
}

TEST_CASE("one value on which the database fails does not slow a fast stream") {
  Failing bench;
  bench.config.pace = larder::eager_pace();
  bench.boot();
  bench.fail_on([](int64_t seq) { return seq == 3; });
  bench.take(100, second);
  CHECK(bench.tally().stored >= 97);
}

TEST_CASE("values on which the database fails hold up no others, in a backlog or live") {
  Failing bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  const int64_t every = GENERATE(20, 150);
  CAPTURE(bench.config.pace.max_window, bench.config.encoder.density, every);
  bench.boot();
  bench.fail_on([every](int64_t seq) { return seq % every == 17; });
  bench.take(300);
  CHECK(bench.run_until([&] { return bench.tally().stored == 300 - 300 / every; }, 3 * hour));
  bench.take(300, 5 * minute);
  CHECK(bench.tally().stored == 600 - 600 / every);
  bench.database->fail_on(nullptr);
  REQUIRE(bench.drain(2 * hour));
  bench.require_all_stored();
}

TEST_CASE("a reading that keeps failing is given up once it has filled its lane, and the lane goes on") {
  Failing bench(5);
  bench.fail_on([](int64_t seq) { return seq == 3 || seq == 9; });
  while (bench.offer(1, minute) == 0) REQUIRE(bench.tally().lost == 0);
  const int refused = bench.offer(100, minute);
  CHECK(refused <= 3);
  CHECK(bench.tally().lost_by_reason == std::map<std::string, int64_t>{{"undeliverable", 2}});
  CHECK(bench.node->stats().lost == 2);
  CHECK(bench.node->pending() == 0);
  CHECK(bench.node->health() == larder::Health::connected);
}

TEST_CASE("a lane that filled in an outage gets past a failing reading, with no heartbeat and no new readings") {
  Failing bench(5);
  bench.config.heartbeat_s = 0;
  bench.wire.reachable = false;
  bench.boot();
  bench.fail_on([](int64_t seq) { return seq == 3; });
  while (bench.node->append(Soil())) {
  }
  bench.wire.reachable = true;
  REQUIRE(bench.drain(2 * hour));
  CHECK(bench.tally().lost_by_reason == std::map<std::string, int64_t>{{"undeliverable", 1}});
}

TEST_CASE("a node that sleeps is not kept awake by a stuck reading, nor sends the later ones again") {
  Failing bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.boot();
  bench.fail_on([](int64_t seq) { return seq == 3; });
  larder::Carry carry = {};
  int64_t awake_ms = 0;
  const auto wake_up = [&](int wakes) {
    for (awake_ms = 0; wakes > 0; --wakes) {
      larder::Wake wake(*bench.node, carry);
      bench.take();
      for (; wake.is_due() && wake.poll(); bench.deliver(), awake_ms += 50) bench.board.advance(50);
      bench.board.advance(wake.finish());
      bench.boot(true);
    }
  };
  wake_up(60);
  const int64_t duplicates = bench.tally().duplicates;
  wake_up(120);
  CHECK(bench.tally().stored == 179);
  CHECK(awake_ms / 120 < 3 * second);
  CHECK(bench.tally().duplicates == duplicates);
  bench.database->fail_on(nullptr);
  wake_up(14);
  bench.require_all_stored();
}

}  // namespace device_bench
