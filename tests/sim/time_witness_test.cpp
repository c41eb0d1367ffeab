// Each excuse for a wrong time holds in its own case, and not beside it.
#include "simulate/time_witness.hpp"

#include <fmt/core.h>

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

  void ask(int64_t offset_ms = 0, int64_t round_trip_ms = 100) {
    const std::string token = R"({"token":"89abcdef")";
    witness.on_sent(token);
    timeline.run_for(round_trip_ms);
    witness.on_heard(fmt::format(R"({},"now":{}}})", token, timeline.unix_ms() + offset_ms));
    timeline.run_for(1000);
  }

  void stop_tick(int64_t ms) {
    witness.on_tick_stop(ms);
    timeline.run_for(ms);
  }

  int64_t take() {
    timeline.run_for(2000);
    return timeline.unix_ms() - 1000;
  }

  testing::Timeline timeline;
  TimeWitness witness{scenario(), timeline};
};

TEST_CASE("a wrong time is excused only if no recent right one contradicts it") {
  const auto [silence_ms, offset_ms, is_excused] = GENERATE(table<int64_t, int64_t, bool>(
      {{hour_ms, hour_ms, false}, {6 * hour_ms, hour_ms, true}, {25 * hour_ms, 1000 * hour_ms, true}}));
  Life life;
  const int64_t earlier_ms = life.take();
  life.ask();
  life.timeline.run_for(silence_ms);
  life.ask(offset_ms);
  CHECK(life.witness.excuses(life.take()) == is_excused);
  CHECK_FALSE(life.witness.excuses(earlier_ms));
}

TEST_CASE("a boot's first time is excused if it is wrong, and only in that boot") {
  Life life;
  life.ask(0, minute_ms);  // too late to count
  life.ask(hour_ms);
  CHECK(life.witness.excuses(life.take()));
  life.witness.on_power();
  CHECK_FALSE(life.witness.excuses(life.take()));
}

TEST_CASE("a stopped tick is excused until something can show it") {
  Life life;
  life.ask();
  life.stop_tick(hour_ms);
  const int64_t taken_ms = life.take();
  const auto is_excused = [&] { return life.witness.excuses(taken_ms); };
  REQUIRE(is_excused());
  SECTION("the receiver's answer shows it") {
    life.ask();
    CHECK_FALSE(is_excused());
  }
  SECTION("so does the second word of its own source") {
    life.witness.on_own_source(0);
    CHECK(is_excused());
    life.witness.on_own_source(0);
    CHECK_FALSE(is_excused());
  }
  SECTION("but not one that comes so late that the stop may be drift") {
    life.timeline.run_for(5 * hour_ms);
    life.ask();
    CHECK(is_excused());
  }
  SECTION("nor one that power fails on") {
    life.witness.on_own_source(0);
    life.witness.on_own_source(0);
    life.witness.on_flash_cut();
    CHECK(is_excused());
  }
}

}  // namespace
}  // namespace larder::sim
