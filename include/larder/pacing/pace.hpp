// The figures behind the pacer and the reconnect backoff, and the two sets that come ready.
#pragma once

#include <stdint.h>

namespace larder {

struct Pace {
  uint8_t start_batch;        // readings in a batch at first
  uint8_t max_batch;          // and at most
  uint8_t batch_step;         // added by each receipt, once three have come in a row
  uint8_t fallback_batch;     // after three time-outs in a row; further ones halve it, and each receipt doubles it
  uint32_t start_gap_min_ms;  // between batches, until three receipts have come in a row
  uint32_t start_gap_max_ms;
  uint32_t steady_gap_ms;     // between batches after that
  uint32_t fallback_gap_ms;   // after a time-out, give or take a quarter
  uint32_t first_timeout_ms;  // until a round trip has been measured
  uint32_t min_timeout_ms;
  uint32_t max_timeout_ms;    // in silence. Answers that take longer raise it
  uint32_t min_reconnect_ms;  // doubles with each failure, give or take a quarter
  uint32_t max_reconnect_ms;
  uint8_t max_window;  // backlog batches in flight, from 1 to 5
};

// For a fleet that shares a weak uplink.
constexpr Pace field_pace() { return Pace{10, 30, 5, 5, 3000, 8000, 2000, 15000, 10000, 5000, 120000, 5000, 60000, 1}; }

// For good links and short radio time.
constexpr Pace eager_pace() { return Pace{10, 30, 5, 5, 0, 0, 0, 500, 2000, 1000, 16000, 1000, 8000, 5}; }

}  // namespace larder
