// Finds out from the `through` of a lane's receipts that a database lacks readings which had been receipted: it was
// restored from an older copy, or it is a second database that was away.
#pragma once

#include "../detail/bytes.hpp"
#include "flight.hpp"

namespace larder {
namespace detail {

// A `through` is too low only if it is below what was done when its batch was sent. That figure is kept for a mark: a
// batch every so often, which then stands for all batches after it. So a slow database's answer counts too.
class ThroughWatch {
 public:
  // Readings have gone again, and a probe has yet to show whether that was enough.
  bool is_checking() const { return is_checking_; }

  void on_sent(const Flight& flight, uint32_t done_through) {
    if (mark_id_ != 0 && flight.id - mark_id_ < batches_between_marks && flight.send.purpose != Purpose::probe) return;
    mark_id_ = flight.id;
    is_checking_ = is_checking_ && flight.send.purpose != Purpose::probe;
    mark_through_ = done_through;
  }

  bool may_lack(const Receipt& receipt, uint32_t done_through) const {
    return receipt.through < done_through && (count_ == 0 || receipt.through != from_);
  }

  // How many seqs after its `through` have to go again. At first that is all of them. A database that fails on a row
  // would be sent those for ever, so one that has not moved gets a single reading, and more as it moves on.
  uint32_t lack_in(const Receipt& receipt, uint32_t done_through) {
    const uint32_t through = receipt.through;
    // It has just receipted the seq after that, so to send it again would not help.
    const bool is_jammed = through >= receipt.range.first - 1 && through < receipt.range.last;
    const bool lacks =
        receipt.id != 0 && !is_before(receipt.id, mark_id_) && through < smaller(mark_through_, done_through);
    if (!lacks && !is_jammed) return 0;
    const bool has_stayed = is_jammed || (count_ != 0 && through == from_);
    count_ = has_stayed ? 1 : through < from_ || count_ - 1 >= all / 16 ? all : 16 * count_;
    from_ = through;
    if (!has_stayed) mark_through_ = through;
    is_checking_ = is_checking_ || !has_stayed;
    return is_jammed ? 0 : count_;
  }

 private:
  static constexpr uint32_t batches_between_marks = 16;
  static constexpr uint32_t all = 0x7FFFFFFF;

  uint32_t mark_id_ = 0;
  uint32_t mark_through_ = 0;
  uint32_t from_ = 0;  // these two are of the last lack
  uint32_t count_ = 0;
  bool is_checking_ = false;
};

}  // namespace detail
}  // namespace larder
