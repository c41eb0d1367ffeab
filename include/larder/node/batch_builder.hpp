// Fills one batch from a lane's journal: each seq becomes a record, with the sync points around it, or joins a loss.
#pragma once

#include "../forward/batch_writer.hpp"
#include "lane_store.hpp"

namespace larder {
namespace detail {

class BatchBuilder {
 public:
  // Opens the batch.
  BatchBuilder(LaneStore& lane, Clock& clock, BatchWriter& writer, uint32_t max_records)
      : max_records_(static_cast<uint8_t>(max_records)), lane_(lane), clock_(clock), writer_(writer) {
    clock_.report(writer_.clock());
    writer_.open();
  }

  // Adds seqs up to `last`, or as many of them as fit. If the flash cannot be read just now, that is none.
  void add_up_to(uint32_t last) {
    // The clock searches its own journal between two runs and not within one, so that only one reader is on the stack.
    for (Stamp undated = 0; add_run(last, undated);) clock_.look_up(undated);
  }

  // The batch is one reading, which is declared `oversize`.
  bool is_oversize() const { return is_oversize_; }

  // How long until the youngest record is too old; 0 for never.
  uint32_t expiry_s() const { return expiry_s_; }

 private:
  // Expired readings take no room, so something else has to bound the work.
  static constexpr uint8_t max_steps = 255;

  // True if it stopped only because the clock has to look up `undated`.
  [[gnu::noinline]] bool add_run(uint32_t last, Stamp& undated) {
    JournalReader reader(lane_.journal(), writer_.range().last + 1);
    JournalItem item;
    while (writer_.range().last < last && writer_.records() < max_records_ && steps_ < max_steps &&
           reader.next(item, writer_.spare(), writer_.spare_size())) {
      item.last = smaller(item.last, last);
      if (item.gap == Gap::none && epoch_of(item.reading.stamp) != 0 && !clock_.has_at_hand(item.reading.stamp)) {
        undated = item.reading.stamp;
        return true;
      }
      ++steps_;
      if (!(item.gap == Gap::none ? add_reading(item.reading, item.first) : add_gap(item))) break;
    }
    return false;
  }

  [[gnu::noinline]] bool add_reading(Reading& reading, uint32_t seq) {
    const uint32_t life_s = lane_.life_s(reading.stamp);
    if (life_s == 0) return writer_.add_loss(seq, "expired");
    // Only a reading that fails alone is passed over, so the smallest batch does not put one behind a loss.
    if (max_records_ == 1 && !writer_.range().is_empty()) return false;
    if (!packs_on_flash && reading.data != nullptr) turn_into_text(reading);
    const bool is_tick = epoch_of(reading.stamp) != 0;
    const Bracket& bracket = clock_.bracket(reading.stamp);
    Record record = {
        as_vouched_for(clock_.time_of(reading.stamp, bracket), reading), &reading, lane_.decoder(), seq, is_tick, {}};
    if (reading.data != nullptr && writer_.add_record(record, reading, is_tick ? &bracket : nullptr)) {
      if (lane_.options().max_age_s != 0) expiry_s_ = larger(expiry_s_, life_s);
      return true;
    }
    // It does not fit even alone: the buffer, or the limit that was stated, is smaller than when it was appended.
    is_oversize_ = writer_.range().is_empty() && writer_.add_loss(seq, "oversize");
    return false;
  }

  // The compact wire takes differences between texts, and only a packed struct comes from flash as one.
  void turn_into_text(Reading& reading) const {
    JsonWriter text(writer_.spare() + reading.size, (writer_.spare_size() - reading.size) / 3);
    if (lane_.decoder()(reading, text) && text.fits())
      reading = Reading{reading.stamp, json_kind, text.data(), text.size()};
  }

  // Seqs that were delivered are missing for another reason than those after them, so such a gap is two losses.
  bool add_gap(JournalItem item) {
    const uint32_t delivered = lane_.journal().delivered();
    if (item.first <= delivered && delivered < item.last) {
      JournalItem older = item;
      older.last = delivered;
      if (!add_loss(older)) return false;
      item.first = delivered + 1;
    }
    return add_loss(item);
  }

  bool add_loss(const JournalItem& item) {
    const char* const why = lane_.why_missing(item);
    return why != nullptr && writer_.add_loss(item.last, why);
  }

  uint8_t max_records_;
  uint8_t steps_ = 0;
  bool is_oversize_ = false;
  LaneStore& lane_;
  Clock& clock_;
  BatchWriter& writer_;
  uint32_t expiry_s_ = 0;
};

}  // namespace detail
}  // namespace larder
