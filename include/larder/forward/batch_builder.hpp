// Fills one batch from a lane's journal: each seq becomes a record or joins a loss.
#pragma once

#include "lane_base.hpp"

namespace larder {
namespace detail {

class BatchBuilder {
 public:
  // What of the send buffer, after the topic, a batch of one record needs besides that record's bytes and values.
  static constexpr size_t overhead = 20 + max_record_overhead + max_closing_size;

  BatchBuilder(LaneBase& lane, const Encoder& encoder, JsonWriter& json)
      : lane_(lane), encoder_(encoder), json_(json) {}

  // Covers as much of `wanted` as `max_records` and the buffer allow, and returns that. It is empty only if `wanted`
  // is, or the flash cannot be read just now.
  SeqRange build(SeqRange wanted, uint32_t max_records, uint64_t token) {
    const Journal& journal = lane_.journal_;
    summary_ = BatchSummary{journal.stream(), token, SeqRange{wanted.first, wanted.first - 1}, journal.head(), 0, {}};
    json_.raw(encoder_.opening);
    JournalReader reader(journal, wanted.first);
    JournalItem item;
    // Expired readings take no room, so something else has to bound the work.
    for (uint32_t step = 0; step < max_steps && summary_.range.last < wanted.last && records_ < max_records; ++step) {
      if (!reader.next(item, json_.data() + json_.size(), json_.room())) break;
      item.last = smaller(item.last, wanted.last);
      if (!(item.gap == Gap::none ? add_reading(item) : add_gap(item))) break;
      summary_.range.last = item.last;
    }
    encoder_.close(json_, summary_);
    return summary_.range;
  }

  void withhold_guesses() { withholds_guesses_ = true; }
  uint32_t lost() const { return lost_; }
  uint32_t expiry_s() const { return expiry_s_; }  // until the youngest record is too old; 0 for never

 private:
  static constexpr uint32_t max_steps = 256;
  static constexpr uint8_t max_doubts = 3;

  bool has_room_to_close(size_t losses) const {
    return json_.room() >= max_closing_size + losses * max_closing_size_per_loss;
  }

  bool add_reading(JournalItem& item) {
    Reading& reading = item.reading;
    Record record = {lane_.timebase_->clock.time_of(reading.stamp, bracket_), &reading, lane_.decoder_, item.first};
    if (withholds_guesses_ && record.time.quality == TimeQuality::estimated) record.time.quality = TimeQuality::unknown;
    if (lane_.has_expired(reading.stamp, record.time)) return add_loss(item, "expired");
    if (reading.data != nullptr && write(record, reading)) {
      ++records_;
      const uint32_t max_age_s = lane_.options_.max_age_s;
      if (max_age_s != 0) expiry_s_ = larger(expiry_s_, max_age_s - lane_.age_s(reading.stamp, record.time));
      return true;
    }
    // Not even alone: this firmware's buffer is smaller than that of the one that took the reading.
    return summary_.range.count() == 0 && add_loss(item, "oversize");
  }

  // Moves the reading's bytes to the far end of the buffer, out of the way of their JSON.
  bool write(const Record& record, Reading& reading) {
    const size_t start = json_.size();
    reading.data = memmove(json_.data() + start + json_.room() - reading.size, reading.data, reading.size);
    encoder_.record(json_.raw(records_ == 0 ? "" : ","), record);
    if (json_.room() >= reading.size && has_room_to_close(summary_.loss_count)) return true;
    json_.rewind(start);
    return false;
  }

  // Reads that fail now may work later, so such a gap is declared only on its fourth showing.
  bool add_gap(const JournalItem& item) {
    if (item.doubtful && lane_.doubts_++ < max_doubts) return false;
    lane_.doubts_ = 0;
    return add_loss(item, lane_.why_missing(item));
  }

  bool add_loss(const JournalItem& item, const char* why) {
    size_t& count = summary_.loss_count;
    Loss* last = summary_.losses + (count == 0 ? 0 : count - 1);
    if (last->why != why || last->range.last + 1 != item.first) {
      if (count == max_batch_losses || !has_room_to_close(count + 1)) return false;
      last = &summary_.losses[count++];
      last->range.first = item.first;
      last->why = why;
    }
    last->range.last = item.last;
    lost_ += item.last + 1 - item.first;
    return true;
  }

  LaneBase& lane_;
  const Encoder& encoder_;
  JsonWriter& json_;
  bool withholds_guesses_ = false;
  BatchSummary summary_ = BatchSummary();
  Bracket bracket_ = Bracket();
  uint32_t records_ = 0;
  uint32_t lost_ = 0;
  uint32_t expiry_s_ = 0;
};

}  // namespace detail
}  // namespace larder
