// Two ways to cut a journal's power: at every operation in turn, and at random. Each returns the cuts that it made.
#pragma once

#include "trial.hpp"

namespace larder::test {

// Cells that keep their value, that do not, that cannot be read, and that can hide or restore a whole write.
inline std::array<testing::FlashFaults, 4> ways_to_tear() {
  std::array<testing::FlashFaults, 4> ways;
  ways[1].unstable_cells = true;
  ways[2].torn_reads_fail = true;
  ways[3].unstable_cells = ways[3].vanishing_writes = true;
  return ways;
}

// Cuts each operation of the recovery from the cut that `trial` has just had, and then lets one recovery finish.
inline uint64_t cut_every_recovery(Trial& trial) {
  const Trial crashed = trial;
  for (uint64_t operations = 0;; ++operations) {
    trial = crashed;
    trial.flash().reseed(trial.dice().next() + operations);
    trial.flash().restore_power();
    trial.flash().cut_power_after(operations);
    trial.boot();
    trial.send();
    trial.append(16);
    const bool was_cut = !trial.flash().has_power();
    trial.reboot();
    trial.audit();
    trial.prove_alive();
    if (!was_cut) return operations;
  }
}

// Cuts each operation of `action`, or one in `stride`, and leaves `trial` as if none had been cut.
template <class Action>
uint64_t cut_throughout(Trial& trial, uint32_t stride, Action action) {
  const Trial before = trial;
  for (uint64_t cuts = 0, operations = trial.flash().counters().operations() % stride;; operations += stride) {
    trial = before;
    trial.flash().reseed(trial.flash().counters().operations() * 1000 + operations + trial.seed());
    trial.flash().cut_power_after(operations);
    action();
    if (trial.flash().has_power()) {
      trial.flash().restore_power();
      return cuts;
    }
    cuts += 1 + cut_every_recovery(trial);
  }
}

// From a blank chip until every sector has been opened twice.
inline uint64_t cut_everywhere(const Part& part, uint64_t seed, const testing::FlashFaults& faults,
                               uint32_t stride = 1) {
  Trial trial(part, seed);
  trial.flash().faults() = faults;
  uint64_t cuts = cut_throughout(trial, 1, [&] { trial.boot(); });
  while (trial.journal().usage().erases < 3) cuts += cut_throughout(trial, stride, [&] { trial.step(); });
  trial.audit();
  return cuts;
}

// One chip's life, with cuts close together as often as far apart.
inline uint64_t cut_at_random(const Part& part, uint64_t seed, uint64_t cuts) {
  Trial trial(part, seed);
  trial.flash().faults() = ways_to_tear()[seed / small_parts.size() % 4];
  if (seed / small_parts.size() / 4 % 3 == 2) trial.pack();
  for (uint64_t cut = 0; cut < cuts; ++cut) {
    trial.flash().cut_power_after(trial.dice().below(trial.dice().chance(0.5) ? 4 : 48));
    trial.boot();
    if (trial.flash().has_power()) trial.audit();
    while (trial.flash().has_power()) trial.step();
    trial.flash().restore_power();
  }
  trial.boot();
  trial.audit();
  trial.prove_alive();
  return cuts;
}

}  // namespace larder::test
