// One lane's readings on flash: what is refused, when deliveries are recorded, and why a reading is missing.
#pragma once

#include "../forward/part.hpp"
#include "../journal/reader.hpp"
#include "../reading/values.hpp"
#include "lane_options.hpp"
#include "refusals.hpp"
#include "timebase.hpp"

namespace larder {
namespace detail {

class LaneStore {
 public:
  LaneStore(const LaneOptions& options, Decoder its_decoder) : options_(options), decoder_(its_decoder) {}

  const LaneOptions& options() const { return options_; }
  Decoder decoder() const { return decoder_; }
  Journal& journal() { return journal_; }
  const Journal& journal() const { return journal_; }

  // Once the journal is open. A reading's stored bytes and its JSON together may take `send_room` bytes, and the JSON
  // alone `max_values_size`. `too_large` says whether the receiver may take parts.
  void start(Timebase& timebase, size_t send_room, size_t max_values_size, const TooLarge& too_large) {
    too_large_ = &too_large;
    max_values_size_ = max_values_size;
    timebase_ = &timebase;
    send_room_ = send_room;
    last_flush_ = Status::ok;
  }

  void stop() { timebase_ = nullptr; }
  bool is_started() const { return timebase_ != nullptr; }

  Stamp stamp() {
    if (!is_started()) return 0;
    timebase_->advance();
    return timebase_->clock().stamp();
  }

  Stamp stamp_at(uint32_t tick_ms) {
    if (!is_started()) return 0;
    timebase_->advance();
    return timebase_->clock().stamp_at(tick_ms);
  }

  // The largest JSON text that the send buffer and the broker's known limit have room for.
  size_t max_json_size() const { return smaller(send_room_ / 2, max_values_size_); }

  // Whether all could be sent. Returns ok, too_large, bad_description or not_begun. `may_pack` is cleared if one could
  // be sent only as it was given.
  Status check(const Reading* readings, size_t count, Decoder their_decoder, bool& may_pack) const {
    if (!is_started()) return Status::not_begun;
    for (size_t i = 0; i < count; ++i) {
      const Reading& reading = readings[i];
      if (reading.kind == unsound_kind) return Status::bad_description;
      if (reading.size > send_room_) return reading.size == ~size_t{0} ? Status::over_struct : Status::over_buffer;
      const size_t json_size = json_size_of(reading, their_decoder);
      // What is read from flash and its JSON are in the send buffer at the same time. A packed struct is read as JSON.
      // Text and bytes that go in parts are there only once.
      const bool splits = *too_large_ != TooLarge::declare;
      if (!splits && json_size > max_values_size_) return Status::over_message;
      if (!(splits && reading.kind < unsound_kind) && json_size > send_room_ - reading.size) return Status::over_buffer;
      if (json_size > send_room_ / 2) may_pack = false;
    }
    return Status::ok;
  }

  // Gives up the oldest sector of a full journal, if the lane's options allow that. A note says so before the erase.
  bool make_room() {
    if (!journal_.can_evict() || !(options_.drop_oldest || has_oldest_expired())) return false;
    // Only a new sector's header records an eviction for good, so that waits until the last byte is used.
    bool& may_fill = journal_.chain().tail.may_fill;
    if (!may_fill) return may_fill = true;
    is_evicting_ = true;
    save_notes();  // while the sector is not yet free, or the note itself could go there
    is_evicting_ = false;
    journal_.evict(own_drop());
    return true;
  }

  // As the journal has them, or is just about to.
  uint32_t dropped() const { return is_evicting_ ? journal_.blocking_seq() : journal_.dropped(); }
  Drop why_dropped() const { return is_evicting_ ? own_drop() : journal_.why_dropped(); }

  // How long until a reading expires, or 0 if it has. Without a maximum age it is always 1.
  uint32_t seconds_to_live(Stamp stamp) const {
    const auto& age = options_.max_age_s;
    return age == 0 ? 1 : age.part().seconds_to_live(age, timebase_->clock(), stamp);
  }

  // Records readings that were turned away, on flash if that is due.
  void note_refused(Refusals& refusals, uint32_t count, RefusalCause cause) {
    if (is_started() && refusals.add(cause, count, journal_.head(), timebase_->entropy())) save_notes();
  }

  // Records on flash which readings were released, once a power cut would have more than `at_stake` sent again.
  void save(uint32_t at_stake) {
    if (journal_.unsaved() > at_stake) flush();
  }

  // The last write before a mount may be torn, and read differently after the next. So nobody is told of it until
  // something is written after it. That waits until there is someone to tell, or a loop of reboots would fill the lane.
  // A lane without a sector has another stream in each run, so it needs one if it `has_refusals` to tell of.
  void prepare_to_send(bool has_refusals = false) {
    if (!journal_.is_sealed() || (has_refusals && !journal_.chain().has_sector())) flush();
  }

  // The newest seq that may be sent. Where the journal is too full to seal, that waits for the receipts of older ones.
  uint32_t sendable_head() const { return last_flush_ == Status::flash_error ? journal_.head() : journal_.firm_head(); }

  // Losses are not stored: they follow from what is missing, so they survive whatever the readings survive.
  const char* why_missing(const JournalItem& item) const {
    if (item.gap == Gap::torn) return "torn";
    if (item.gap != Gap::gone) return "damaged";
    if (item.first <= journal_.delivered()) return "overwritten";
    // The sector was the lane's oldest. If the lane was dropping, a power cut may have kept this drop off the record.
    if (journal_.dropped() > journal_.delivered()) return reason_for(journal_.why_dropped());
    if (!journal_.is_in_format_1(item.last + 1)) return "damaged";
    // That format did not record what it evicted.
    return options_.drop_oldest || options_.max_age_s != 0 ? reason_for(own_drop()) : "unspecified";
  }

 private:
  static constexpr uint32_t retry_ms = 60000;

  Drop own_drop() const { return options_.drop_oldest ? Drop::evicted : Drop::expired; }

  bool has_oldest_expired() const {
    const auto& age = options_.max_age_s;
    return age != 0 && age.part().has_oldest_expired(age, timebase_->clock(), journal_);
  }

  void save_notes() {
    timebase_->clock().want_notes_saved();
    timebase_->clock().save();
  }

  // A flush that fails may have cost an erase, so it is not tried again until more has been released. One that found
  // no room has cost only a search, and another lane may make room.
  void flush() {
    const bool may_have_room = last_flush_ == Status::full && timebase_->now_ms() - flushed_ms_ >= retry_ms;
    if (!last_flush_ && delivered_at_flush_ == journal_.delivered() && !may_have_room) return;
    last_flush_ = journal_.flush();
    if (!last_flush_ && delivered_at_flush_ != journal_.delivered()) timebase_->clock().want_notes_saved();
    delivered_at_flush_ = journal_.delivered();
    flushed_ms_ = timebase_->now_ms();
  }

  bool is_evicting_ = false;
  Status last_flush_;
  LaneOptions options_;
  Decoder decoder_;
  Timebase* timebase_ = nullptr;
  const TooLarge* too_large_ = nullptr;
  size_t send_room_ = 0;
  size_t max_values_size_ = 0;
  uint32_t delivered_at_flush_ = 0;
  uint32_t flushed_ms_ = 0;
  Journal journal_;
};

}  // namespace detail
}  // namespace larder
