// Sorts claims into runs. A run is what one source said for a while without a jump, so it is right or wrong as a whole.
#pragma once

#include "claims.hpp"

namespace larder::server::dating {

struct Run {
  std::size_t clock = 0;
  Stamp first = 0;
  double lasted_ms = 0;
  double jump_in_ms = 0;  // from its source's run before
  double jump_out_ms = 0;
  bool may_outlast = false;      // the run before its jump, which has lasted longer so far
  bool is_out_of_order = false;  // with any other claim
  // How long the runs lasted that contradict it, if there are any: those of its own source, and of the other.
  std::optional<double> against_itself_ms{};
  std::optional<double> against_other_ms{};

  // Of two runs of one source, the one that lasted longer wins. The device's own source does not win by that alone,
  // since it may always be wrong, as with local time.
  [[nodiscard]] bool may_be_wrong() const {
    return (against_itself_ms && lasted_ms <= *against_itself_ms) || (clock == 1 && against_other_ms);
  }

  // Others have contradicted it for so long that it need not be allowed for.
  [[nodiscard]] bool is_outlasted() const {
    return against_itself_ms.value_or(0) + against_other_ms.value_or(0) > 2 * lasted_ms + 3'600'000;
  }
};

namespace detail {

struct Conflict {
  std::size_t earlier;
  std::size_t later;
  double jump_ms;
};

inline constexpr std::size_t no_claim = SIZE_MAX;

// Each claim is held against the last one of each source. `before` gets the last one of its own.
inline std::vector<Conflict> conflicts_in(const std::vector<Claim>& claims, std::vector<std::size_t>& before) {
  std::vector<Conflict> conflicts;
  std::array<std::size_t, 2> last{no_claim, no_claim};
  for (std::size_t i = 0; i < claims.size(); ++i) {
    before.push_back(std::exchange(last[claims[i].clock()], i));
    for (const std::size_t other : {before[i], i == 0 || before[i] == i - 1 ? no_claim : i - 1}) {
      const double jump_ms = other == no_claim ? 0 : jump(claims[other], claims[i]);
      if (jump_ms != 0) conflicts.push_back({other, i, jump_ms});
    }
  }
  return conflicts;
}

// A source may have begun or ceased to be wrong in a gap so long that the jump passes for drift. So a run also ends at
// the nearest such gap on each side of a conflict. `starts` is true for each claim that starts a run.
inline void cut_where_jumps_hide(const std::vector<Claim>& claims, const std::vector<std::size_t>& before,
                                 const std::vector<Conflict>& conflicts, std::vector<bool>& starts) {
  std::vector<double> jumps(claims.size(), unbounded);
  for (const Conflict& conflict : conflicts) {
    for (const std::size_t i : {conflict.earlier, conflict.later})
      jumps[i] = std::min(jumps[i], std::abs(conflict.jump_ms));
  }
  const auto cross_gap_before = [&](std::size_t i, double& jump_ms) {
    const Rates& rates = claims[i].rates;
    starts[i] =
        starts[i] || ticks_between(claims[before[i]].stamp, claims[i].stamp) * (rates.high - rates.low) / 2 >= jump_ms;
    if (starts[i]) jump_ms = unbounded;
  };
  std::array<double, 2> carried{unbounded, unbounded};
  for (std::size_t i = 0; i < claims.size(); ++i) {
    double& jump_ms = carried[claims[i].clock()];
    cross_gap_before(i, jump_ms);
    jump_ms = std::min(jump_ms, jumps[i]);
  }
  carried.fill(unbounded);
  for (std::size_t i = claims.size(); i-- > 0;) {
    double& jump_ms = carried[claims[i].clock()];
    jump_ms = std::min(jump_ms, jumps[i]);
    cross_gap_before(i, jump_ms);
  }
}

inline void weigh(const std::vector<Claim>& claims, const std::vector<Conflict>& conflicts, std::vector<Run>& runs) {
  constexpr double day_ms = 86'400'000;
  std::array<std::size_t, 2> last_pair{no_claim, no_claim};
  for (const Conflict& conflict : conflicts) {
    Run& earlier = runs[claims[conflict.earlier].run];
    Run& later = runs[claims[conflict.later].run];
    if (earlier.clock == later.clock) {
      earlier.jump_out_ms = later.jump_in_ms = conflict.jump_ms;
      earlier.against_itself_ms = earlier.against_itself_ms.value_or(0) + later.lasted_ms;
      // A jump forward that holds for a day was a stop of the tick.
      later.against_itself_ms = std::min(earlier.lasted_ms, conflict.jump_ms > 0 ? day_ms : unbounded);
      later.may_outlast = later.lasted_ms < earlier.lasted_ms;
      continue;
    }
    const auto [low, high] = std::minmax(claims[conflict.earlier].run, claims[conflict.later].run);
    if (std::exchange(last_pair, {low, high}) == last_pair) continue;
    earlier.against_other_ms = earlier.against_other_ms.value_or(0) + later.lasted_ms;
    later.against_other_ms = later.against_other_ms.value_or(0) + earlier.lasted_ms;
  }
}

// Holds each claim against the latest of all before it, and the earliest of all after it.
inline void find_disorder(const std::vector<Claim>& claims, std::vector<Run>& runs) {
  const Claim* latest = &claims.front();
  for (const Claim& claim : claims) {
    if (jump(*latest, claim) < 0) runs[claim.run].is_out_of_order = true;
    if (claim.low >= latest->low + least_between(*latest, claim)) latest = &claim;
  }
  const Claim* earliest = &claims.back();
  for (auto claim = claims.rbegin(); claim != claims.rend(); ++claim) {
    if (jump(*claim, *earliest) < 0) runs[claim->run].is_out_of_order = true;
    if (claim->high <= earliest->high - least_between(*claim, *earliest)) earliest = &*claim;
  }
}

}  // namespace detail

// Gives each claim its run. If they all agree, there are no runs.
inline std::vector<Run> sort_into_runs(std::vector<Claim>& claims) {
  std::vector<std::size_t> before;
  before.reserve(claims.size());
  const std::vector<detail::Conflict> conflicts = detail::conflicts_in(claims, before);
  if (conflicts.empty()) return {};
  std::vector<bool> starts(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i)
    starts[i] = before[i] == detail::no_claim || !share_epoch(claims[before[i]].stamp, claims[i].stamp);
  for (const detail::Conflict& conflict : conflicts) {
    if (before[conflict.later] == conflict.earlier) starts[conflict.later] = true;
  }
  detail::cut_where_jumps_hide(claims, before, conflicts, starts);
  std::vector<Run> runs;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    claims[i].run = starts[i] ? runs.size() : claims[before[i]].run;
    if (starts[i]) runs.push_back({claims[i].clock(), claims[i].stamp});
    runs[claims[i].run].lasted_ms = ticks_between(runs[claims[i].run].first, claims[i].stamp);
  }
  detail::weigh(claims, conflicts, runs);
  detail::find_disorder(claims, runs);
  return runs;
}

}  // namespace larder::server::dating
