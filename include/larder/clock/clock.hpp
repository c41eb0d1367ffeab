// Stamps readings from a tick, and keeps the sync points by which they can be dated, through reboots and sleep. It does
// not choose between points: the receiver does that.
#pragma once

#include "point_store.hpp"
#include "stamper.hpp"
#include "trail.hpp"

namespace larder {

class Clock {
 public:
  // What is only in RAM. Kept through deep sleep, it saves a write at each wake.
  struct Recent {
    detail::Trail trails[detail::time_source_count];
  };

  // For a clock without a node: mounts `region`, and opens an epoch. `new_id` must be 64 bits of real entropy.
  // Returns what Journal::begin() does.
  Status begin(const FlashRegion& region, uint64_t new_id, uint32_t tick_ms, const TickQuality& tick = rc_tick()) {
    const Status status = journal().begin(region, new_id);
    if (!status) return status;
    start(tick, tick_ms, false, 0);
    save();
    return status;
  }

  // The clock's own journal, which must be open before start().
  Journal& journal() { return store_.journal(); }
  const Journal& journal() const { return store_.journal(); }

  // `tick_ran_on` says that the tick has counted without a break since the last run, as through deep sleep.
  // That is believed only if `tick_id`, the board's name for the count, is the last run's too.
  // `top_stamp` is the highest stamp in any lane. Writes nothing: call save() next.
  void start(const TickQuality& tick, uint32_t tick_ms, bool tick_ran_on, Stamp top_stamp, uint32_t tick_id = 0) {
    tick_ = tick;
    tick_id_ = tick_id;
    is_carried_ = false;
    failed_ = 0;
    detail::ClockEntry stored;
    const bool is_newest = store_.load(stored, tick.tolerance_ppm);
    recent_ = Recent();
    trail_of(stored.point.source).newest = stored.point;
    stamper_.resume(detail::larger(top_stamp, journal().top_stamp()), stored.tick_offset);
    const bool is_same_count =
        is_newest && stored.tick_id == tick_id && detail::epoch_of(stored.written) == detail::epoch_of(now());
    if (!tick_ran_on || !is_same_count) stamper_.open_epoch(tick_ms);
    advance(tick_ms);
  }

  // Call with the board's tick at least every 24 days. A tick that goes back has been reset, and opens an epoch.
  Stamp advance(uint32_t tick_ms) {
    stamper_.advance(tick_ms);
    return now();
  }

  // Some ticks stand still in a sleep that keeps RAM. The next advance() opens an epoch unless it finds half of this.
  void expect_sleep(uint32_t sleep_s) { stamper_.expect_sleep(sleep_s); }

  // That sleep, if the tick did not run on through the last one.
  uint32_t uncounted_sleep_ms() const { return stamper_.epoch_start() != 0 ? stamper_.expected_sleep_ms() : 0; }

  Stamp now() const { return stamper_.now(); }
  uint32_t now_ms() const { return static_cast<uint32_t>(now()); }  // for timers; never goes back

  // The stamp for a reading that is taken now, or was at `tick_ms`, no later than the last advance().
  Stamp stamp() const { return now(); }
  Stamp stamp_at(uint32_t tick_ms) const { return stamper_.at(tick_ms); }

  // It was `unix_ms`, give or take `error_ms`, `ago_ms` before now. Touches no flash. False if that is absurd.
  bool sync(int64_t unix_ms, uint32_t error_ms, uint32_t ago_ms = 0, TimeSource source = TimeSource::own) {
    if (unix_ms < year_2020_ms || at_unix_ms(unix_ms) == 0) return false;
    const Stamp then = stamper_.before_now(ago_ms);
    error_ms = detail::error_steps(detail::smaller(error_ms, uint32_t{max_error_ms})) * detail::error_step_ms;
    trail_of(source).add(detail::SyncPoint{then, unix_ms, error_ms, source, false, false}, tick_);
    return true;
  }

  // It is `unix_ms` by a clock that nothing has checked.
  bool suggest(int64_t unix_ms) { return sync(unix_ms, 0, 0, TimeSource::suggested); }

  // Writes to flash what has to survive a reboot, if there is anything. `backlog` says that readings are piling up.
  [[gnu::noinline]] void save(bool backlog = false) { store(backlog ? backlog_refresh_ms : refresh_ms); }

  // Without a Carry, a sleep forgets the newest points. So one is stored if the next would come too late to prove the
  // times between. The sleep is taken to last `sleep_s`, or as long as the last point is old.
  void save_before_sleep(uint32_t sleep_s = 0) {
    const uint32_t left_ms = synced_within_ms - 2 * detail::smaller<uint32_t>(best().newest.error_ms, 2500);
    // Half the span that two points prove, less a fifth for a tick that is slow.
    const uint32_t proving_s = 1600 * left_ms / detail::larger<uint32_t>(tick_.stability_ppm, 1000);
    store(is_carried_ ? refresh_ms
                      : (2 * proving_s - detail::smaller(detail::larger(sleep_s, proving_s), 2 * proving_s)) * 1000);
  }

  // No reading older than a few seconds is pending, so older points may be overwritten when their space is needed.
  void release_old_points() { store_.release_old(); }

  // Each entry is written with the notes of `source`. After want_notes_saved(), the next save() writes one.
  void keep_notes_of(const detail::NoteSource& source) { store_.keep_notes_of(source); }
  void want_notes_saved() { are_notes_due_ = true; }
  bool has_notes() const { return store_.has_notes(); }
  bool read_note(void* note, size_t size) const { return store_.read_note(note, size); }

  // The point that says most of the present.
  [[gnu::noinline]] const detail::Trail& best() const {
    const detail::Trail* found = recent_.trails;
    for (const detail::Trail& trail : recent_.trails) {
      if (trail.newest.remoteness(now()) < found->newest.remoteness(now())) found = &trail;
    }
    return *found;
  }

  // How far another source, which has been heard within a day, is ahead of the best. 0 if all agree.
  [[gnu::noinline]] int64_t disagreement_ms() const {
    const detail::SyncPoint& point = best().newest;
    for (const detail::Trail& trail : recent_.trails) {
      const detail::SyncPoint& other = trail.newest;
      const bool is_earlier = other.stamp < point.stamp;
      const int64_t lead_ms =
          detail::estimate(is_earlier ? other : point, is_earlier ? point : other, point.stamp, tick_).lead_ms;
      if (detail::magnitude(lead_ms) > synced_within_ms && now() - other.stamp < day_ms) return lead_ms;
    }
    return 0;
  }

  detail::Estimate estimate() const {
    detail::Estimate found = detail::estimate(best().anchor, best().newest, now(), tick_);
    if (found.lead_ms == 0) found.lead_ms = disagreement_ms();
    return found;
  }

  Time time() const { return estimate().time(); }

  // The time of any stamp, from this run or an earlier one. This may search the journal.
  Time time_of(Stamp stamp) {
    if (!has_at_hand(stamp)) look_up(stamp);
    return time_of(stamp, bracket(stamp));
  }

  // The same in steps, for a caller that is reading another journal and has no stack for two readers.
  // Unless a stamp of the tick is at hand, look_up() has to search the journal before bracket() is asked. A run of
  // rising stamps needs few look-ups.
  bool has_at_hand(Stamp stamp) const { return store_.has_at_hand(stamp); }
  void look_up(Stamp stamp) { store_.look_up(stamp); }

  detail::Bracket bracket(Stamp stamp) const {
    detail::Bracket around = detail::Bracket();
    around.consider(store_.found().before, stamp);
    around.consider(store_.found().after, stamp);
    for (const detail::Trail& trail : recent_.trails) {
      around.consider(trail.newest, stamp);
      around.consider(trail.anchor, stamp);
    }
    return around;
  }

  // For a stamp of the tick, `bracket` is its own.
  Time time_of(Stamp stamp, const detail::Bracket& bracket) const {
    if (detail::epoch_of(stamp) == 0) return detail::Estimate{detail::ms_of(stamp), 0, 0}.time();
    // Past the newest point, the one before it gives the tick's rate.
    const detail::Trail& trail = best();
    const bool is_past = bracket.after.stamp == 0 && bracket.before.stamp == trail.newest.stamp;
    detail::Estimate found =
        detail::estimate(is_past ? trail.anchor : bracket.before, is_past ? trail.newest : bracket.after, stamp, tick_);
    if (found.lead_ms == 0) found.lead_ms = disagreement_ms();
    return found.time();
  }

  void report(detail::ClockReport& told) const {
    told.sent = now();
    told.id = static_cast<uint32_t>(journal().stream());
    told.tick = tick_;
    told.point_count = 0;
    for (const detail::Trail& trail : recent_.trails) {
      if (trail.newest.stamp != 0) told.points[told.point_count++] = &trail.newest;
    }
    // The last point of an epoch bears on readings that were delivered before it, so no record would bring it.
    const detail::SyncPoint& anchor = best().anchor;
    if (anchor.stamp != 0 && !anchor.shares_epoch(best().newest.stamp) && told.point_count < detail::time_source_count)
      told.points[told.point_count++] = &anchor;
  }

  // What the tick has counted since the stamp, which leaves out any time without power. For a time that the caller
  // gave, it is what a synced clock says, or else 0.
  int64_t least_age_ms(Stamp stamp) const {
    if (detail::epoch_of(stamp) != 0) return detail::larger<int64_t>(detail::ms_of(now()) - detail::ms_of(stamp), 0);
    const Time present = time();
    const bool is_known = present.quality == TimeQuality::synced && detail::ms_of(stamp) >= year_2000_ms;
    return is_known ? detail::larger<int64_t>(present.unix_ms - detail::ms_of(stamp), 0) : 0;
  }

  const Recent& recent() const { return recent_; }

  // recent() will be kept through deep sleep, so the flash need not hold a recent point. Returns whether something that
  // was kept before can be of this epoch.
  bool expect_carry() {
    const bool may_be_of_epoch = is_carried_ || stamper_.epoch_start() == 0;
    is_carried_ = true;
    return may_be_of_epoch;
  }

  bool is_carried() const { return is_carried_; }

  // After start(), with what was kept in this epoch.
  void restore(const Recent& kept) {
    for (size_t i = 0; i < detail::time_source_count; ++i) {
      if (kept.trails[i].newest.stamp >= recent_.trails[i].newest.stamp) recent_.trails[i] = kept.trails[i];
    }
  }

 private:
  static constexpr int64_t year_2000_ms = 946684800000;
  static constexpr int64_t year_2020_ms = 1577836800000;
  static constexpr uint32_t day_ms = 86400000;
  static constexpr uint32_t max_error_ms = 0x7FFF0000;
  static constexpr uint32_t refresh_ms = 21600000;
  static constexpr uint32_t backlog_refresh_ms = 900000;
  static constexpr uint32_t retry_ms = 60000;

  detail::Trail& trail_of(TimeSource source) { return recent_.trails[static_cast<size_t>(source)]; }

  [[gnu::noinline]] void store(uint32_t refresh_after_ms) {
    if (now() - failed_ < retry_ms) return;
    for (detail::Trail& trail : recent_.trails) {
      while (detail::SyncPoint* const point = trail.unsaved(refresh_after_ms, tick_)) {
        if (!write(*point)) return;
        point->is_stored = true;
      }
    }
    // A start reads the 32-bit tick against the newest entry, so that must be of this epoch and not grow old.
    if (are_notes_due_ || (now() - store_.last_written()) >> 30 != 0) write(store_.last_point());
    // The next start has to see the room that has been made.
    if (journal().unsaved() != 0 && !journal().flush()) failed_ = now();
  }

  bool write(const detail::SyncPoint& point) {
    store_.thin(detail::ms_of(now()));
    return append(point);
  }

  bool append(const detail::SyncPoint& point) {
    detail::ClockEntry entry = {point, detail::SyncPoint(), now(), stamper_.tick_offset(), tick_id_, 0, false, false};
    are_notes_due_ = !store_.append(entry);
    if (are_notes_due_) failed_ = now();
    return !are_notes_due_;
  }

  bool is_carried_ = false;
  bool are_notes_due_ = false;
  uint32_t tick_id_ = 0;
  TickQuality tick_ = TickQuality();
  Stamp failed_ = 0;  // when a write last did
  detail::Stamper stamper_;
  Recent recent_ = Recent();
  detail::PointStore store_;
};

}  // namespace larder
