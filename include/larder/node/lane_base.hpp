// The calls of a lane that do not depend on its reading types. Lane, in lane.hpp, adds the ways to append.
#pragma once

#include "../journal/packing.hpp"
#include "lane_parts.hpp"

namespace larder {

class LaneBase {
 public:
  LaneBase(const LaneBase&) = delete;
  LaneBase& operator=(const LaneBase&) = delete;

  // The stamp for a reading that is taken now and appended later.
  Stamp stamp() { return parts_.store.stamp(); }

  // The stamp for a reading that was taken when the board's tick_ms() was this, at most 24 days ago. It is "no time" if
  // the tick may have stopped since then, or if that was before begin().
  Stamp stamp_at(uint32_t tick_ms) { return parts_.store.stamp_at(tick_ms); }

  // Counts readings that the application had to turn away before they got to append, so that the database hears of
  // them.
  void count_refused(uint32_t count = 1, RefusalCause cause = RefusalCause::full) {
    parts_.refused += count;
    if (count != 0) parts_.store.note_refused(parts_.refusals, count, cause);
  }

  // How many of this lane's readings have no receipt yet. 0 until begin() has succeeded.
  uint32_t pending() const { return parts_.pending(); }

  // After begin(): the most bytes of JSON that the send buffer and config.max_message allow in a reading that goes
  // whole.
  size_t max_json_size() const { return parts_.store.max_json_size(); }

  // The seq that is now being declared `oversize`, or 0. Code that checks this after each poll() sees every such seq.
  uint32_t oversize_seq() const { return parts_.was_last_oversize ? parts_.last_sent : 0; }

  // The seq that is about to be declared `undeliverable`, or 0. If that message fails, the reading gets another try.
  uint32_t undeliverable_seq() const { return parts_.gives_up_oldest() ? parts_.ledger().released() + 1 : 0; }

  // For an application that holds its readings back while the lane is full, and so has none refused: whether `size`
  // more bytes fit. If not, a reading that has long been stuck may be given up to make room.
  bool ask_for_room(uint32_t size) {
    const bool has_room = journal().has_room(size);
    if (!has_room) parts_.on_full(parts_.ledger().released() + 1);
    return has_room;
  }

  // This lane's counters.
  LaneStats stats() const { return parts_.stats(); }

  const Journal& journal() const { return parts_.store.journal(); }
  const LaneOptions& options() const { return parts_.store.options(); }

  // For the node that the lane is added to.
  detail::LaneParts& lane_parts() { return parts_; }
  const detail::LaneParts& lane_parts() const { return parts_; }

 protected:
  LaneBase(const LaneOptions& its_options, detail::Decoder decoder) : parts_(its_options, decoder) {}
  ~LaneBase() = default;

  // Every append ends here. It stores all or none. `decoder` gives the JSON of those that are structs.
  Status store(const Reading* readings, size_t count, detail::Decoder decoder = &detail::Decoders<>::decode) {
    bool may_pack = true;
    Status status = parts_.store.check(readings, count, decoder, may_pack);
    if (!status) return refuse(status, count);
    // Each pass makes more room. Only a failing sector needs a second to be given up.
    do {
      status = write(readings, count, may_pack ? decoder : nullptr);
    } while (status == Status::full && parts_.store.make_room());
    // Where other lanes have taken all the sectors, any of its readings may be in the way.
    if (status == Status::full)
      parts_.on_full(journal().blocking_seq() != 0 ? journal().blocking_seq() : journal().head());
    return status ? status : refuse(status, count);
  }

  [[gnu::always_inline]] Status refuse(Status why, size_t count) {
    count_refused(static_cast<uint32_t>(count), why == Status::full          ? RefusalCause::full
                                                : why == Status::flash_error ? RefusalCause::flash_error
                                                                             : RefusalCause::bad_reading);
    return why;
  }

 private:
  // Not inlined, so that the measure of the stack sees that only this packs.
  [[gnu::noinline]] Status write(const Reading* readings, size_t count, detail::Decoder packs_with) {
    const detail::LanePacking packing(packs_with);
    return parts_.store.journal().append(readings, count, packs_with != nullptr ? &packing : nullptr);
  }

  detail::LaneParts parts_;
};

}  // namespace larder
