// Finds out from the `through` of a lane's receipts that a database lacks readings which had been receipted: it was
// restored from an older copy, or it is a second database that was away.
#pragma once

#include "../detail/bytes.hpp"
#include "flight.hpp"

namespace larder {
namespace detail {

// A `through` is too low only if it is below what was done when its batch was sent. A flight remembers that figure, but
// only until its first receipt. For those that come later, from slower databases, there is a mark: a batch every so
// often whose figure is kept, and which then stands for all batches sent after it.
class ThroughWatch {
 public:
  // The lane should ask for `through` when it has nothing else to send.
  bool wants_probe() const { return wants_probe_; }
  void ask() { wants_probe_ = true; }

  void on_connected() { is_trusted_ = true; }

  void on_sent(const Flight& flight) {
    wants_probe_ = false;
    if (mark_id_ != 0 && flight.id - mark_id_ < batches_between_marks && flight.send.purpose != Purpose::probe) return;
    mark_id_ = flight.id;
    mark_done_through_ = flight.done_through;
  }

  // The least `through` that a receipt should have, if its flight is no longer open.
  uint32_t expected_of(const Receipt& receipt) const {
    return receipt.id != 0 && !is_before(receipt.id, mark_id_) ? mark_done_through_ : 0;
  }

  // True the first time on a connection that a receipt contradicts itself: its `through` stops inside the range that it
  // receipts. Such a backend would be sent the same readings for ever.
  bool stops_trusting(const Receipt& receipt) {
    const bool stops =
        is_trusted_ && receipt.through >= receipt.range.first - 1 && receipt.through < receipt.range.last;
    is_trusted_ = is_trusted_ && !stops;
    return stops;
  }

  bool is_below(const Receipt& receipt, uint32_t seq) const { return is_trusted_ && receipt.through < seq; }

  void go_back(uint32_t seq) { mark_done_through_ = smaller(mark_done_through_, seq); }

  // Readings that were receipted ahead of a backlog have yet to be seen in `through`. `top` is the highest of them.
  void on_answer(const Receipt& receipt, uint32_t top) {
    wants_probe_ = !receipt.range.is_empty() && is_below(receipt, top);
  }

 private:
  static constexpr uint32_t batches_between_marks = 16;

  uint32_t mark_id_ = 0;
  uint32_t mark_done_through_ = 0;
  bool wants_probe_ = false;
  bool is_trusted_ = true;
};

}  // namespace detail
}  // namespace larder
