// Which of a lane's seqs have been sent, which need no more sending, and which may leave the journal.
#pragma once

#include "../dedup/seq_set.hpp"

namespace larder {
namespace detail {

// Both sets forget when they run out of room. That costs a resend, and never a reading.
class SeqLedger {
 public:
  static constexpr size_t max_runs = 4;

  // Every seq up to this one has had a receipt, and its space on flash may be reused. It never goes back.
  uint32_t released() const { return released_; }

  // No seq up to this one has to be sent. It goes back when readings have to go again.
  uint32_t done_through() const { return done_[0].last; }

  // The highest seq that has had a receipt.
  uint32_t top() const { return larger(released_, done_.top()); }

  bool is_done(SeqRange range) const { return done_.contains(range); }
  bool is_full() const { return done_.size() == max_runs; }
  bool has_gaps() const { return top() != done_through(); }

  // The runs that are done, for an index below max_runs. The first starts at 0, and any that is not used is 0 alone.
  SeqRange run(size_t index) const { return done_[index]; }

  // How many seqs after `seq` are done.
  uint32_t count_done_after(uint32_t seq) const {
    uint32_t count = 0;
    for (size_t i = done_.find(seq + 1); i < done_.size(); ++i)
      count += done_[i].last + 1 - larger(done_[i].first, seq + 1);
    return count;
  }

  // The first run of seqs after `seq` that are not done, up to `last` at most. It may be empty.
  SeqRange gap_after(uint32_t seq, uint32_t last) const {
    size_t i = done_.find(seq + 1);
    if (i < done_.size() && done_[i].first <= seq + 1) seq = done_[i++].last;
    if (i < done_.size()) last = smaller(last, done_[i].first - 1);
    return SeqRange{seq + 1, larger(seq, last)};
  }

  // From now on, any receipt for `range` counts.
  void on_sent(SeqRange range) { sent_.add_or_forget(range); }

  void on_receipt(SeqRange range) {
    if (!sent_.contains(range)) return;
    done_.add_or_forget(range);
    sent_.add_or_forget(SeqRange{0, done_through()});
  }

  // Moves released() up over all that is done, and returns it.
  uint32_t release() { return released_ = gap_after(released_, released_).last; }

  // A database lacks so many seqs after `seq`.
  void send_again(uint32_t seq, uint32_t count) {
    const SeqSet<uint32_t, max_runs> before = done_;
    done_.remove_above(seq);
    for (size_t i = 0; i < before.size() && seq + count > seq; ++i)
      done_.add_or_forget(SeqRange{larger(before[i].first, seq + count + 1), before[i].last});
  }

 private:
  uint32_t released_ = 0;
  SeqSet<uint32_t, max_runs> done_;  // holds seq 0, once the lane has started
  SeqSet<uint32_t, max_runs> sent_;
};

}  // namespace detail
}  // namespace larder
