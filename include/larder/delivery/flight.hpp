// The words in which delivery and its caller speak: what may be sent, what to send, and what came back.
#pragma once

#include "../dedup/range.hpp"
#include "../pacing/traffic.hpp"

namespace larder {
namespace detail {

class LaneProgress;

enum class Purpose : uint8_t {
  readings,
  probe,    // an empty batch: asks whether anyone is listening, and how far the database goes
  declare,  // the oldest reading, as an `undeliverable` loss
  part,     // of one reading. Only the caller chooses this, in place of `readings`
};

// What the pacer allows just now.
struct Allowance {
  bool live;
  bool backlog;
  bool urgent;       // live, on an urgent lane
  uint8_t readings;  // in a batch
  uint8_t window;    // backlog batches in flight
};

// A batch to send. The caller may cut the end off its range.
struct Send {
  LaneProgress* lane;  // null if there is nothing to send
  SeqRange range;
  Traffic traffic;
  Purpose purpose;
};

// A batch that awaits its receipt.
struct Flight {
  Send send;
  uint32_t id;  // names this one transmission; never 0
  // The rest is the caller's.
  uint32_t name;  // by which its answer is known
  uint32_t lost;  // the seqs that it declares so
  uint32_t sent_ms;
  Departure departure;
};

constexpr uint32_t no_through = 0xFFFFFFFF;

struct Receipt {
  SeqRange range;
  uint32_t id;       // 0 if its token is not one of this run's
  uint32_t through;  // or no_through
};

}  // namespace detail
}  // namespace larder
