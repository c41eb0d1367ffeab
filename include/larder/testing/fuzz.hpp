// A fuzz test of your own firmware: a seeded run of power cuts, outages, stalls, updates and wrong clocks, against the
// real receiver, in virtual time. It fails if the promise is broken for any reading that an append accepted.
#pragma once

#include <iostream>

#include "rig.hpp"
#include "sim/field.hpp"
#include "sim/fleet.hpp"

namespace larder::testing {

struct Verdict {
  explicit operator bool() const { return report.empty(); }
  friend std::ostream& operator<<(std::ostream& out, const Verdict& verdict) { return out << verdict.report; }

  std::string report;  // the broken promise, the seed and a short trace; empty for a pass
  sim::Counts counts;
};

class Fuzz {
 public:
  Fuzz(std::function<void(Rig&)> setup, std::function<void(Rig&)> loop) : sketch_{std::move(setup), std::move(loop)} {}

  // Set any of these before a run.
  FlashGeometry flash = {1024, 8, 4, 0xFF};  // far smaller than a real region, so that an outage fills it
  TickQuality tick = rc_tick();              // what the board really has, whatever the firmware claims
  int64_t duration_ms = 12 * hour_ms;        // of the faults
  std::string prefix = "larder";
  std::function<void(sim::Scenario&)> adjust;                   // changes the faults that a seed has drawn
  std::function<void(Rig&, const server::MemoryStore&)> check;  // at the end, for Rig::expect() on the database

  // An exception of the firmware's own passes through.
  [[nodiscard]] Verdict run(uint64_t seed) const {
    const sim::Scenario scenario = scenario_of(seed);
    Trace trace;
    sim::Fleet<Rig> fleet(
        scenario, seed,
        [&trace](int64_t unix_ms, const std::string& line) {
          trace.emplace_back(unix_ms - Timeline().unix_ms(), line.substr(0, longest_line));
        },
        sketch_);
    fleet.run();
    fleet.audit();
    if (check) check(fleet.devices().front(), fleet.store());
    const sim::Result& result = fleet.world().result;
    return {result.breaches.count == 0 ? "" : report(seed, result.breaches, trace), result.counts};
  }

  // For LLVMFuzzerTestOneInput. The bytes make the seed. A failure prints its report and aborts.
  [[nodiscard]] int run_input(const uint8_t* data, size_t size) const {
    const Verdict verdict = run(larder::detail::crc32(0, data, size));
    if (verdict) return 0;
    std::cerr << verdict;
    std::abort();
  }

  // The whole of a program that takes [FIRST_SEED [RUNS]]. Returns its exit status.
  int main(int argc, const char* const* argv) const {
    std::array<int64_t, 2> numbers = {1, 20};
    for (int i = 1; i < argc; ++i) {
      const std::string_view word = argv[i];
      if (i > 2 || word.find_first_not_of("0123456789") != std::string_view::npos ||
          !sim::to_number(word, numbers.at(static_cast<size_t>(i - 1)))) {
        std::cerr << "usage: " << argv[0] << " [FIRST_SEED [RUNS]]\n";
        return 2;
      }
    }
    for (int64_t i = 0; i < numbers[1]; ++i) {
      const uint64_t seed = static_cast<uint64_t>(numbers[0]) + static_cast<uint64_t>(i);
      const Verdict verdict = run(seed);
      std::cout << verdict;
      if (!verdict) return 1;
      std::cout << "seed " << seed << ": ok, with " << verdict.counts.stored << " readings stored" << std::endl;
    }
    return 0;
  }

 private:
  using Trace = std::vector<std::pair<int64_t, std::string>>;

  static constexpr int64_t hour_ms = 3'600'000;
  static constexpr size_t longest_line = 150;
  static constexpr ptrdiff_t lines_shown = 8;  // of each moment

  [[nodiscard]] sim::Scenario scenario_of(uint64_t seed) const {
    sim::Scenario scenario;
    scenario.duration_ms = duration_ms;
    scenario.patience_ms = 26 * hour_ms;  // some firmware connects once a day
    scenario.device.flash = flash;
    scenario.clock.declared = tick;
    scenario.receivers.at(0).options.prefix = prefix;
    sim::draw_faults(scenario, seed);
    if (adjust) adjust(scenario);
    return scenario;
  }

  // The trace shows when the reading was taken, and what led up to the finding.
  static std::string report(uint64_t seed, const sim::Breaches& breaches, const Trace& trace) {
    const auto index_after = [&trace](int64_t ms) {
      return std::partition_point(trace.begin(), trace.end(), [ms](const auto& line) { return line.first <= ms; }) -
             trace.begin();
    };
    const ptrdiff_t end = index_after(breaches.origin.at_ms);
    const ptrdiff_t taken =
        breaches.origin.taken_ms < 0 ? end : index_after(breaches.origin.taken_ms) + lines_shown / 2;
    std::string text = sim::words("FAILED with seed {}\nThe promise: {}\nWhat happened: {}\n", seed,
                                  describe(breaches.origin.promise), breaches.first.front());
    for (ptrdiff_t i = std::max<ptrdiff_t>(std::min(taken, end) - lines_shown, 0); i < end; ++i) {
      if (i == taken && i < end - lines_shown) {
        text += "  ...\n";
        i = end - lines_shown;
      }
      const auto& [ms, line] = trace[static_cast<size_t>(i)];
      text += sim::words("  {} s: {}\n", ms / 1000, line);
    }
    return text;
  }

  Sketch sketch_;
};

}  // namespace larder::testing
