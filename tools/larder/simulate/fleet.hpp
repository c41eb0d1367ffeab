// Runs a scenario: the faults for as long as it says, then a healed world until all has drained or nothing moves.
#pragma once

#include <cstdio>

#include <larder/testing/sim/result.hpp>
#include <larder/testing/sim/scenario.hpp>

namespace larder::sim {

enum class Design { larder, no_queue, puback_queue };

// The same arguments give the same result, and every design meets the same link, broker and power faults.
// `trace` gets a line for each thing that a device does and each message that the receiver gets.
// Throws cli::Failure if the scenario's lanes do not fit its flash.
Result simulate(const Scenario& scenario, Design design, uint64_t seed, std::FILE* trace = nullptr);

}  // namespace larder::sim
