// Stamps readings from a tick, and turns stamps into Unix time from the sync points that it is given, through reboots
// and sleep.
#pragma once

#include "point_store.hpp"
#include "stamper.hpp"
#include "suggestion.hpp"

namespace larder {

// A stamp's time, and whether it is to replace one that may have been sent before.
struct Dated {
  Time time;
  bool is_revised;
};

class Clock {
 public:
  // What is only in RAM. Kept through deep sleep, it saves asking for the time at each wake.
  struct Recent {
    detail::SyncPoint before_backlog;  // the trusted point at the last moment when there was no backlog
    detail::Arbiter arbiter;
  };

  // The clock's own journal, which must be open before start().
  Journal& journal() { return store_.journal(); }
  const Journal& journal() const { return store_.journal(); }

  // `tick_ran_on` says that the tick has counted without a break since the last run, as through deep sleep.
  // That is believed only if `tick_id`, the board's name for the count, is the last run's too.
  // `top_stamp` is the highest stamp in any lane. Touches no flash: call save() next.
  void start(const TickQuality& tick, uint32_t tick_ms, bool tick_ran_on, Stamp top_stamp, uint32_t tick_id = 0) {
    tick_ = tick;
    tick_id_ = tick_id;
    suggestion_ = detail::Suggestion();
    const bool is_newest = store_.load(tick, tick_ran_on);
    const detail::ClockEntry& stored = store_.newest();
    inherits_rate_ = stored.tick_id == tick_id && !stored.point.is_from_worse_tick_than(tick_);
    recent_ = Recent{stored.point, detail::Arbiter(stored.point, stored.suspect, stored.standing)};
    stamper_.resume(detail::larger(top_stamp, journal().top_stamp()), stored.tick_offset);
    corrections_ = detail::Corrections(stored.corrections);
    may_have_stamped_utc_ = was_full_at_start_ = !store_.has_room_for_point();
    is_carried_ = false;
    // A full journal may have turned away a later epoch, whose tick is the one that ran on.
    const bool is_same_count = is_newest && stored.tick_id == tick_id && !stored.is_last_epoch &&
                               detail::epoch_of(stored.written) == detail::epoch_of(now());
    if (!tick_ran_on || !is_same_count) stamper_.open_epoch(tick_ms);
    advance(tick_ms);
  }

  // Call with the board's tick at least every 24 days. A tick that goes back has been reset, and opens an epoch.
  Stamp advance(uint32_t tick_ms) {
    if (!stamper_.advance(tick_ms)) store_.on_new_epoch();
    return now();
  }

  // Some ticks stand still in a sleep that keeps RAM. The next advance() opens an epoch unless it finds half of this.
  void expect_sleep(uint32_t sleep_s) { stamper_.expect_sleep(sleep_s); }

  Stamp now() const { return stamper_.now(); }
  uint32_t now_ms() const { return static_cast<uint32_t>(now()); }  // for timers; never goes back
  Time time() const { return date_at_hand(now()).time; }

  // The stamp for a reading taken now. When sync points cannot be stored, a proven time is safer than a tick.
  Stamp stamp() const {
    if (!store_.is_full() && !was_full_at_start_) return now();
    const Time known = time();
    return known.quality == TimeQuality::synced ? at_unix_ms(known.unix_ms) : now();
  }

  // The stamp for a reading that was taken at `tick_ms`, no later than the last advance(), in the form that stamp()
  // has.
  Stamp stamp_at(uint32_t tick_ms) const {
    const Stamp then = stamper_.at(tick_ms);
    if (stamp() == now()) return then;
    const Time known = date_at_hand(then).time;
    return known.quality == TimeQuality::synced ? at_unix_ms(known.unix_ms) : then;
  }

  // It was `unix_ms`, give or take `error_ms`, `ago_ms` before now. Touches no flash. False if that is absurd.
  bool sync(int64_t unix_ms, uint32_t error_ms, uint32_t ago_ms = 0, TimeSource source = TimeSource::own) {
    if (is_absurd(unix_ms)) return false;
    const Stamp newest = detail::larger(latest().stamp, stamper_.epoch_start());
    if (now() - ago_ms < stamper_.epoch_start()) return true;
    suggestion_.note_dispute(latest(), now());
    // Points are heard in order. If another came during the round trip, this one is moved up to the present.
    const bool is_overtaken = now() - ago_ms < newest;
    const detail::SyncPoint point = is_overtaken ? new_point(now(), unix_ms + ago_ms, error_ms + ago_ms / 8)
                                                 : new_point(now() - ago_ms, unix_ms, error_ms);
    hear(point, source);
    return true;
  }

  // It is `unix_ms` by a clock that nothing has checked. That gives estimates until the epoch's first sync(), and from
  // then on it is a check on sync()'s source. Touches no flash. False if the time is absurd.
  bool suggest(int64_t unix_ms) {
    suggestion_.note_dispute(latest(), now());
    suggestion_.set(is_absurd(unix_ms) ? 0 : now(), unix_ms);
    if (is_absurd(unix_ms)) return false;
    recent_.arbiter.suggest(new_point(now(), unix_ms, detail::unchecked_error_ms));
    return true;
  }

  // How far the device's own clock is ahead of the time given for `stamp`. 0 if they agree, or that is not known.
  int64_t own_lead_ms(Stamp stamp) const {
    if (!latest().shares_epoch(stamp)) return 0;
    const int64_t lead_ms = suggestion_.lead_ms(latest());
    // Readings from before the receiver took the line are dated by the own source already.
    return lead_ms != 0 || corrections_.doubts(stamp) ? lead_ms : recent_.arbiter.own_lead_ms();
  }

  bool do_sources_disagree() const {
    return recent_.arbiter.do_sources_disagree() || suggestion_.lead_ms(latest()) != 0;
  }

  detail::Corrections& corrections() { return corrections_; }
  detail::RefusalLog& refusals() { return store_.refusals(); }
  void want_refusals_saved() { store_.want_refusals_saved(); }

  // A database has gone back to what it had at `stamp`, so it has lost the corrections since. Searches the journal.
  void repeat_corrections_since(Stamp stamp) {
    if (!corrections_.are_owed()) corrections_.owe(store_.corrected_from(stamp), true);
  }

  // The newest sync point, whether or not it is trusted.
  [[gnu::noinline]] const detail::SyncPoint& latest() const { return recent_.arbiter.latest(); }

  // Writes to flash what has to survive a reboot, if there is anything. `backlog` says that readings are piling up, and
  // `is_last` that power may be about to go.
  void save(bool backlog = false, bool is_last = false) { store(backlog ? backlog_refresh_ms : refresh_ms, is_last); }

  // Before a sleep. Without a Carry, the next run has only the stored point to check a new one against. So the latest
  // point is stored if the stored one has become too vague for that.
  void save_if_vague() {
    if (!is_carried_ && store_.newest().point.reach_ms(now()) > 3 * int64_t{synced_within_ms}) store(1, false);
  }

  // Before a sleep, so that they are counted exactly. A Carry holds the first lane's, without a write at each wake.
  void save_refusals_unless_carried() {
    const detail::Refusals* carried = nullptr;
    refusals().for_each_untold([&](const detail::Refusals& lane, const detail::RefusalNote& note) {
      if (is_carried_ && carried == nullptr) carried = &lane;
      if (&lane != carried && (note.in_this_run & (note.in_this_run - 1)) != 0) want_refusals_saved();
    });
  }

  // No reading older than a few seconds is pending, so older points may be overwritten when their space is needed.
  void release_old_points() {
    recent_.before_backlog = recent_.arbiter.trusted();
    store_.release_old();
    was_full_at_start_ = false;
  }

  // Whether a new sync point would improve the time of `stamp`.
  bool needs_sync_for(Stamp stamp) const {
    const detail::SyncPoint& point = recent_.arbiter.latest_settled();
    if (detail::epoch_of(stamp) == 0) return false;
    if (point.is_unchecked() || recent_.arbiter.awaits_receiver()) return true;
    if (stamp <= point.stamp) return false;
    if (latest().stamp != point.stamp) return true;  // the receiver can settle a suspect of our own source
    // Until a rate has been measured the drift may really be as large as the bound, so ask sooner.
    return !point.shares_epoch(stamp) ||
           point.reach_ms(stamp) > (point.has_measured_rate(tick_) ? synced_within_ms : point.error_ms + 2000);
  }

  // Whether a check of the present time would prove this stamp's time too. That needs a recent stamp, and sync points
  // that nothing contradicts.
  bool stands_or_falls_with_now(Stamp stamp) const {
    const detail::Arbiter& arbiter = recent_.arbiter;
    const detail::SyncPoint& point = arbiter.trusted();
    return arbiter.has_line_at(now()) && !arbiter.has_suspect() && !do_sources_disagree() && stamp >= point.stamp &&
           stamp <= now() && point.has_measured_rate(tick_) && !corrections_.doubts(stamp) &&
           point.reach_ms(now()) - point.reach_ms(stamp) <= max_drift_since_reading_ms;
  }

  // Gives the earliest and the latest that the present time can be. False if no sync point is recent enough.
  bool bound_time(int64_t& earliest_ms, int64_t& latest_ms) const {
    const detail::SyncPoint& point = recent_.arbiter.latest_settled();
    const int64_t by_line = recent_.arbiter.trusted().project(now());
    earliest_ms = detail::smaller(point.project(now()), by_line) - point.reach_ms(now());
    latest_ms = detail::larger(point.project(now()), by_line) + point.reach_ms(now());
    return point.proves(now(), point.project(now()));
  }

  // The time of a stamp. This may search the clock's journal.
  Time time_of(Stamp stamp) {
    if (!has_at_hand(stamp)) look_up(stamp);
    return date_at_hand(stamp).time;
  }

  // The three steps of time_of(). A run of rising stamps needs few look-ups.
  bool has_at_hand(Stamp stamp) const { return detail::epoch_of(stamp) == 0 || store_.has_at_hand(stamp); }
  void look_up(Stamp stamp) { store_.look_up(stamp, tick_); }

  // Dates a stamp from the points in RAM, and reads no flash.
  Dated date_at_hand(Stamp stamp) const {
    if (stamp == 0) return Dated{Time{0, TimeQuality::unknown}, false};
    if (detail::epoch_of(stamp) == 0) {
      const bool is_doubted = corrections_.doubts(stamp);
      return Dated{detail::graded(detail::ms_of(stamp), !is_doubted), is_doubted};
    }
    const detail::Bracket bracket = bracket_at_hand(stamp);
    const bool is_disputed = recent_.arbiter.is_contested() || corrections_.doubts(stamp);
    // A dispute takes back no time of an earlier epoch, which a database may have as synced for good reason.
    const bool is_taken_back = is_disputed && (latest().shares_epoch(stamp) || corrections_.is_owed(stamp));
    Dated dated = {detail::date(bracket, stamp, tick_), is_taken_back || bracket.has_jump(stamp)};
    const bool is_in_doubt =
        dated.is_revised || is_disputed || suggestion_.disputes(latest(), stamp) || store_.has_forgotten(stamp);
    if (is_in_doubt) dated.time.quality = TimeQuality::estimated;
    if (dated.time.quality == TimeQuality::estimated && corrections_.is_unconfirmed(stamp)) dated.is_revised = true;
    return dated;
  }

  // The least that a stamp's age can be. It is never more than the tick has counted, so a time source that jumps ahead
  // ages nothing. A power cut counts only if both times are synced, and so does the age of a time that the caller gave.
  int64_t least_age_ms(Stamp stamp) const {
    const Time then = date_at_hand(stamp).time;
    const Time present = time();
    const int64_t ticks = detail::epoch_of(stamp) == 0 ? 0 : detail::ms_of(now()) - detail::ms_of(stamp);
    const int64_t by_time = present.unix_ms - then.unix_ms;
    const bool needs_no_tick = detail::epoch_of(stamp) != detail::epoch_of(now()) &&
                               then.quality == TimeQuality::synced && present.quality == TimeQuality::synced;
    const int64_t age = then.unix_ms < year_2000_ms ? ticks : needs_no_tick ? by_time : detail::smaller(ticks, by_time);
    return detail::larger<int64_t>(age, 0);
  }

  const Recent& recent() const { return recent_; }

  // recent() will be kept through deep sleep, so the flash need not hold a recent point. Returns whether something that
  // was kept before can be of this epoch. The epoch's number does not prove that, since a full journal forgets it.
  bool expect_carry() {
    const bool may_be_of_epoch = is_carried_ || stamper_.epoch_start() == 0;
    is_carried_ = true;
    return may_be_of_epoch;
  }

  // After start(). Points from before the tick last stopped are ignored.
  void restore(const Recent& kept) {
    const Stamp stamp = kept.arbiter.latest().stamp;
    if (stamp >= latest().stamp && stamp <= now() && detail::epoch_of(stamp) == detail::epoch_of(now())) recent_ = kept;
  }

 private:
  static constexpr int64_t year_2000_ms = 946684800000;
  static constexpr int64_t year_2020_ms = 1577836800000;

  // A new point is stored if the last is this much older, even though it tells nothing new.
  static constexpr uint32_t refresh_ms = 21600000;
  static constexpr uint32_t backlog_refresh_ms = 900000;

  void store(uint32_t refresh_after_ms, bool is_last) {
    const detail::Arbiter& arbiter = recent_.arbiter;
    const detail::SyncPoint point = suggestion_.to_store(arbiter.trusted());
    detail::ClockEntry entry = {now(),
                                point,
                                arbiter.suspect(),
                                corrections_.kept(),
                                arbiter.standing(),
                                stamper_.tick_offset(),
                                tick_id_,
                                false,
                                false,
                                0};
    store_.save(entry, tick_, refresh_after_ms, is_last);
    may_have_stamped_utc_ = may_have_stamped_utc_ || store_.is_full();
  }

  static bool is_absurd(int64_t unix_ms) { return unix_ms < year_2020_ms || at_unix_ms(unix_ms) == 0; }

  // A new point starts with the rate that was last measured, if that was of this tick.
  detail::SyncPoint new_point(Stamp stamp, int64_t unix_ms, uint32_t error_ms) const {
    detail::SyncPoint point = {stamp, unix_ms, error_ms, recent_.arbiter.trusted().rate,
                               recent_.arbiter.trusted().rate_error};
    if (!inherits_rate_ && !recent_.arbiter.trusted().shares_epoch(stamp)) point.forget_rate(tick_);
    return point;
  }

  detail::Bracket bracket_at_hand(Stamp stamp) const {
    const detail::SyncPoint& trusted = recent_.arbiter.trusted();
    detail::Bracket bracket = detail::Bracket();
    store_.consider_for(stamp, bracket);
    bracket.consider(recent_.before_backlog, stamp);
    bracket.consider(trusted, stamp);
    bracket.consider_suspect(recent_.arbiter.suspect(), stamp);
    // A suspect may be off the line only because the rate was measured wrongly, so that rate must not refute it.
    bracket.suspect.doubt_rate(tick_);
    bracket.past_suspect.doubt_rate(tick_);
    // A rate that is better known today can show up a step that looked like drift at the time.
    if (bracket.before.shares_epoch(bracket.after.stamp) && trusted.rate_error < bracket.before.rate_error &&
        !bracket.before.is_from_worse_tick_than(tick_)) {
      bracket.before.rate = trusted.rate;
      bracket.before.rate_error = trusted.rate_error;
    }
    return bracket;
  }

  void hear(const detail::SyncPoint& point, TimeSource source) {
    const detail::SyncPoint line = recent_.arbiter.trusted();
    const bool had_line = recent_.arbiter.has_line_at(point.stamp);
    const bool is_jump = had_line && !recent_.arbiter.has_suspect() && !line.agrees_with(point);
    const bool was_checked = recent_.arbiter.standing().has(TimeSource::receiver) && !recent_.arbiter.is_contested();
    // A power cut has ended the dispute, and nothing can now show who was right.
    if (!had_line && recent_.arbiter.is_contested()) corrections_.doubt_until(detail::start_of_epoch(point.stamp));
    const detail::Arbiter::Verdict verdict = recent_.arbiter.hear(point, source);
    if (verdict.extends_line) detail::measure_rate(store_.newest().point, recent_.arbiter.trusted(), tick_);
    if (verdict.revised_from != 0) corrections_.owe(verdict.revised_from);
    // A line that has given way, and that the receiver had not borne out, may have been wrong all along.
    if (had_line && verdict.starts_line && !was_checked) {
      corrections_.doubt_until(point.stamp);
      if (recent_.arbiter.standing().has_both()) corrections_.owe(detail::start_of_epoch(point.stamp));
    }
    if (is_jump && may_have_stamped_utc_) {
      corrections_.doubt_utc(line.project(verdict.revised_from != 0 ? verdict.revised_from : line.stamp),
                             line.project(now()));
    }
    if (verdict.extends_line) may_have_stamped_utc_ = store_.is_full() || was_full_at_start_;
  }

  bool inherits_rate_ = false;  // from the last run
  bool is_carried_ = false;
  bool was_full_at_start_ = false;
  bool may_have_stamped_utc_ = false;  // since the trusted point
  uint32_t tick_id_ = 0;
  detail::Stamper stamper_;
  detail::Corrections corrections_;
  Recent recent_ = Recent();
  detail::Suggestion suggestion_;
  TickQuality tick_ = TickQuality();
  detail::PointStore store_;
};

}  // namespace larder
