// Finds the explanations with the fewest faults. An explanation calls some runs wrong, and has the tick stop wherever
// the claims that are left jump forward. Nothing explains a jump back between those.
#pragma once

#include "runs.hpp"

namespace larder::server::dating {

// Two claims that an explanation believes, with none between them that it does. Either may be no_claim.
struct Step {
  std::size_t from;
  std::size_t to;
  bool has_stop;
  bool is_likeliest;  // it is of the explanation that gives the best guess
};

struct Explanations {
  std::vector<Step> steps;  // of all of them
  std::int64_t cost = 0;
};

// Costs add up. Two faults that touch cost a little more than two apart. Otherwise a tick that stops at every wake
// would be explained as well by a source that is wrong at every wake.
inline constexpr std::int64_t fault_cost = 16;
inline constexpr std::int64_t touch_cost = 1;
inline constexpr std::int64_t jump_back_cost = 1'000'000;

// A run that has won is given up only to mend the order of times, and then the device's before the receiver's. A source
// that comes right again jumps the other way, so two jumps one way are two faults.
inline std::optional<std::int64_t> cost_if_wrong(const Run& run) {
  if (run.may_be_wrong()) return run.jump_in_ms * run.jump_out_ms > 0 ? 2 * fault_cost + touch_cost : fault_cost;
  return run.is_out_of_order ? std::optional(fault_cost * (run.clock == 1 ? 30 : 1000)) : std::nullopt;
}

namespace detail {

// Goes through the claims once, and keeps the cheapest way to each state.
class Search {
 public:
  Search(const std::vector<Claim>& claims, const std::vector<Run>& runs) : claims_(claims), runs_(runs) {}

  Explanations run() && {
    states_.reserve(2 * claims_.size());
    moves_.reserve(2 * claims_.size());
    states_.push_back({});
    live_ = {0};
    for (std::size_t i = 0, runs_begun = 0; i < claims_.size(); ++i) {
      const bool starts_run = claims_[i].run == runs_begun;
      runs_begun += starts_run ? 1 : 0;
      layer_ = states_.size();
      for (const std::size_t state : live_) advance(state, i, starts_run);
      keep_cheapest();
    }
    return trace_back();
  }

 private:
  // Far more than any likely set of faults needs. It bounds the work.
  static constexpr std::size_t most_states = 12;

  struct State {
    std::size_t last = no_claim;  // the last claim that is believed
    unsigned wrong = 0;           // a bit for each source whose present run is not
    std::int64_t cost = 0;
    std::int64_t oddness = 0;  // chooses the likeliest among those of one cost
    std::size_t likeliest_move = no_claim;
  };

  struct Move {
    std::size_t from;
    std::size_t to;
    std::int64_t cost;  // in all, on arrival
    bool has_stop;
  };

  // A device's source is likelier to be wrong than a tick is to stop, and so is one word that is followed by many.
  [[nodiscard]] std::int64_t oddness_if_wrong(std::size_t i) const {
    const Run& run = runs_[claims_[i].run];
    const bool is_slip = run.lasted_ms == 0 && run.jump_in_ms == 0 && run.against_itself_ms.value_or(0) > 0;
    return (run.clock == 1 && run.against_other_ms) || is_slip ? 1 : run.jump_in_ms != 0 ? 4 : 3;
  }

  void advance(std::size_t from, std::size_t i, bool starts_run) {
    const State state = states_[from];
    const Run& run = runs_[claims_[i].run];
    const unsigned bit = 1U << run.clock;
    const bool was_wrong = (state.wrong & bit) != 0;
    if (starts_run || !was_wrong) {
      const double jump_ms = state.last == no_claim ? 0 : jump(claims_[state.last], claims_[i]);
      const std::int64_t stop_cost = fault_cost + (state.last + 1 == i ? 0 : touch_cost);
      const std::int64_t cost = jump_ms < 0 ? jump_back_cost : jump_ms > 0 ? stop_cost : 0;
      reach(from, {i, state.wrong & ~bit, state.cost + cost, state.oddness + (jump_ms > 0 ? 2 : 0)}, jump_ms > 0);
    }
    if (const auto own_cost = starts_run ? cost_if_wrong(run) : std::nullopt) {
      const std::int64_t cost = *own_cost + (was_wrong && run.jump_in_ms != 0 ? touch_cost : 0);
      reach(from, {state.last, state.wrong | bit, state.cost + cost, state.oddness + oddness_if_wrong(i)}, false);
    } else if (was_wrong && !starts_run) {
      reach(from, state, false);
    }
  }

  void reach(std::size_t from, State next, bool has_stop) {
    std::size_t to = layer_;
    while (to < states_.size() && (states_[to].last != next.last || states_[to].wrong != next.wrong)) ++to;
    next.likeliest_move = moves_.size();
    if (to == states_.size()) states_.push_back(next);
    if (is_cheaper(next, states_[to])) states_[to] = next;
    if (next.cost == states_[to].cost) moves_.push_back({from, to, next.cost, has_stop});
  }

  static bool is_cheaper(const State& a, const State& b) {
    return std::tie(a.cost, a.oddness) < std::tie(b.cost, b.oddness);
  }

  void keep_cheapest() {
    live_.clear();
    for (std::size_t state = layer_; state < states_.size(); ++state) live_.push_back(state);
    std::sort(live_.begin(), live_.end(), [this](std::size_t a, std::size_t b) {
      return is_cheaper(states_[a], states_[b]) || (!is_cheaper(states_[b], states_[a]) && a < b);
    });
    live_.resize(std::min(live_.size(), most_states));
  }

  [[nodiscard]] Explanations trace_back() const {
    Explanations found{{}, states_[live_.front()].cost};
    std::vector<bool> is_on_the_way(states_.size());
    for (const std::size_t state : live_) {
      is_on_the_way[state] = states_[state].cost == found.cost;
      if (is_on_the_way[state]) found.steps.push_back({states_[state].last, no_claim, false, state == live_.front()});
    }
    std::size_t likeliest = states_[live_.front()].likeliest_move;
    for (std::size_t index = moves_.size(); index-- > 0;) {
      const Move& move = moves_[index];
      if (!is_on_the_way[move.to] || move.cost != states_[move.to].cost) continue;
      is_on_the_way[move.from] = true;
      const State& from = states_[move.from];
      if (from.last != states_[move.to].last)
        found.steps.push_back({from.last, states_[move.to].last, move.has_stop, index == likeliest});
      if (index == likeliest) likeliest = from.likeliest_move;
    }
    return found;
  }

  const std::vector<Claim>& claims_;
  const std::vector<Run>& runs_;
  std::vector<State> states_;
  std::vector<Move> moves_;
  std::vector<std::size_t> live_;  // the states after the last claim, the cheapest first
  std::size_t layer_ = 0;          // the first state after the present claim
};

}  // namespace detail

// `runs` is not empty.
inline Explanations explain(const std::vector<Claim>& claims, const std::vector<Run>& runs) {
  return detail::Search(claims, runs).run();
}

}  // namespace larder::server::dating
