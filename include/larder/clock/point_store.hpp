// Keeps sync points on flash, and finds those around a stamp. It stores few, so that they reach back as far as the
// delivered readings do.
#pragma once

#include "clock_entry.hpp"
#include "refusal_log.hpp"

namespace larder {
namespace detail {

class PointStore {
 public:
  Journal& journal() { return journal_; }
  const Journal& journal() const { return journal_; }

  RefusalLog& refusals() { return refusals_; }

  // Has the next save() write the refusals, unless that would push out a point that a pending reading needs.
  void want_refusals_saved() { are_refusals_due_ = true; }

  // The newest entry. Its `written` is 0 if there is none.
  const ClockEntry& newest() const { return newest_; }

  // The journal has turned a point away.
  bool is_full() const { return is_full_; }

  // A quarter of a sector is kept for refusals, and for epochs, without which a tick that ran on could not be believed.
  bool has_room_for_point() const {
    return has_room(larger(journal_.region().sector_size() / 4, entry_room()) + entry_room());
  }

  // False if the newest entry is not sound: a later epoch may then be hidden behind the one that was loaded.
  bool load(const TickQuality& tick, bool is_wake) {
    is_wake_ = is_wake;
    is_full_ = false;
    newest_ = ClockEntry();
    found_ = Bracket();
    found_until_ = remembered_from_ = 0;
    uint32_t seq = journal_.head();
    for (;; seq = 1) {
      JournalReader reader(journal_, seq);
      while (read_clock_entry(reader, newest_)) {
      }
      if (newest_.written != 0 || seq <= 1) break;
    }
    if (newest_.written == 0) newest_.point.forget_rate(tick);
    trust_no_further_than(tick, newest_);
    if (newest_.notes != 0 && refusals_.size() == 0) refusals_.load(journal_);
    return newest_.written != 0 && seq == journal_.head();
  }

  // A new epoch has to be recorded, whatever was turned away before it.
  void on_new_epoch() { is_full_ = false; }

  // Writes `entry` if it has news, if its point is `refresh_ms` newer than the stored one, or if its epoch is not on
  // flash yet. `is_last` says that power may be about to go.
  void save(ClockEntry& entry, const TickQuality& tick, uint32_t refresh_ms, bool is_last) {
    const Stamp now = entry.written;
    const bool is_vital = cannot_wait(entry, is_last);
    const bool has_refusals = are_refusals_due_ && has_room(2 * entry_room());
    are_refusals_due_ = false;
    if (is_full_ && now - tried_ < retry_ms && (has_failed_ || !(is_vital || has_refusals))) return;
    tried_ = now;
    const bool has_news = is_vital || is_worth_storing(entry, tick, refresh_ms);
    // A start reads the 32-bit tick against the newest entry, so that must not grow old.
    const bool must_record =
        has_refusals || epoch_of(newest_.written) != epoch_of(now) || (now - newest_.written) >> 30 != 0;
    if (has_news || must_record) write(entry, has_news, is_vital, must_record);
    // The next start has to see the room that has been made.
    if (journal_.unsaved() != 0 && !journal_.flush()) is_full_ = true;
  }

  // Lets all but the newest entry be overwritten when their space is needed.
  void release_old() {
    if (older_pending() == 0) return;
    journal_.release(journal_.delivered() + older_pending());
    is_full_ = false;
  }

  // Whether consider_for() has all that flash knows about `stamp`.
  bool has_at_hand(Stamp stamp) const {
    return stamp >= larger(newest_.point.stamp, newest_.suspect.stamp) || was_found(stamp);
  }

  // After a look-up: points from around `stamp` have been overwritten, and a jump may have been among them.
  bool has_forgotten(Stamp stamp) const { return stamp < remembered_from_; }

  // Searches the journal. The result serves every stamp from this one to the next point.
  [[gnu::noinline]] void look_up(Stamp stamp, const TickQuality& tick) {
    found_ = Bracket();
    found_from_ = stamp;
    found_until_ = start_of_epoch(stamp) + one_epoch;
    note_found(newest_);
    JournalReader reader(journal_, 1);
    for (ClockEntry entry; read_clock_entry(reader, entry);) {
      if (entry.follows_reuse) remembered_from_ = entry.point.stamp;
      trust_no_further_than(tick, entry);
      note_found(entry);
    }
  }

  // The earliest stamp of the corrections that were still owed at `since` or later, or 0. Those that have been repeated
  // once do not count, or a database that keeps falling behind might never get past them. Searches the journal.
  [[gnu::noinline]] Stamp corrected_from(Stamp since) const {
    Stamp found = 0;
    JournalReader reader(journal_, 1);
    for (ClockEntry entry; read_clock_entry(reader, entry);) {
      const bool is_owed = entry.corrections.owed_from != 0;
      if (entry.written < since && !is_owed) found = 0;
      if (is_owed) found = entry.corrections.is_repeat ? 0 : earlier(found, entry.corrections.owed_from);
    }
    return found;
  }

  // Reads no flash. Without a look-up, the points may be further from the stamp than they need be.
  void consider_for(Stamp stamp, Bracket& bracket) const {
    bracket.consider(found_.before, stamp);
    bracket.consider(found_.after, stamp);
    bracket.consider_suspect(found_.past_suspect, stamp);
    bracket.consider_suspect(found_.suspect, stamp);
    bracket.consider(newest_.point, stamp);
    bracket.consider_suspect(newest_.suspect, stamp);
  }

 private:
  static constexpr uint32_t retry_ms = 60000;
  static constexpr uint32_t worthy_miss_ms = 1000;
  static constexpr int64_t seqs_between_notes = 128;  // of how far corrections have got
  static constexpr uint8_t max_quick_stores = 8;

  // The entry may be from firmware that declared a steadier tick.
  [[gnu::noinline]] static void trust_no_further_than(const TickQuality& tick, ClockEntry& entry) {
    if (!entry.point.is_from_better_tick_than(tick)) return;
    entry.point.forget_rate(tick);
    entry.suspect.forget_rate(tick);
  }

  // How many entries before the newest and its notes are still needed.
  uint32_t older_pending() const {
    return journal_.pending() - smaller<uint32_t>(journal_.pending(), newest_.notes + 1U);
  }

  // A mark, the notes and an entry, at their largest.
  uint32_t entry_room() const {
    return (1 + refusals_.size()) * journal_.region().whole_units(32) +
           journal_.region().whole_units(max_clock_entry_size + 24);
  }

  bool has_room(uint32_t size) const { return older_pending() == 0 || journal_.has_room(size); }

  // Gives up the oldest points, even those that pending readings need, if there is no room for an entry and then an
  // epoch. That makes some old times `estimated`, where to leave the entry out could make new ones wrong.
  void make_room() {
    while (!has_room(2 * entry_room())) journal_.release(journal_.delivered() + 1);
  }

  [[gnu::always_inline]] void write(ClockEntry& entry, bool has_news, bool is_vital, bool must_record) {
    // A loop of reboots must not push out the points of pending readings. So the entry that takes the last room says
    // that later epochs may have gone unrecorded. Any other is followed by the next epoch's, whatever that costs.
    const bool may_go_unrecorded = newest_.is_last_epoch && !is_wake_;
    if (is_vital || (must_record && !may_go_unrecorded && !has_room(entry_room()))) make_room();
    const bool with_news = has_news && (is_vital || has_room_for_point());
    if (!with_news) {
      entry.point = newest_.point;
      entry.suspect = newest_.suspect;
      entry.standing = newest_.standing;
    }
    entry.is_last_epoch = !with_news && !is_wake_ && !has_room(2 * entry_room());
    const bool was_alone = older_pending() == 0;
    const bool wrote = (with_news || must_record) && append(entry);
    has_failed_ = is_vital && !wrote;
    is_full_ = !wrote || with_news != has_news;
    if (!wrote) return;
    // An entry that only repeats the points stands in for the one before it.
    newest_ = entry;
    if (!with_news && was_alone) journal_.release(journal_.delivered() + older_pending());
    found_until_ = 0;
    if (quick_stores_ < max_quick_stores) ++quick_stores_;
  }

  // A new entry stands in for a lone old one, which must not keep it out. Marks may have filled the sector after that.
  bool append(ClockEntry& entry) {
    for (bool may_release = older_pending() == 0;; may_release = false) {
      entry.notes = refusals_.append_to(journal_, entry.written, entry.tick_id);
      const Status status = append_clock_entry(journal_, entry);
      if (status != Status::full || !may_release) return static_cast<bool>(status);
      journal_.release(journal_.head());
    }
  }

  bool was_found(Stamp stamp) const { return stamp >= found_from_ && stamp < found_until_; }

  void note_found(const ClockEntry& entry) {
    found_.consider(entry.point, found_from_);
    found_.consider_suspect(entry.suspect, found_from_);
    if (entry.point.stamp > found_from_) found_until_ = smaller(found_until_, entry.point.stamp);
    if (entry.suspect.stamp >= found_from_) found_until_ = smaller(found_until_, entry.suspect.stamp + 1);
  }

  // Without this entry, the next start would call times `synced` that are in doubt, take any first time on trust, or
  // send the same corrections again.
  bool cannot_wait(const ClockEntry& entry, bool is_last) const {
    const bool has_new_doubt = entry.suspect.stamp != 0 && !newest_.suspect.shares_epoch(entry.suspect.stamp);
    const bool has_first_point = is_wake_ && !newest_.point.shares_epoch(entry.point.stamp);
    const bool has_progress = entry.corrections.owed_from != 0 ? entry.corrections.seqs_ahead_of(newest_.corrections) >
                                                                     (is_last ? 0 : seqs_between_notes)
                                                               : is_last && newest_.corrections.owed_from != 0;
    return has_new_doubt || has_first_point || has_progress || entry.corrections.goes_beyond(newest_.corrections);
  }

  static bool tells_more(const SyncPoint& old, const SyncPoint& point, uint32_t refresh_ms) {
    const int64_t allowed_miss_ms = int64_t{point.is_unchecked() ? 0 : point.error_ms} + worthy_miss_ms;
    return !old.shares_epoch(point.stamp) || point.stamp - old.stamp >= refresh_ms ||
           point.error_ms + worthy_miss_ms < old.error_ms || old.miss_ms(point.stamp, point.unix_ms) > allowed_miss_ms;
  }

  bool stands_otherwise(const ClockEntry& entry) const {
    const Standing& stored = newest_.standing;
    if ((entry.suspect.stamp == 0) != (newest_.suspect.stamp == 0)) return true;
    if (entry.corrections.owed_from != newest_.corrections.owed_from) return true;
    if ((entry.standing.contested_until_s == 0) != (stored.contested_until_s == 0)) return true;
    // Who has agreed with a line matters only to a run that goes on with that line.
    if (!is_wake_ || (entry.has_plain_standing() && newest_.has_plain_standing())) return false;
    return entry.standing.sources != stored.sources || entry.standing.is_lone_point != stored.is_lone_point;
  }

  [[gnu::noinline]] bool is_worth_storing(const ClockEntry& entry, const TickQuality& tick, uint32_t refresh_ms) const {
    if (!newest_.point.shares_epoch(entry.point.stamp)) return true;
    // Two time sources that disagree must not wear the flash. If they agree that time has passed, the tick has stopped.
    const bool has_time_passed = entry.written - newest_.written >= retry_ms ||
                                 (entry.standing.has_both() && entry.point.unix_ms - newest_.point.unix_ms >= retry_ms);
    if (quick_stores_ >= max_quick_stores && !has_time_passed) return false;
    if (stands_otherwise(entry)) return true;
    // A rate is confirmed over the span from the stored point on, so the first that is measured has to be stored.
    if (entry.point.has_measured_rate(tick) && !newest_.point.has_measured_rate(tick)) return true;
    return tells_more(newest_.point, entry.point, refresh_ms) ||
           (entry.suspect.stamp != 0 && tells_more(newest_.suspect, entry.suspect, refresh_ms));
  }

  ClockEntry newest_ = ClockEntry();
  Bracket found_ = Bracket();  // by the last look-up
  Stamp found_from_ = 0;
  Stamp found_until_ = 0;
  Stamp remembered_from_ = 0;
  Stamp tried_ = 0;
  uint8_t quick_stores_ = 0;
  bool are_refusals_due_ = false;
  bool is_wake_ = false;
  bool is_full_ = false;
  bool has_failed_ = false;  // to write an entry that could not wait
  RefusalLog refusals_;
  Journal journal_;
};

}  // namespace detail
}  // namespace larder
