// The calls of a lane that do not depend on its reading types. Lane, in lane.hpp, adds the ways to append.
#pragma once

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

  // Counts readings that the application had to turn away before they got to append, so that the heartbeat shows them.
  void count_refused(uint32_t count = 1) { parts_.refused += count; }

  // How many of this lane's readings have no receipt yet. 0 until begin() has succeeded.
  uint32_t pending() const { return parts_.pending(); }

  // After begin(): the most bytes of JSON that the send buffer and config.max_message allow in one reading.
  size_t max_json_size() const { return parts_.store.max_json_size(); }

  // The seq that is now being declared `oversize`, or 0. Code that checks this after each poll() sees every such seq.
  uint32_t oversize_seq() const { return parts_.obstacle().seq_to_declare(); }

  // This lane's counters.
  LaneStats stats() const { return parts_.stats(); }

  const Journal& journal() const { return parts_.store.journal(); }
  const LaneOptions& options() const { return parts_.store.options(); }

  // For the node that the lane is added to.
  detail::LaneParts& lane_parts() { return parts_; }

 protected:
  [[gnu::always_inline]] LaneBase(const LaneOptions& its_options, detail::Decoder decoder)
      : parts_(its_options, decoder, detail::retention_of(its_options)) {}
  ~LaneBase() = default;

  Status store(const Reading* readings, size_t count) {
    parts_.borrow_if_held_up();
    const Status status = parts_.store.append(readings, count);
    return status ? status : refuse(status, count);
  }

  Status refuse(Status why, size_t count) {
    count_refused(static_cast<uint32_t>(count));
    return why;
  }

 private:
  detail::LaneParts parts_;
};

}  // namespace larder
