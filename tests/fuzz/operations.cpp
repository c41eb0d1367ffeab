// Any sequence of operations and power cuts keeps the promises of the model.
#include "fuzz.hpp"
#include "journal/cuts.hpp"

// The first byte picks the flash, the second how it tears. In each of the rest, five bits pick a step, and three the
// operation in it at which power is cut, if any.
void larder::test::fuzz(std::string_view input) {
  if (input.size() < 2) return;
  const auto byte = [&](size_t at) { return uint32_t{static_cast<uint8_t>(input[at])}; };
  Trial trial(small_parts[byte(0) % small_parts.size()], byte(0) << 8 | byte(1));
  trial.flash().faults() = ways_to_tear()[byte(1) % 4];
  trial.boot();
  for (size_t at = 2; at < std::min<size_t>(input.size(), 200); ++at) {
    const uint32_t cut = byte(at) / Trial::step_kinds;
    if (cut != 0) trial.flash().cut_power_after(cut - 1);
    trial.step(byte(at) % Trial::step_kinds);
    if (trial.flash().has_power()) continue;
    trial.reboot();
    trial.audit();
  }
  trial.reboot();
  trial.audit();
  trial.prove_alive();
}
