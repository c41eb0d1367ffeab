// The pure function that dates a stamp: against the truth, and against a search of every explanation.
#include <bitset>
#include <larder/server/dating/dating.hpp>
#include <larder/testing/dice.hpp>
#include <set>

#include "support/catch.hpp"

namespace larder::server {
namespace {

constexpr UnixMs dating_start = 1'767'225'600'000;
constexpr std::int64_t dating_minute = 60'000;
constexpr std::int64_t dating_hour = 60 * dating_minute;

// A device's life, point by point, with the truth at each stamp at which it might have taken a reading.
struct ClockLife {
  explicit ClockLife(std::uint64_t seed, TickQuality its_tick = rc_tick()) : dice(seed), tick(its_tick) {
    lowest_ppm = between(-std::int64_t{tick.tolerance_ppm}, tick.tolerance_ppm - tick.stability_ppm);
  }

  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(dice.below(static_cast<std::uint32_t>(high - low + 1)));
  }

  // In two parts, each at one end of the tick's range, which is what tests a bound.
  void run(std::int64_t ticks) {
    for (const std::int64_t part : {ticks / 2, ticks - ticks / 2}) {
      stamp += static_cast<Stamp>(part);
      now +=
          static_cast<double>(part) / (1 + static_cast<double>(lowest_ppm + between(0, 1) * tick.stability_ppm) / 1e6);
      truth.emplace_back(stamp, std::llround(now));
    }
  }

  void stop(std::int64_t ms) { now += static_cast<double>(ms); }

  void cut_power(std::int64_t ms) {
    stop(ms);
    stamp += larder::detail::one_epoch + 1;
  }

  void hear(Source source = Source::receiver, std::int64_t offset_ms = 0) {
    const std::int64_t error_ms = source == Source::arrival ? 0 : between(5, 900);
    const std::int64_t miss_ms = source == Source::arrival ? between(1, 30'000) : between(1 - error_ms, error_ms - 1);
    evidence.push_back({stamp, std::llround(now) + offset_ms + miss_ms, error_ms, source, tick});
  }

  void hear_for(std::int64_t ms, std::int64_t offset_ms = 0, Source source = Source::receiver) {
    for (; ms > 0; ms -= 5 * dating_minute) {
      run(5 * dating_minute);
      hear(source, offset_ms);
    }
  }

  // Returns how many stamps are synced.
  [[nodiscard]] std::size_t require_true_bounds() const {
    const Dating dating(evidence);
    std::size_t synced = 0;
    UnixMs latest = 0;
    for (const auto& [at, true_ms] : truth) {
      const Dated dated = dating.date(at).value();
      CAPTURE(at, true_ms, dated.ts);
      REQUIRE(std::abs(dated.ts - true_ms) <= dated.error_ms.value_or(INT64_MAX));
      REQUIRE(std::exchange(latest, dated.ts) <= dated.ts);
      synced += dated.quality() == TimeQuality::synced ? 1U : 0U;
    }
    return synced;
  }

  [[nodiscard]] std::int64_t worst_miss_ms() const {
    const Dating dating(evidence);
    std::int64_t worst = 0;
    for (const auto& [at, true_ms] : truth) worst = std::max(worst, std::abs(dating.date(at).value().ts - true_ms));
    return worst;
  }

  testing::Dice dice;
  TickQuality tick;
  std::int64_t lowest_ppm = 0;
  Stamp stamp = larder::detail::one_epoch + 1;
  double now = dating_start;
  Evidence evidence;
  std::vector<std::pair<Stamp, UnixMs>> truth;
};

// `wrong` has a bit for each run.
std::int64_t cost_of_wrong_runs(const std::vector<dating::Run>& runs, unsigned wrong) {
  std::int64_t cost = 0;
  std::array<bool, 2> was_wrong{};
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const bool is_wrong = (wrong >> run & 1) != 0;
    const bool touches = std::exchange(was_wrong.at(runs[run].clock), is_wrong) && runs[run].jump_in_ms != 0;
    if (is_wrong) cost += dating::cost_if_wrong(runs[run]).value_or(INT32_MAX) + (touches ? dating::touch_cost : 0);
  }
  return cost;
}

// Tries each set of runs that could be wrong. Returns every step of the cheapest.
std::set<std::pair<std::size_t, std::size_t>> steps_by_brute_force(const std::vector<dating::Claim>& claims,
                                                                   const std::vector<dating::Run>& runs,
                                                                   std::int64_t& least) {
  std::set<std::pair<std::size_t, std::size_t>> cheapest;
  least = INT64_MAX;
  for (unsigned wrong = 0; wrong < 1U << runs.size(); ++wrong) {
    std::int64_t cost = cost_of_wrong_runs(runs, wrong);
    std::set<std::pair<std::size_t, std::size_t>> steps;
    std::size_t last = SIZE_MAX;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if ((wrong >> claims[i].run & 1) != 0) continue;
      const double jump_ms = last == SIZE_MAX ? 0 : dating::jump(claims[last], claims[i]);
      if (jump_ms < 0) cost += dating::jump_back_cost;
      if (jump_ms > 0) cost += dating::fault_cost + (last + 1 == i ? 0 : dating::touch_cost);
      steps.emplace(std::exchange(last, i), i);
    }
    steps.emplace(last, SIZE_MAX);
    if (cost < least) cheapest.clear();
    if (cost <= least) cheapest.merge(steps);
    least = std::min(least, cost);
  }
  return cheapest;
}

// The earliest and the latest time at each step of a grid, by trying every way in which the rate can switch between its
// two ends. Only the first and the last step have points, and they are exact.
std::vector<std::pair<double, double>> reach_by_brute_force(unsigned steps, unsigned slow_steps, double fast_ms,
                                                            double slow_ms) {
  std::vector<std::pair<double, double>> reach(steps + 1, {dating::unbounded, -dating::unbounded});
  for (unsigned slow = 0; slow < 1U << steps; ++slow) {
    if (std::bitset<32>(slow).count() != slow_steps) continue;
    double time = dating_start;
    for (unsigned step = 0; step <= steps; ++step) {
      reach[step] = {std::min(reach[step].first, time), std::max(reach[step].second, time)};
      time += (slow >> step & 1) != 0 ? slow_ms : fast_ms;
    }
  }
  return reach;
}

}  // namespace

TEST_CASE("the search finds just the explanations that brute force does") {
  std::size_t with_ties = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    CAPTURE(seed);
    ClockLife life(seed, seed % 2 == 0 ? rc_tick() : crystal_tick());
    std::array<std::int64_t, 2> offsets{};
    for (int i = 0; i < 7; ++i) {
      life.run(life.between(1, 3) == 1 ? life.between(1, 30) * dating_hour : life.between(1, 10) * dating_minute);
      const std::size_t source = life.dice.below(2);
      if (life.dice.chance(0.3)) offsets.at(source) = life.between(-1, 1) * dating_hour;
      if (life.dice.chance(0.1)) life.stop(life.between(1, 60) * dating_minute);
      if (life.dice.chance(0.1)) life.cut_power(life.between(0, 60) * dating_minute);
      life.hear(static_cast<Source>(source), offsets.at(source));
    }
    std::vector<dating::Claim> claims = dating::claims_in(life.evidence).checked;
    const std::vector<dating::Run> runs = dating::sort_into_runs(claims);
    if (runs.empty()) continue;
    const dating::Explanations found = dating::explain(claims, runs);
    std::set<std::pair<std::size_t, std::size_t>> steps;
    for (const dating::Step& step : found.steps) steps.emplace(step.from, step.to);
    std::int64_t least = 0;
    REQUIRE(steps == steps_by_brute_force(claims, runs, least));
    REQUIRE(found.cost == least);
    with_ties +=
        std::any_of(found.steps.begin(), found.steps.end(), [](auto step) { return !step.is_likeliest; }) ? 1U : 0U;
  }
  CHECK(with_ties > 500);
}

TEST_CASE("between two points the bound holds for every course of the rate, and some course comes near it") {
  constexpr unsigned steps = 12;
  constexpr Stamp first = larder::detail::one_epoch;
  constexpr Stamp step_ticks = 600'000;
  const double fast_ms = step_ticks / 1.1;
  const double slow_ms = step_ticks / 1.08;
  for (unsigned slow_steps = 0; slow_steps <= steps; ++slow_steps) {
    const auto reach = reach_by_brute_force(steps, slow_steps, fast_ms, slow_ms);
    const Dating dating({{first, dating_start, 1}, {first + steps * step_ticks, std::llround(reach.back().first), 1}});
    for (unsigned step = 0; step <= steps; ++step) {
      CAPTURE(slow_steps, step);
      const dating::Fix fix = dating.fix_at(first + step * step_ticks).value();
      CHECK(fix.low <= reach[step].first);
      CHECK(fix.high >= reach[step].second);
      if (slow_steps == steps / 2 && step == steps / 2)
        CHECK(fix.high - fix.low < 1.5 * (reach[step].second - reach[step].first));
    }
  }
}

TEST_CASE("without a fault, every time is within its bound and in order, whatever was heard and when") {
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    ClockLife life(seed, seed % 2 == 0 ? rc_tick() : crystal_tick());
    for (std::int64_t i = life.between(1, 30); i > 0 || life.evidence.empty(); --i) {
      life.run(life.between(1, life.dice.chance(0.2) ? 50'000 : 600) * 1000);
      if (life.dice.chance(0.6))
        life.hear(std::array{Source::receiver, Source::own, Source::arrival}.at(life.dice.below(3)));
      if (life.dice.chance(0.2)) life.cut_power(life.between(0, 2) * life.between(0, dating_hour));
    }
    static_cast<void>(life.require_true_bounds());
    REQUIRE(Dating(life.evidence).cost() == 0);
  }
}

TEST_CASE("one wrong source or one stop leaves every time within its bound, and the longer side synced") {
  for (std::uint64_t seed = 0; seed < 900; ++seed) {
    CAPTURE(seed);
    ClockLife life(seed, seed % 2 == 0 ? rc_tick() : crystal_tick());
    const std::int64_t size_ms =
        std::array{2 * dating_minute, dating_hour, dating_hour * 24 * 400}.at(life.dice.below(3));
    const auto source = static_cast<Source>(life.dice.below(2));
    const bool is_stop = seed % 3 == 0;
    life.hear_for(life.between(is_stop ? 1 : 0, 3) * 20 * dating_minute, 0, source);
    if (is_stop) life.stop(size_ms);
    if (!is_stop)
      life.hear_for(life.between(1, 24) * 5 * dating_minute, life.dice.chance(0.5) ? size_ms : -size_ms, source);
    life.hear_for(4 * dating_hour, 0, source);
    REQUIRE(life.require_true_bounds() >= 94);
  }
}

TEST_CASE("stops that show between two points do not count towards the tick's rate") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    ClockLife life(seed);
    life.lowest_ppm = 0;
    for (int stops = 0; stops < 4; ++stops) {
      for (int points = 0; points < 8; ++points) {
        life.run(20'000);
        life.hear();
      }
      life.stop(12'000);
    }
    life.run(20'000);
    life.hear();
    life.hear_for(10 * dating_minute);
    static_cast<void>(life.require_true_bounds());
  }
}

TEST_CASE("while a jump is new, the times after it allow for both sides") {
  ClockLife life(1, crystal_tick());
  life.hear_for(48 * dating_hour);
  life.stop(dating_hour);
  life.hear_for(23 * dating_hour);
  CHECK(date(life.evidence, life.stamp).value().error_ms.value() >= dating_hour - 1000);
  CHECK(std::abs(date(life.evidence, life.stamp).value().ts - life.truth.back().second) < 2000);
  life.hear_for(2 * dating_hour);
  CHECK(life.require_true_bounds() >= life.truth.size() - 2);
}

TEST_CASE("a source that is always wrong does not win by having spoken for longer") {
  ClockLife life(2, crystal_tick());
  const std::int64_t offset_ms = GENERATE(2 * dating_hour, -2 * dating_hour);
  const Source source = GENERATE(Source::own, Source::suggested);
  life.hear_for(72 * dating_hour, offset_ms, source);
  for (int i = 0; i < 3; ++i) {
    life.hear_for(5 * dating_minute);
    life.hear_for(5 * dating_minute, offset_ms, source);
  }
  CHECK(life.require_true_bounds() == 0);
  CHECK(life.worst_miss_ms() < 3 * dating_minute);
}

TEST_CASE("a node that loses power after each point is dated between its neighbours while the receiver is years out") {
  ClockLife life(3, crystal_tick());
  for (int boot = 0; boot < 30; ++boot) {
    life.run(2000);
    life.hear(Source::receiver, boot / 3 == 4 ? dating_hour * 24 * 1000 : 0);
    life.cut_power(15 * dating_minute);
  }
  CHECK(life.require_true_bounds() == 54);
  CHECK(life.worst_miss_ms() < 5000);
}

TEST_CASE("an arrival alone gives a guess and no bound, and no evidence gives nothing") {
  constexpr Stamp sent = larder::detail::one_epoch + 9000;
  const Dated dated = date({{sent, dating_start, 0, Source::arrival}}, sent - 2000).value();
  CHECK(dated.ts == dating_start - 2000);
  CHECK_FALSE(dated.error_ms);
  CHECK_FALSE(date({}, sent));
}

}  // namespace larder::server
