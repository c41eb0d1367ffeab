// Puts one batch together in a buffer: takes records and losses while they fit, and has the encoder write them.
#pragma once

#include <string.h>

#include "checksum.hpp"
#include "encoder.hpp"

namespace larder {
namespace detail {

class BatchWriter {
 public:
  // What a batch of one record needs besides that record's stored bytes and its values.
  static constexpr size_t overhead = 20 + max_record_overhead + max_closing_size;

  // The batch starts out empty, just before the seq `first`.
  BatchWriter(const Encoder& encoder, const ByteSink& sink, uint64_t stream, uint64_t token, uint32_t first,
              uint32_t head, KnownShapes& shapes)
      : encoder_(encoder), sink_(sink) {
    state_.shapes = &shapes;
    summary_.stream = stream;
    summary_.token = token;
    summary_.range = SeqRange{first, first - 1};
    summary_.head = head;
    limit_to(sink.room(), sink.room());
  }

  // No record but the first is added if the closed batch would then be larger than `size`. Nor is the first, if it
  // would be larger than `most` without its checksum.
  [[gnu::noinline]] void limit_to(size_t size, size_t most) {
    most_ = smaller(most, sink_.size() + sink_.room());
    limit_ = smaller(size, most_);
  }

  // Where a reading has no other way, or a checksum of its own, the batch's may be left out to make it fit.
  void let_go_bare() { spare_for_bare_ = encoder_.checksum_size; }

  // These three come before the first record, and open() last.
  void name_children_by(const char* child_key) { summary_.child_key = child_key; }
  ClockReport& clock() { return summary_.clock; }

  void open() {
    state_.ticks = compact::Timeline(summary_.clock.sent);
    encoder_.ops.open(encoder_, sink_, summary_);
  }

  const ByteSink& sink() const { return sink_; }
  SeqRange range() const { return summary_.range; }
  uint32_t records() const { return state_.records; }
  uint32_t lost() const { return lost_; }

  // The part of the buffer that is still free. The next reading is read into it.
  char* spare() const { return sink_.data() + sink_.size(); }
  size_t spare_size() const { return sink_.room() - smaller(sink_.room(), state_.previous_size); }

  // Adds the next seq as a record, with those of the `bracket`'s points that the batch lacks. `reading` is the
  // record's, and its bytes are in spare(). False if it does not fit. It can then be tried again.
  bool add_record(Record& record, Reading& reading, const Bracket* bracket = nullptr) {
    // The stored bytes move to the far end of the buffer, and the encoder gets a sink that ends before them. So nothing
    // that it writes, or writes and takes back, can change the reading.
    const size_t start = sink_.size();
    const size_t end = start + spare_size() - reading.size;
    reading.data = memmove(sink_.data() + end, reading.data, reading.size);
    ++summary_.range.last;
    const BatchState before = state_;
    choose_points(record, state_.must_be_small ? nullptr : bracket);
    const size_t bare_most = summary_.clock.sent == 0 ? most_ + spare_for_bare_ : most_;
    if (!encode(record, start, end) || !fits(before.must_be_small ? bare_most : limit_)) {
      state_ = before;
      sink_.rewind(start);
      --summary_.range.last;
      return false;
    }
    state_.must_be_small = false;
    if (bracket != nullptr) {
      told_[0] = bracket->before.stamp;
      told_[1] = bracket->after.stamp;
    }
    keep_as_previous(reading);
    return true;
  }

  // Nothing that goes beside a reading may make it too large to send. For a first record that does not fit, this gives
  // up the next of those, the least needed first. False if none is left.
  bool leave_out_more(Record& record) {
    if (summary_.clock.point_count != 0) {
      --summary_.clock.point_count;
    } else if (!state_.must_be_small) {
      state_.must_be_small = true;
    } else if (summary_.clock.sent != 0) {
      summary_.clock.sent = 0;
      limit_ = 0;  // no other record may follow, since its stamp would mean nothing
      // Without its stamp, the receiver can never put the time right.
      if (record.has_stamp) record.time.quality = smaller(record.time.quality, TimeQuality::estimated);
      record.has_stamp = false;
    } else if (summary_.child_key != nullptr) {
      summary_.child_key = nullptr;
    } else {
      return false;
    }
    return true;
  }

  // Adds the seqs from the next one up to `last` as lost. False if that does not fit.
  bool add_loss(uint32_t last, const char* why) {
    const uint32_t first = summary_.range.last + 1;
    size_t& count = summary_.loss_count;
    Loss* loss = summary_.losses + (count == 0 ? 0 : count - 1);
    if (loss->why != why || loss->range.last + 1 != first) {
      if (count == max_batch_losses) return false;
      if (!summary_.range.is_empty() && !fits(limit_ - smaller(limit_, max_closing_size_per_loss))) return false;
      loss = &summary_.losses[count++];
      loss->range.first = first;
      loss->why = why;
    }
    loss->range.last = summary_.range.last = last;
    lost_ += last + 1 - first;
    return true;
  }

  // After the last record. Returns false, and changes nothing, if there is no room.
  bool add_refusal(const Refusal& refusal) {
    summary_.refusal = refusal;
    if (records() == 0) make_small();
    // A probe is so small that only a stated limit counts.
    if (!fits(range().is_empty() ? most_ : limit_)) summary_.refusal.count = 0;
    return summary_.refusal.count != 0;
  }

  void close(uint32_t names) {
    if (records() == 0) make_small();
    encoder_.ops.close(encoder_, sink_, summary_, state_);
    if (encoder_.checksum_size != 0 && sink_.size() + encoder_.checksum_size <= most_) add_checksum(sink_, names);
  }

 private:
  // With a clock's report, a refusal, a child_key and two losses.
  static constexpr size_t longest_closing_size = 720;

  bool encode(const Record& record, size_t start, size_t end) {
    ByteSink guarded(sink_.data(), end);
    guarded.rewind(start);
    encoder_.ops.add(encoder_, guarded, record, state_);
    ++state_.records;
    sink_.rewind(guarded.size());
    return guarded.fits();
  }

  void choose_points(Record& record, const Bracket* bracket) const {
    const SyncPoint** next = record.points;
    next[0] = next[1] = nullptr;
    for (size_t side = 0; bracket != nullptr && side < 2; ++side) {
      const SyncPoint& point = side == 0 ? bracket->before : bracket->after;
      bool is_told = point.stamp == 0 || point.stamp == told_[0] || point.stamp == told_[1];
      for (size_t i = 0; i < summary_.clock.point_count; ++i) is_told |= summary_.clock.points[i]->stamp == point.stamp;
      if (!is_told) *next++ = &point;
    }
  }

  // For a batch without records, which has to pass where no reading does.
  void make_small() {
    while (summary_.clock.point_count != 0 && !fits(limit_)) --summary_.clock.point_count;
    if (!fits(limit_)) summary_.clock.sent = 0;
  }

  // At the very end of the buffer.
  void keep_as_previous(const Reading& reading) {
    state_.previous = nullptr;
    state_.previous_size = 0;
    if (encoder_.density <= 1 || !is_json_kind(reading.kind)) return;
    state_.previous = memmove(spare() + sink_.room() - reading.size, reading.data, reading.size);
    state_.previous_size = reading.size;
  }

  // Whether the batch would have `size` bytes at most, if it were closed now and had its checksum. This closes it and
  // takes that back, without a write over the readings at the buffer's end.
  [[gnu::noinline]] bool fits(size_t size) const {
    if (sink_.size() + longest_closing_size <= size) return true;
    ByteSink counter(sink_.data(), sink_.size());
    counter.rewind(sink_.size());
    encoder_.ops.close(encoder_, counter, summary_, state_);
    return counter.size() + encoder_.checksum_size <= size;
  }

  const Encoder& encoder_;
  ByteSink sink_;
  size_t limit_ = 0;
  size_t most_ = 0;
  size_t spare_for_bare_ = 0;
  uint32_t lost_ = 0;
  Stamp told_[2] = {};  // the points around the last record
  BatchSummary summary_ = BatchSummary();
  BatchState state_ = BatchState();
};

}  // namespace detail
}  // namespace larder
