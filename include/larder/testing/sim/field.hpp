// Draws what goes wrong in one run of a fuzz test. Each fault is in half of the runs, so that none hides another.
#pragma once

#include "scenario.hpp"

namespace larder::sim {

// `scenario` has its duration, and the tick that the board really has.
inline void draw_faults(Scenario& scenario, uint64_t seed) {
  testing::Dice dice(~seed);
  const int64_t run_ms = scenario.duration_ms;
  const auto pick = [&dice](std::initializer_list<int64_t> choices) {
    return choices.begin()[dice.below(static_cast<uint32_t>(choices.size()))];
  };
  const auto maybe = [&](std::initializer_list<int64_t> max_ms) {
    return dice.chance(0.5) ? SpellOptions() : SpellOptions{run_ms / pick({2, 8, 40}), 0, pick(max_ms)};
  };
  const auto maybe_wrong = [&](int64_t unit_ms) {
    return dice.chance(0.75) ? WrongClock()
                             : WrongClock{{run_ms / 4, 1000, run_ms / 8}, unit_ms * pick({-60, -1, 1, 700'000})};
  };

  scenario.device.power_cuts = maybe({2000, 600'000});
  scenario.device.flash_cuts = maybe({2000, 600'000});
  scenario.device.brown_outs = maybe({20'000});
  scenario.device.updates = maybe({30'000});

  ClockPlan& clock = scenario.clock;
  clock.wander_ppm = clock.declared.stability_ppm * static_cast<uint32_t>(pick({0, 1, 9})) / 10;
  const uint32_t reach_ppm =
      clock.declared.tolerance_ppm * 9 / 10 - std::min(clock.wander_ppm / 2, clock.declared.tolerance_ppm / 2);
  clock.drift_ppm = static_cast<int32_t>(dice.below(2 * reach_ppm)) - static_cast<int32_t>(reach_ppm);
  if (dice.chance(0.25)) clock.first_tick_ms = 0 - dice.below(600'000);  // so that it wraps
  clock.own_source_wrong = maybe_wrong(150'000);

  LinkPlan& link = scenario.link;
  link.round_trip_ms = static_cast<uint32_t>(pick({20, 200, 1500}));
  link.jitter_ms = static_cast<uint32_t>(pick({0, 100}));
  link.uplink_bits_per_s = pick({0, 9600, 256'000});
  link.stalls = maybe({10'000, 120'000});
  link.outages = maybe({120'000, run_ms / 8});
  link.resets = maybe({0});
  link.noise = {maybe({600'000}), 0.1};
  if (dice.chance(0.5)) scenario.outages = {{run_ms / 10, run_ms / pick({4, 2}) + run_ms * 2 / 5}};

  scenario.broker.persistent = dice.chance(0.5);
  scenario.broker_restarts = maybe({5000, 600'000});
  ReceiverPlan& receiver = scenario.receivers.at(0);
  receiver.absences = maybe({30'000, run_ms / 8});
  receiver.wrong_clock = maybe_wrong(60'000);
  if (dice.chance(0.25)) receiver.restores = {run_ms / 4, 0, run_ms / 2};
}

}  // namespace larder::sim
