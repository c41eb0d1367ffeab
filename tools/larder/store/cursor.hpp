// A cursor is a reading's place in the order of commits. A reading gets one when it is stored, and a new one when it is
// corrected. No reading gets a lower cursor than one that a reader has seen, so the reader misses nothing by asking
// only for higher ones. The view `readings_by_cursor` has them.
#pragma once

#include <chrono>
#include <cstdint>

namespace larder::cli {

using Cursor = std::int64_t;

// New cursors start above this, which follows the clock. A plain count would go back when a backup is restored, and a
// consumer would then skip the readings that were given the same cursors again.
//
// It rises faster than a receiver stores, yet slowly enough for SQLite to keep a cursor in six bytes until 2034, and
// for JSON's numbers to hold one exactly for centuries.
inline Cursor cursor_floor() {
  constexpr std::int64_t start_of_2026_ms = 1'767'225'600'000;
  constexpr std::int64_t cursors_per_ms = 500;
  const auto now_ms = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  return (now_ms - start_of_2026_ms) * cursors_per_ms;
}

}  // namespace larder::cli
