// Which of a lane's seqs have been sent, which need no more sending, and which may leave the journal.
#pragma once

#include "../dedup/seq_set.hpp"

namespace larder {
namespace detail {

// Both sets forget when they run out of room. That costs a resend, and never a reading.
class SeqLedger {
 public:
  static constexpr size_t max_runs = 4;

  // All that a later run can use.
  struct Record {
    uint32_t released;
    SeqSet<uint32_t, max_runs> done;  // holds seq 0, once the lane has started
  };

  const Record& record() const { return record_; }
  void go_on_from(const Record& record) { record_ = record; }

  // Every seq up to this one has had a receipt, and its space on flash may be reused. It never goes back.
  uint32_t released() const { return record_.released; }

  // No seq up to this one has to be sent. It goes back when readings have to go again.
  uint32_t done_through() const { return record_.done[0].last; }

  // The highest seq that has had a receipt.
  uint32_t top() const { return larger(record_.released, record_.done.top()); }

  bool is_done(SeqRange range) const { return record_.done.contains(range); }
  bool is_full() const { return record_.done.size() == max_runs; }
  bool has_gaps() const { return top() != done_through(); }

  // How many seqs after `seq` are done.
  uint32_t count_done_after(uint32_t seq) const {
    uint32_t count = 0;
    for (size_t i = record_.done.find(seq + 1); i < record_.done.size(); ++i)
      count += record_.done[i].last + 1 - larger(record_.done[i].first, seq + 1);
    return count;
  }

  // The first run of seqs after `seq` that are not done, up to `last` at most. It may be empty.
  SeqRange gap_after(uint32_t seq, uint32_t last) const {
    size_t i = record_.done.find(seq + 1);
    if (i < record_.done.size() && record_.done[i].first <= seq + 1) seq = record_.done[i++].last;
    if (i < record_.done.size()) last = smaller(last, record_.done[i].first - 1);
    return SeqRange{seq + 1, larger(seq, last)};
  }

  // From now on, any receipt for `range` counts.
  void on_sent(SeqRange range) { sent_.add_or_forget(range); }

  void on_receipt(SeqRange range) {
    if (!sent_.contains(range)) return;
    record_.done.add_or_forget(range);
    sent_.add_or_forget(SeqRange{0, done_through()});
  }

  // Moves released() up over all that is done, and returns it.
  uint32_t release() { return record_.released = gap_after(record_.released, record_.released).last; }

  // A database lacks so many seqs after `seq`.
  void send_again(uint32_t seq, uint32_t count) {
    const SeqSet<uint32_t, max_runs> before = record_.done;
    record_.done.remove_above(seq);
    for (size_t i = 0; i < before.size() && seq + count > seq; ++i)
      record_.done.add_or_forget(SeqRange{larger(before[i].first, seq + count + 1), before[i].last});
  }

 private:
  Record record_ = Record();
  SeqSet<uint32_t, max_runs> sent_;
};

}  // namespace detail
}  // namespace larder
