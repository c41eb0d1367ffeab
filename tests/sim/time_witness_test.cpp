// The promise covers each fault that messages show, and the witness asks much of times where there is none.
#include <larder/testing/sim/time_witness.hpp>

#include "support/catch.hpp"

namespace larder::sim {
namespace {

constexpr int64_t minute_ms = 60'000;
constexpr int64_t hour_ms = 60 * minute_ms;

// A device whose tick is declared to be within a tenth.
struct Life {
  static Scenario scenario() {
    Scenario faulty;
    faulty.clock.tick_stops.every_ms = hour_ms;
    return faulty;
  }

  void run(int64_t ms) {
    timeline.run_for(ms);
    stamp += static_cast<Stamp>(ms);
    witness.on_stamp(stamp);
  }

  // A point each five minutes.
  void tell(int count, int64_t offset_ms = 0) {
    for (; count > 0; --count) {
      run(5 * minute_ms);
      witness.on_commit(0, {1, stamp, rc_tick(), {{stamp, timeline.unix_ms() + offset_ms, 100}}}, timeline.unix_ms());
    }
  }

  void stop_tick(int64_t ms) {
    witness.on_tick_stop(ms);
    timeline.run_for(ms);
  }

  void cut_power() { stamp += detail::one_epoch; }

  void take() {
    run(1000);
    taken = {stamp, timeline.unix_ms()};
  }

  [[nodiscard]] TimeWitness::Duty duty(int64_t stored_after_ms = 0) const {
    server::Reading row;
    row.stamp = taken.first;
    row.received_at = taken.second + stored_after_ms;
    return witness.duty(0, row, taken.second);
  }

  testing::Timeline timeline;
  TimeWitness witness{scenario(), timeline};
  Stamp stamp = detail::one_epoch;
  std::pair<Stamp, int64_t> taken;
};

TEST_CASE("a wrong source is covered once right points have outlasted it in its boot") {
  Life life;
  life.tell(GENERATE(0, 2));
  life.tell(4, GENERATE(1, -1) * int64_t{hour_ms});
  life.take();
  SECTION("they have") {
    life.tell(6);
    CHECK(life.duty().is_covered);
  }
  SECTION("they have not yet") {
    life.tell(3);
    CHECK_FALSE(life.duty().is_covered);
  }
  SECTION("they are of another boot") {
    life.cut_power();
    life.tell(20);
    CHECK_FALSE(life.duty().is_covered);
  }
  SECTION("they come so late that it may be drift") {
    life.run(5 * hour_ms);
    life.tell(20);
    CHECK_FALSE(life.duty().is_covered);
  }
}

TEST_CASE("a stop is covered if it lies between two points, and is too long to be drift") {
  const auto [before, stop_ms, after, is_covered] = GENERATE(table<int, int64_t, int, bool>(
      {{1, hour_ms, 1, true}, {0, hour_ms, 1, false}, {1, hour_ms, 0, false}, {1, minute_ms, 1, false}}));
  Life life;
  life.tell(before);
  life.run(1000);
  life.stop_tick(stop_ms);
  life.take();
  life.tell(after);
  CHECK(life.duty().is_covered == is_covered);
}

TEST_CASE("a restored database has lost the points that showed a stop") {
  Life life;
  life.tell(1);
  life.stop_tick(hour_ms);
  life.take();
  life.tell(1);
  life.witness.on_restore(0, life.taken.second);
  CHECK_FALSE(life.duty().is_covered);
}

TEST_CASE("without a fault, the points around a reading set the widest bound that it may have") {
  Life life;
  life.tell(1);
  life.witness.on_own_source(0);
  life.take();
  const bool is_near = GENERATE(true, false);
  if (!is_near) life.run(hour_ms);
  if (!is_near) life.take();
  life.run(hour_ms);
  life.tell(1);
  life.witness.on_own_source(0);
  CHECK(life.duty().is_provable == is_near);
  CHECK(life.duty().widest_ms / 1000 == (is_near ? 10 : 190));
}

TEST_CASE("a reading need not be synced if a power cut or a long wait may have taken its points") {
  Life life;
  life.tell(1);
  life.witness.on_own_source(0);
  life.take();
  const bool is_cut = GENERATE(true, false);
  if (is_cut) life.cut_power();
  life.run(hour_ms);
  CHECK_FALSE(life.duty().is_provable);
  life.witness.on_own_source(0);
  CHECK(life.duty().is_provable == !is_cut);
  CHECK_FALSE(life.duty(hour_ms).is_provable);
}

}  // namespace
}  // namespace larder::sim
