// Fills one batch from a lane's journal: each seq becomes a record, with the sync points around it, or joins a loss.
#pragma once

#include "../forward/batch_writer.hpp"
#include "../forward/part.hpp"
#include "flow.hpp"

namespace larder {
namespace detail {

inline const char* topic_suffix(TooLarge too_large) { return too_large == TooLarge::split ? part_suffix : ""; }

class BatchBuilder {
 public:
  // `sink` takes the payload of a message that has been composed.
  BatchBuilder(const Uplink& uplink, Timebase& timebase, Flow& flow, const Send& send, const ByteSink& sink,
               uint32_t token, KnownShapes& shapes, TooLarge too_large)
      : uplink_(uplink),
        timebase_(timebase),
        flow_(flow),
        lane_(LaneParts::of(*send.lane)),
        send_(send),
        too_large_(too_large),
        writer_(uplink.config().encoder, sink, lane_.store.journal().stream(), token, send.range.first,
                larger(lane_.head(), send.range.last), shapes) {}

  // Adds as many seqs as fit. If the flash cannot be read just now, that is none. False if the first needs parts.
  [[gnu::noinline]] bool fill(uint32_t max_records) {
    max_records_ = static_cast<uint8_t>(max_records);
    // The budget may be low for a reason that has nothing to do with size, so a first probe still brings its points.
    const uint32_t budget = send_.purpose == Purpose::probe && lane_.misses() < 2 ? 0 : flow_.pacer().budget();
    writer_.name_children_by(uplink_.config().child_key);
    writer_.limit_to(uplink_.payload_within(budget, writer_.sink()),
                     uplink_.payload_within(uplink_.limits().max_message, writer_.sink()));
    if (!may_go_in_parts()) writer_.let_go_bare();
    timebase_.clock().report(writer_.clock());
    writer_.open();
    lane_.was_last_oversize = false;
    if (send_.purpose == Purpose::declare) writer_.add_loss(send_.range.last, "undeliverable");
    // The clock searches its own journal between two runs and not within one, so that only one reader is on the stack.
    for (Stamp undated = 0; add_run(undated);) timebase_.clock().look_up(undated);
    lane_.last_sent = (send_.range = writer_.range()).last;
    timebase_.advance();
    return !needs_parts_;
  }

  BatchWriter& writer() { return writer_; }

  void close() {
    writer_.close(crc_of_text(uplink_.names("/up/data/", lane_.store.options().name), topic_suffix(too_large_)));
  }

  // After close(). Its answer is known by `name`, and the rest is as in a Message.
  void publish(uint32_t name, uint32_t tag, bool retain) {
    flow_.launch(send_, writer_.sink(), writer_.lost(), name, expiry_s_, tag, retain);
  }

 private:
  // Expired readings take no room, so something else has to bound the work.
  static constexpr uint8_t max_steps = 255;
  // A part of a shorter reading would be no smaller than the whole.
  static constexpr size_t least_to_split = 128;
  static constexpr size_t least_usual_part = 64;  // only a stated limit makes one smaller

  bool may_go_in_parts() const { return too_large_ == TooLarge::ask || too_large_ == TooLarge::stop; }

  // True if it stopped only to start a new reader after a gap, or because the clock has to look up `undated`.
  [[gnu::noinline]] bool add_run(Stamp& undated) {
    const uint32_t last = send_.range.last;
    JournalReader reader(lane_.store.journal(), writer_.range().last + 1);
    JournalItem item;
    while (writer_.range().last < last && writer_.records() < max_records_ && steps_ < max_steps &&
           reader.next(item, writer_.spare(), writer_.spare_size())) {
      item.last = smaller(item.last, last);
      if (item.gap == Gap::none) undated = item.reading.stamp;
      if (item.gap == Gap::none && epoch_of(undated) != 0 && !timebase_.clock().has_at_hand(undated)) return true;
      if (item.doubtful && !lane_.is_gap_proven(item.first)) {
        // With ECC, what a cut tore can never be read, so it is tried again at once. The rest waits for another batch,
        // which may be in another run.
        if (item.gap == Gap::torn) return true;
        lane_.add_to_backlog(item.first);
        timebase_.clock().want_notes_saved();
        return false;
      }
      ++steps_;
      if (item.gap != Gap::none) return add_gap(item);
      if (!add_reading(item.reading, item.first)) break;
    }
    return false;
  }

  [[gnu::noinline]] bool add_reading(Reading& reading, uint32_t seq) {
    const uint32_t life_s = lane_.store.seconds_to_live(reading.stamp);
    if (life_s == 0) return writer_.add_loss(seq, "expired");
    const bool is_first = writer_.range().is_empty();
    // Only a reading that fails alone is passed over, so the smallest batch does not put one behind a loss.
    if ((max_records_ == 1 || too_large_ == TooLarge::split) && !is_first) return false;
    const Clock& clock = timebase_.clock();
    const bool is_tick = epoch_of(reading.stamp) != 0;
    const Bracket around = clock.bracket(reading.stamp);
    const Time time = as_vouched_for(clock.time_of(reading.stamp, around), reading);
    Record record = {time, &reading, lane_.store.decoder(), seq, is_tick, {}};
    if (reading.data != nullptr) {
      if (too_large_ == TooLarge::split) turn_into_text(reading);
      if (too_large_ == TooLarge::split) cut_part(reading, seq);
      bool is_added = false;
      while (!(is_added = writer_.add_record(record, reading, is_tick ? &around : nullptr)) && is_first &&
             make_smaller(record, reading)) {
      }
      if (is_added && lane_.store.options().max_age_s != 0) expiry_s_ = larger(expiry_s_, life_s);
      if (is_added) return too_large_ != TooLarge::split;
      needs_parts_ = is_first && may_go_in_parts();
    }
    // The buffer, or the limit that was stated, is smaller than when it was appended.
    lane_.was_last_oversize = is_first && !needs_parts_ && writer_.add_loss(seq, "oversize");
    return false;
  }

  bool make_smaller(Record& record, Reading& reading) {
    if (too_large_ == TooLarge::stop && json_size_of(reading, record.decoder) >= least_to_split) return false;
    const bool is_part = too_large_ == TooLarge::split;
    if (!(is_part && reading.size > least_usual_part) && writer_.leave_out_more(record)) return true;
    if (!is_part || reading.size <= 2 * part_head_size) return false;
    reading.size -= reading.size / 4;
    return true;
  }

  // Only a packed struct comes from flash as text.
  void turn_into_text(Reading& reading) const {
    const size_t room = writer_.spare_size() - reading.size;
    JsonWriter text(writer_.spare() + reading.size, room);
    if (lane_.store.decoder()(reading, text) && text.fits())
      reading = Reading{reading.stamp, json_kind, text.data(), text.size()};
  }

  // Puts all that the receiver lacks of the reading in its place.
  void cut_part(Reading& reading, uint32_t seq) {
    const LaneParts::Leftovers& left = lane_.leftovers;
    const size_t offset =
        left.part_seq == seq && left.part_offset < reading.size ? static_cast<size_t>(left.part_offset) : 0U;
    const size_t size = smaller(reading.size - offset, writer_.spare_size() - part_head_size);
    uint8_t* const part = reinterpret_cast<uint8_t*>(writer_.spare());
    const uint32_t crc = crc32(0, reading.data, reading.size);
    memmove(part + part_head_size, static_cast<const char*>(reading.data) + offset, size);
    store32(part, reading.kind);
    store32(part + 4, crc);
    store32(part + 8, static_cast<uint32_t>(reading.size) | static_cast<uint32_t>(offset) << 16);
    reading = Reading{reading.stamp, bytes_kind, part, part_head_size + size};
    send_.purpose = Purpose::part;
  }

  // Seqs that were delivered are missing for another reason than those after them, so this may take only those.
  bool add_gap(JournalItem& item) {
    const uint32_t delivered = lane_.store.journal().delivered();
    if (item.first <= delivered) item.last = smaller(item.last, delivered);
    return writer_.add_loss(item.last, lane_.store.why_missing(item));
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  LaneParts& lane_;
  Send send_;
  TooLarge too_large_;
  uint8_t max_records_ = 0;
  uint8_t steps_ = 0;
  bool needs_parts_ = false;
  uint32_t expiry_s_ = 0;  // until the youngest record is too old; 0 for never
  BatchWriter writer_;
};

}  // namespace detail
}  // namespace larder
