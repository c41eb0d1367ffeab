// A node's flash region: opens its journals, formats it, and does the work on it that no caller waits for.
#pragma once

#include "formatter.hpp"
#include "memory.hpp"
#include "settings_check.hpp"

namespace larder {
namespace detail {

class Storage {
 public:
  Storage(FlashPort flash, const Uplink& uplink, Timebase& timebase, Flow& flow, LaneParts& main)
      : uplink_(uplink),
        timebase_(timebase),
        flow_(flow),
        memory_(timebase.clock(), flow),
        partitions_(flash, timebase.clock().journal(), main.partition),
        dropped_(main.store.decoder()) {}

  Partitions& partitions() { return partitions_; }
  const Partitions& partitions() const { return partitions_; }
  const DroppedLanes& dropped() const { return dropped_; }
  bool has_dropped_lane() const { return dropped().is_open(); }

  // Writes nothing to a region that it refuses.
  Status open() {
    Status status = mount(uplink_.config().tick_ran_on);
    if (status == Status::foreign && uplink_.config().format_foreign) status = erase_and_mount();
    if (status && formatter().has_begun() && (status = formatter().finish())) status = mount(false);
    return status;
  }

  // The next open() finishes it. What a journal holds is never erased without a word.
  Status begin_format() {
    const Status status = mount(uplink_.config().tick_ran_on);
    if (status == Status::bad_geometry) return status;
    return (status ? formatter().begin() : erase_and_mount()) ? Status::ok : Status::flash_error;
  }

  // After open().
  [[gnu::noinline]] void start_clock() {
    Stamp top_stamp = 0;
    open_dropped_lane();
    for (const LaneParts& lane : flow_.lanes()) {
      // A time that the caller gave is no measure of how far the tick has got.
      const Stamp stamp = lane.store.journal().top_stamp();
      if (epoch_of(stamp) != 0) top_stamp = larger(top_stamp, stamp);
    }
    timebase_.start(uplink_.config().tick, uplink_.config().tick_ran_on, top_stamp);
  }

  void start_lanes() {
    memory_.recall_link();
    for (LaneParts& lane : flow_.lanes()) start_lane(lane);
  }

  // After that. False if the region was blank, and still is.
  bool make_first_writes() {
    timebase_.clock().save();
    for (LaneParts& lane : flow_.lanes()) {
      // Only this mount knows that the region has shrunk.
      if (!lane.store.journal().chain().has_sector()) lane.store.prepare_to_send();
    }
    return !leader().pool().is_new;
  }

  // Records receipts, with JournalBase::flush(), once a power cut would have more than `at_stake` readings sent again.
  void save(uint32_t at_stake) {
    for (LaneParts& lane : flow_.lanes()) {
      lane.free_receipted();
      lane.store.save(at_stake);
    }
    timebase_.clock().save(flow_.lanes().outstanding() > 1);
  }

  void on_sleep(uint32_t wake_in_s) {
    memory_.on_sleep();
    flow_.has_connected = false;
    save(0);
    timebase_.clock().save_before_sleep(wake_in_s);
  }

  void maintain(bool is_connected) {
    retire_dropped_lane(is_connected);
    // A busy node always has readings on their way, and those are no backlog.
    bool has_backlog = has_dropped_lane();
    for (const LaneParts& lane : flow_.lanes())
      has_backlog |= lane.outstanding() > (is_connected && lane.is_keeping_up() ? uplink_.config().pace.max_batch : 0U);
    if (!has_backlog) timebase_.clock().release_old_points();
    save(1);  // the next append records a single receipt for nothing
    for (LaneParts& lane : flow_.lanes()) lane.store.journal().erase_ahead();
  }

  // A step of that, once it has nothing left to send. A retired lane is not kept open for a link that is down.
  void retire_dropped_lane(bool is_connected) {
    const bool has_checked_in = is_connected && flow_.has_checked_in;
    flow_.has_checked_in = flow_.has_checked_in && !is_connected;
    DroppedLanes& lanes = dropped_;
    if (has_checked_in) {
      lanes.visit_retired(leader());
      if (!has_dropped_lane()) start_dropped_lane();
    }
    if (!has_dropped_lane()) return;
    LaneParts& lane = lanes.lane();
    lane.free_receipted();
    const bool has_work = lane.outstanding() != 0 || (lanes.is_retired() && lane.wants_probe());
    if (has_work && (is_connected || !lanes.is_retired())) return;
    if (flow_.flights().newest_of(lane, Traffic::backlog) != nullptr ||
        flow_.flights().newest_of(lane, Traffic::live) != nullptr || !lanes.retire_step())
      return;
    start_dropped_lane();
    if (!has_dropped_lane()) lanes.forget_earlier(leader());
  }

 private:
  Journal& leader() const { return partitions_.leader(); }
  Formatter formatter() { return Formatter(partitions_, dropped_, timebase_); }

  Status mount(bool had_no_cut) {
    const Status status = partitions_.open(timebase_, had_no_cut, uplink_.config().feed_watchdog);
    dropped_.start(leader());
    return status;
  }

  Status erase_and_mount() {
    leader().pool().wipe_all();
    return mount(false);
  }

  void start_lane(LaneParts& lane) {
    Journal& journal = lane.store.journal();
    if (!journal.is_open()) return;
    journal.belong_to(device_label(uplink_.config().device));
    constexpr size_t overhead = BatchWriter::overhead;
    const size_t room = larger(payload_room(uplink_, lane.store.options()), size_t{overhead});
    lane.store.start(timebase_, room - overhead, max_values_size(uplink_, lane.store.options()),
                     flow_.learnt().too_large);
    lane.start(journal.delivered());
    lane.on_appended(journal.head());
    memory_.recall(lane);
    lane.on_appended(lane.store.sendable_head());
    if (&lane == &dropped_.lane()) flow_.check_in(lane);
  }

  // Takes up the next lane that only earlier firmware had, if there is one.
  void open_dropped_lane() {
    if (dropped_.open_next(leader())) flow_.add(dropped_.lane());
  }

  void start_dropped_lane() {
    open_dropped_lane();
    start_lane(dropped_.lane());
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  Memory memory_;
  Partitions partitions_;
  DroppedLanes dropped_;
};

}  // namespace detail
}  // namespace larder
