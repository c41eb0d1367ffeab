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
    encoder_.ops.open(encoder_, sink_, summary_);
  }

  // No record but the first is added if the closed batch would then be larger than `size`. Nor is the first, if it
  // would be larger than `most` without its checksum.
  void limit_to(size_t size, size_t most) {
    limit_ = size - smaller<size_t>(size, encoder_.checksum_size);
    most_ = most;
  }

  // Before the first record. `size` is the most that the key adds to the batch.
  void name_children_by(const char* child_key, size_t size) {
    summary_.child_key = child_key;
    closing_size_ = max_closing_size + size;
  }

  // The limit has kept a record out.
  bool was_cut() const { return was_cut_; }

  const ByteSink& sink() const { return sink_; }
  SeqRange range() const { return summary_.range; }
  uint32_t records() const { return state_.records; }
  uint32_t lost() const { return lost_; }

  // The part of the buffer that is still free. The next reading is read into it.
  char* spare() const { return sink_.data() + sink_.size(); }
  size_t spare_size() const { return sink_.room() - smaller(sink_.room(), state_.previous.size); }

  // Adds the next seq as a record. `reading` is the record's, and its bytes are in spare(). False if it does not fit.
  bool add_record(Record record, Reading& reading) {
    // The stored bytes move to the far end of the buffer, and the encoder gets a sink that ends before them. So nothing
    // that it writes, or writes and takes back, can change the reading.
    const size_t start = sink_.size();
    const size_t end = start + spare_size() - reading.size;
    reading.data = memmove(sink_.data() + end, reading.data, reading.size);
    ++summary_.range.last;
    const BatchState before = state_;
    bool fits = encode(record, start, end);
    // Neither the device's own time, nor the way of packing, nor a later child_key may make a reading too large to
    // send.
    for (bool is_too_large = before.records == 0 && (!fits || is_over_limit()); is_too_large;) {
      state_ = before;
      state_.must_be_small = true;
      record.own_lead_ms = 0;
      fits = encode(record, start, end) && closed_size() <= most_;
      state_.must_be_small = false;
      is_too_large = !fits && summary_.child_key != nullptr;
      if (is_too_large) name_children_by(nullptr, 0);
    }
    was_cut_ = fits && summary_.range.count() > 1 && is_over_limit();
    if (fits && !was_cut_) {
      keep_as_previous(reading);
      return true;
    }
    state_ = before;
    --summary_.range.last;
    sink_.rewind(start);
    return false;
  }

  // Adds the seqs from the next one up to `last` as lost. False if that does not fit.
  bool add_loss(uint32_t last, const char* why) {
    const uint32_t first = summary_.range.last + 1;
    size_t& count = summary_.loss_count;
    Loss* loss = summary_.losses + (count == 0 ? 0 : count - 1);
    if (loss->why != why || loss->range.last + 1 != first) {
      if (count == max_batch_losses || !has_room_to_close(count + 1)) return false;
      if (!summary_.range.is_empty() && is_over_limit(max_closing_size_per_loss)) return false;
      loss = &summary_.losses[count++];
      loss->range.first = first;
      loss->why = why;
    }
    loss->range.last = summary_.range.last = last;
    lost_ += last + 1 - first;
    return true;
  }

  // These two come after the last record. Each returns false, and changes nothing, if there is no room.
  bool add_arrives(int64_t arrives_ms) {
    summary_.arrives_ms = arrives_ms;
    if (!has_room_for_extras()) summary_.arrives_ms = 0;
    return summary_.arrives_ms != 0;
  }

  bool add_refusal(const Refusal& refusal) {
    summary_.refusal = refusal;
    if (!has_room_for_extras()) summary_.refusal.count = 0;
    return summary_.refusal.count != 0;
  }

  // Earlier firmware took readings that leave no room for a checksum. They go without one, and are not lost for it.
  void close(uint32_t names) {
    encoder_.ops.close(encoder_, sink_, summary_, state_);
    if (encoder_.checksum_size != 0 && sink_.size() + encoder_.checksum_size <= most_) add_checksum(sink_, names);
  }

 private:
  bool encode(const Record& record, size_t start, size_t end) {
    ByteSink guarded(sink_.data(), end);
    guarded.rewind(start);
    encoder_.ops.add(encoder_, guarded, record, state_);
    ++state_.records;
    sink_.rewind(guarded.size());
    return guarded.fits() && has_room_to_close(summary_.loss_count);
  }

  // A probe is so small that only a stated limit counts.
  bool has_room_for_extras() const {
    return closed_size() <= smaller(range().is_empty() ? most_ - encoder_.checksum_size : limit_,
                                    sink_.size() + sink_.room() - encoder_.checksum_size);
  }

  bool has_room_to_close(size_t losses) const {
    return sink_.room() >= closing_size_ + losses * max_closing_size_per_loss;
  }

  // At the very end of the buffer.
  void keep_as_previous(const Reading& reading) {
    state_.previous = Reading();
    if (encoder_.density <= 1 || !is_json_kind(reading.kind)) return;
    state_.previous.data = memmove(spare() + sink_.room() - reading.size, reading.data, reading.size);
    state_.previous.size = reading.size;
  }

  // Closes the batch, and takes that back. It may not write over the readings at the buffer's end.
  size_t closed_size() const {
    ByteSink counter(sink_.data(), sink_.size());
    counter.rewind(sink_.size());
    encoder_.ops.close(encoder_, counter, summary_, state_);
    return counter.size();
  }

  bool is_over_limit(size_t more = 0) const {
    return sink_.size() + closing_size_ + max_batch_losses * max_closing_size_per_loss > limit_ &&
           closed_size() + more > limit_;
  }

  const Encoder& encoder_;
  ByteSink sink_;
  size_t limit_ = ~size_t{0};
  size_t most_ = ~size_t{0};
  size_t closing_size_ = max_closing_size;
  bool was_cut_ = false;
  uint32_t lost_ = 0;
  BatchSummary summary_ = BatchSummary();
  BatchState state_;
};

}  // namespace detail
}  // namespace larder
