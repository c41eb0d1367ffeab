// Holds one lane of one device to the promise. It knows the truth about each reading, and compares with that what the
// device lets go of and what each database takes in.
#pragma once

#include <array>
#include <iomanip>
#include <set>
#include "../../server/batch.hpp"
#include "../../status.hpp"

#include "result.hpp"
#include "time_witness.hpp"
#include "words.hpp"

namespace larder::sim {

// A lane as its device sees it.
struct LaneView {
  uint64_t stream = 0;
  uint32_t head = 0;
  uint32_t delivered = 0;    // the device will not send these again unless asked
  uint32_t room = 0;         // in sectors: its share, less what another lane holds over its own after a rollback
  uint32_t sector = 0;       // counts those that the lane has opened
  uint32_t place = 0;        // of that sector in the region
  uint32_t unsealed = 0;     // of the newest seqs, those that a full lane cannot send until older ones have gone
  uint32_t tried = 0;        // while readings are being passed over: how far that has got
  uint32_t first_seq = 0;    // of the newest sector
  bool is_on_trust = false;  // the mount took the last write before it for whole, and none has followed
};

// A sector has been erased, or that has been tried.
struct Erase {
  uint32_t place;
  uint64_t erases;  // of the whole flash, so far
  bool is_cut;      // power failed in the same call
};

struct Truth {
  int64_t unix_ms;
  std::string values;
  std::string child{};
};

// What a lane's checker knows of the world around it.
struct Setting {
  const testing::Timeline& timeline;
  const TimeWitness& witness;
  size_t databases;
  size_t bytes_sure_to_fit;  // a reading with no more JSON than this is never too large to append
  bool takes_parts = true;   // the receivers say that they do
  bool is_plain = false;     // the backend has no receipts, and is told of no loss
  bool has_history = false;  // and a topic of its own for all but the newest reading
  // Times must be as good as their points allow, and children and counts of refusals true. That is for Larder to prove,
  // with firmware of which all is known.
  bool is_strict = true;
};

class Checker {
 public:
  using Rows = server::MemoryStore::Rows;

  Checker(const std::string& device, LanePlan plan, const Setting& setting, Result& result);

  // The device's side. Call observe() after each thing that it does.
  void observe(const LaneView& view);
  void before_append();
  void on_accepted(uint32_t seq, Truth truth);
  void on_refused(Status why, size_t bytes);
  void on_interrupted(Truth truth);  // power failed inside append, so the reading may be on flash or not
  void on_found(uint32_t seq, Truth truth) { interrupted_.emplace(seq, std::move(truth)); }  // such a one, after a boot
  void on_flash_cut() { was_cut_ = true; }
  void on_erase(const Erase& erase, bool is_dropped);  // `is_dropped` if the firmware lacks this lane
  void on_plain_sent(server::Seq seq, bool is_history = false);
  void allow(const LanePlan& plan);  // other firmware has given the lane these rules

  // For firmware that goes on taking readings: those after now need not have arrived when the run ends.
  void demand_no_more() { horizon_ = view_.head; }

  // The broker would not take a message that held this seq alone, for its size.
  void on_too_large(server::Seq seq) {
    entry(seq).is_too_large = true;
    on_failed(seq);
  }
  void on_acknowledged_and_dropped(server::Seq seq) { entry(seq).was_dropped_by_broker = true; }
  // That, or a database has failed on its row.
  void on_failed(server::Seq seq) {
    entry(seq).first_failed_ms = std::min(entry(seq).first_failed_ms, setting_.timeline.now_ms());
  }

  // A database's side: 0 is the first, which the counts are of. `rows` are the stream's, and null if it has none.
  // Returns how many of the batch's readings the database had already.
  size_t on_commit(const server::Batch& batch, const Rows& rows, size_t database = 0);
  void on_restore(const Rows* after, size_t database = 0);

  // Once, after healing: checks every row again, and adds this lane to the result's counts.
  void audit(const Rows* rows, size_t database = 0);

  void breach(server::Seq seq, const std::string& what, Promise promise = Promise::arrives);

  [[nodiscard]] const server::StreamKey& key() const { return key_; }

  // Over all databases: the accepted readings that one knows nothing of.
  [[nodiscard]] int64_t open() const;
  [[nodiscard]] bool is_drained() const;

  // Of the accepted readings that no database has had: how many the broker has refused for their size, and the others.
  [[nodiscard]] int64_t waiting(bool is_too_large) const;

  // Whether the device may have let go of this seq for a reason of its lane's, and so cannot send it again.
  [[nodiscard]] bool may_be_gone(server::Seq seq) const { return cause_of_gap(seq) != nullptr; }

  [[nodiscard]] const LaneView& view() const { return view_; }

  // Once, when all that can pass the broker's limit on size has had its time.
  void audit_unhindered();
  [[nodiscard]] bool is_plain() const { return setting_.is_plain; }
  [[nodiscard]] bool takes_parts() const { return setting_.takes_parts; }

  // Calls what is open now the backlog.
  void mark_backlog();
  [[nodiscard]] int64_t backlog() const { return backlog_; }

  // Calls the last accepted reading the newest.
  void mark_newest() { newest_ = last_accepted_; }
  [[nodiscard]] bool is_newest_open() const;

 private:
  enum class Fate : uint8_t { open, stored, lost };

  // A seq as one database has it.
  struct Row {
    Fate fate = Fate::open;
    bool was_missed = false;  // a restore took it away, or the other database settled it first
  };

  struct Database {
    int64_t open = 0;
  };

  // One that the lane has opened.
  struct Sector {
    uint32_t ordinal;
    uint32_t place;
    uint64_t erases;  // of the whole flash, up to the one that opened it
    uint32_t least_room;
    bool is_erased = false;
    bool was_due = false;  // to be erased, when it was
    bool was_cut = false;  // then
  };

  struct Entry {
    std::optional<Truth> accepted;
    size_t sector = 0;          // an index of sectors_
    const char* gap = nullptr;  // why a plain node let go of it
    std::array<Row, 2> rows;
    int64_t first_failed_ms = INT64_MAX;
    bool is_too_large = false;
    bool was_on_trust = false;
    bool was_dropped_by_broker = false;
    bool was_settled = false;  // by any database, even one that has since been replaced
  };

  Entry& entry(server::Seq seq);
  void breach(server::Seq seq, size_t database, const std::string& what, Promise promise = Promise::arrives);
  void set_fate(server::Seq seq, Fate fate, size_t database);
  void check_seq(server::Seq seq, const Rows& rows, size_t database);
  void check_reading(const server::Reading& reading, size_t database);
  void note_copy(const server::Reading& copy, size_t database);
  void audit_times(const Rows& rows, size_t database);
  void audit_refusals(const Rows& rows);
  void audit_second(server::Seq seq);
  void follow_sectors(const LaneView& view);
  void on_freed(server::Seq seq);
  void count(server::Seq seq, const Rows* rows);
  void count_time(const server::Reading& reading);
  const Truth* truth_of(const server::Reading& reading);
  [[nodiscard]] bool is_justified(server::Seq seq, const std::string& reason, size_t database) const;
  [[nodiscard]] bool is_given_up_rightly(server::Seq seq, std::string_view reason) const;
  [[nodiscard]] bool is_overwritten_rightly(const Entry& lost, size_t database) const;
  [[nodiscard]] const char* cause_of_gap(server::Seq seq) const;
  [[nodiscard]] std::string loss_reason(const Rows& rows, server::Seq seq) const;
  [[nodiscard]] bool is_all_delivered() const { return view_.delivered >= std::min<server::Seq>(view_.head, horizon_); }
  [[nodiscard]] bool is_in_the_way(uint32_t sector) const { return view_.sector + 1 >= sector + view_.room; }

  server::StreamKey key_;
  LanePlan plan_;
  Setting setting_;
  Result& result_;
  LaneView view_;
  std::vector<Entry> entries_;  // by seq, from 1
  std::multimap<server::Seq, Truth> interrupted_;
  std::map<std::string, std::multiset<server::Seq>> refused_;  // by cause: the head at the time of each
  std::vector<Sector> sectors_ = {{0, UINT32_MAX, 0, 0}};      // the first stands for none
  std::map<uint32_t, uint64_t> erases_at_;                     // of the whole flash, when each place was last erased
  uint32_t last_in_the_way_ = 0;                               // of an append: the ordinal of a sector
  server::Seq horizon_ = INT64_MAX;
  server::Seq last_plain_sent_ = 0;
  uint32_t last_accepted_ = 0;
  uint32_t last_full_head_ = 0;
  uint32_t checked_delivered_ = 0;
  uint32_t backlog_head_ = 0;
  uint32_t newest_ = 0;
  std::vector<Database> databases_;
  int64_t backlog_ = 0;
  bool was_cut_ = false;
};

// Empty if the time is as good as it claims.
inline std::string fault_in_time(const server::Reading& reading, const Truth& truth) {
  const bool is_synced = reading.time_quality == server::TimeQuality::synced;
  const int64_t bound_ms = std::min(reading.ts_error_ms.value_or(INT64_MAX), is_synced ? synced_within_ms : INT64_MAX);
  const int64_t error_ms = reading.ts - truth.unix_ms;
  if (std::abs(error_ms) <= bound_ms) return "";
  return words("is {} with a bound of {} ms, and is {} ms out", name_of(reading.time_quality), bound_ms, error_ms);
}

inline Checker::Checker(const std::string& device, LanePlan plan, const Setting& setting, Result& result)
    : key_{device, plan.name, ""},
      plan_(std::move(plan)),
      setting_(setting),
      result_(result),
      databases_(setting.databases) {}

inline void Checker::observe(const LaneView& view) {
  if (view.stream != view_.stream) {
    if (last_accepted_ != 0) breach(last_accepted_, "was accepted, and then the journal began a new stream");
    std::ostringstream id;
    id << std::hex << std::setw(16) << std::setfill('0') << view.stream;
    key_.stream = id.str();
  }
  if (view.head < last_accepted_ && view.head != view_.head) breach(last_accepted_, "was accepted, and is gone");
  follow_sectors(view);
  view_ = view;
  for (server::Seq seq = last_accepted_ + 1; view.is_on_trust && seq <= view.head; ++seq)
    entry(seq).was_on_trust = true;
  while (checked_delivered_ < view.delivered) on_freed(++checked_delivered_);
}

inline void Checker::follow_sectors(const LaneView& view) {
  const size_t before = sectors_.size() - 1;
  if (view.sector != view_.sector || view.place != view_.place)
    sectors_.push_back({view.sector, view.place, erases_at_[view.place], view.room});
  for (server::Seq seq = view_.head + 1; seq <= view.head; ++seq)
    entry(seq).sector = seq < view.first_seq ? before : sectors_.size() - 1;
  if (view.room >= view_.room) return;
  for (Sector& sector : sectors_) sector.least_room = std::min(sector.least_room, view.room);
}

inline void Checker::on_freed(server::Seq seq) {
  Entry& freed = entry(seq);
  if (freed.was_settled) return;
  if (setting_.is_plain) freed.gap = freed.was_dropped_by_broker ? "dropped by the broker" : cause_of_gap(seq);
  if (freed.gap == nullptr) return breach(seq, "was freed before the database had it");
  set_fate(seq, Fate::lost, 0);
}

// Sectors take turns, so all others of the lane's room are erased first: one ahead of its use, and this one too. A
// lane that the firmware lacks gives up its sectors as soon as it is delivered.
inline void Checker::on_erase(const Erase& erase, bool is_dropped) {
  erases_at_[erase.place] = erase.erases;
  const auto is_delivered = [](const Entry& one) { return !one.accepted || one.was_settled; };
  for (Sector& sector : sectors_) {
    if (sector.place != erase.place || std::exchange(sector.is_erased, true)) continue;
    sector.was_cut = erase.is_cut;
    sector.was_due = erase.erases - sector.erases + 2 >= sector.least_room ||
                     (is_dropped && std::all_of(entries_.begin(), entries_.end(), is_delivered));
  }
}

inline void Checker::before_append() {
  if (is_in_the_way(last_in_the_way_ + 1)) last_in_the_way_ = view_.sector + 1 - view_.room;
}

// Plain readings go oldest first, unless they have a topic for history. Then only the newest goes to the other.
inline void Checker::on_plain_sent(server::Seq seq, bool is_history) {
  if (setting_.has_history) {
    if (!is_history && seq < last_accepted_) breach(seq, "went to the state topic, and was not the newest");
    return;
  }
  for (; last_plain_sent_ + 1 < seq; ++last_plain_sent_) {
    if (!may_be_gone(last_plain_sent_ + 1)) breach(seq, "was sent before an older one");
  }
  last_plain_sent_ = std::max(last_plain_sent_, seq);
}

inline void Checker::allow(const LanePlan& plan) {
  plan_.drop_oldest = plan_.drop_oldest || plan.drop_oldest;
  plan_.max_age_s = std::min(plan_.max_age_s - 1, plan.max_age_s - 1) + 1;  // 0 is none
}

inline void Checker::on_accepted(uint32_t seq, Truth truth) {
  Entry& accepted = entry(seq);
  if (accepted.accepted || accepted.was_settled) return breach(seq, "names a second reading", Promise::once);
  accepted.accepted = std::move(truth);
  accepted.sector = sectors_.size() - 1;
  last_accepted_ = seq;
  for (Database& database : databases_) database.open += seq <= horizon_ ? 1 : 0;
}

inline void Checker::on_refused(Status why, size_t bytes) {
  refused_[why == Status::full ? "full" : "bad_reading"].insert(view_.head);
  if (why == Status::full) last_full_head_ = view_.head;
  if (why == Status::too_large && bytes > setting_.bytes_sure_to_fit) {
    ++result_.counts.too_large;
    return;
  }
  ++result_.counts.refused;
  // A lane that drops its oldest can give up any sector but the newest.
  const bool keeps_older = view_.delivered < view_.head && !plan_.drop_oldest;
  const uint32_t oldest_kept = keeps_older ? sectors_[entry(view_.delivered + 1).sector].ordinal : view_.sector;
  if (why != Status::full || !is_in_the_way(oldest_kept)) {
    breach(view_.head + 1, words("was refused without cause: {}", why.c_str()));
  }
}

inline void Checker::on_interrupted(Truth truth) {
  ++result_.counts.not_taken;
  interrupted_.emplace(view_.head + 1, std::move(truth));
}

inline size_t Checker::on_commit(const server::Batch& batch, const Rows& rows, size_t database) {
  if (batch.key.stream != key_.stream || batch.range.last > view_.head) {
    breach(batch.range.last, words("of stream {} was sent, and the device does not have it", batch.key.stream));
    return 0;
  }
  const auto copies = std::count_if(batch.readings.begin(), batch.readings.end(), [&](const server::Reading& copy) {
    return entry(copy.seq).rows[database].fate == Fate::stored;
  });
  if (database == 0) result_.counts.wire_duplicates += copies;
  for (const server::Reading& copy : batch.readings) note_copy(copy, database);
  for (server::Seq seq = batch.range.first; seq <= batch.range.last; ++seq) {
    check_seq(seq, rows, database);
    if (entry(seq).rows[database].fate == Fate::open)
      breach(seq, database, "was committed, and is neither stored nor lost");
  }
  return static_cast<size_t>(copies);
}

inline void Checker::on_restore(const Rows* after, size_t database) {
  for (server::Seq seq = 1; seq <= static_cast<server::Seq>(entries_.size()); ++seq) {
    Fate fate = Fate::open;
    if (after != nullptr && !loss_reason(*after, seq).empty()) fate = Fate::lost;
    if (after != nullptr && after->readings.count(seq) != 0) fate = Fate::stored;
    Row& row = entry(seq).rows[database];
    if (fate != row.fate) row.was_missed = true;
    set_fate(seq, fate, database);
  }
}

inline void Checker::audit(const Rows* rows, size_t database) {
  server::Seq last = last_accepted_;
  if (rows != nullptr) {
    last = std::max({last, rows->stream.head, rows->readings.empty() ? 0 : rows->readings.rbegin()->first});
  }
  for (server::Seq seq = 1; seq <= std::min(last, horizon_); ++seq) {
    if (rows != nullptr) check_seq(seq, *rows, database);
    if (database == 0) {
      count(seq, rows);
    } else {
      audit_second(seq);
    }
  }
  if (rows != nullptr) audit_times(*rows, database);
  if (rows != nullptr && database == 0 && setting_.is_strict) audit_refusals(*rows);
  if (database == 0 && databases_[0].open == 0 && !is_all_delivered())
    breach(view_.delivered + 1, "has no receipt after healing");
}

// An append that power cut short may have been refused too.
inline void Checker::audit_refusals(const Rows& rows) {
  std::map<std::string, int64_t> stored;
  for (const auto& [name, refusal] : rows.refusals) {
    result_.counts.refusals_stored += refusal.count;
    const std::multiset<server::Seq>& heads = refused_[refusal.cause];
    if (heads.count(refusal.after_seq) == 0 && interrupted_.empty())
      breach(refusal.after_seq, "is said to be followed by a refusal, and was not");
    if ((stored[refusal.cause] += refusal.count) > static_cast<int64_t>(heads.size() + interrupted_.size()))
      breach(refusal.after_seq, "is said to be followed by more refusals than there were");
  }
}

inline void Checker::audit_unhindered() {
  result_.counts.stuck += waiting(true);
  if (waiting(true) != 0 && setting_.takes_parts)
    breach(view_.delivered + 1, "is too large, and has not gone in parts");
  if (waiting(true) != 0 && waiting(false) != 0)
    breach(view_.delivered + 1, words("is too large, and holds up {} readings that are not", waiting(false)));
}

inline void Checker::audit_second(server::Seq seq) {
  if (entry(seq).rows[1].fate == Fate::open) breach(seq, 1, "is neither stored nor lost after healing");
}

// Every time that the promise covers is within its bound and in order. Doubting all of them fails too.
inline void Checker::audit_times(const Rows& rows, size_t database) {
  Counts unused;
  Counts& counts = database == 0 ? result_.counts : unused;
  int64_t provable = 0;
  int64_t proven = 0;
  int64_t latest_ms = 0;
  bool was_covered = true;
  for (const auto& [seq, reading] : rows.readings) {
    const Truth* truth = truth_of(reading);
    if (truth == nullptr || reading.stamp == 0 || seq > horizon_) continue;
    const TimeWitness::Duty duty = setting_.witness.duty(database, reading, truth->unix_ms);
    const std::string fault = fault_in_time(reading, *truth);
    const int64_t early_ms = std::exchange(latest_ms, reading.ts) - reading.ts;
    counts.out_of_order += static_cast<int64_t>(early_ms > 0);
    if (duty.is_provable) {
      ++provable;
      proven += reading.time_quality == server::TimeQuality::synced ? 1 : 0;
    }
    if (!duty.is_covered) ++counts.uncovered;
    counts.out_of_bound += static_cast<int64_t>(!duty.is_covered && !fault.empty());
    if (std::exchange(was_covered, duty.is_covered) && duty.is_covered && early_ms > 0)
      breach(seq, database, words("is dated {} ms before the one before it", early_ms), Promise::on_time);
    if (duty.is_covered && !fault.empty()) breach(seq, database, fault, Promise::on_time);
    if (setting_.is_strict && reading.ts_error_ms.value_or(INT64_MAX) > duty.widest_ms) {
      breach(
          seq, database,
          words("has a bound of {} ms, and its points prove {} ms", reading.ts_error_ms.value_or(-1), duty.widest_ms));
    }
  }
  counts.provable += provable;
  counts.proven += proven;
  // What is provable is itself an estimate, so a few rows show nothing.
  if (setting_.is_strict && 4 * (proven + 5) < 3 * provable)
    breach(1, database, words("and its lane have {} synced times, where {} could be", proven, provable));
}

inline int64_t Checker::open() const {
  int64_t open = 0;
  for (const Database& database : databases_) open += database.open;
  return open;
}

inline bool Checker::is_drained() const {
  // open() counts only accepted readings, and a database that was restored or away waits for spent seqs too.
  const auto is_missed = [this](const Entry& one) {
    return one.was_settled && (one.rows[0].fate == Fate::open || one.rows[databases_.size() - 1].fate == Fate::open);
  };
  return open() == 0 && is_all_delivered() && std::none_of(entries_.begin(), entries_.end(), is_missed);
}

inline int64_t Checker::waiting(bool is_too_large) const {
  return std::count_if(
      entries_.begin(),
      entries_.begin() + static_cast<ptrdiff_t>(std::min<size_t>(entries_.size(), view_.head - view_.unsealed)),
      [is_too_large](const Entry& one) {
        return one.accepted && !one.was_settled && one.is_too_large == is_too_large;
      });
}

inline void Checker::mark_backlog() {
  backlog_head_ = newest_ = last_accepted_;
  backlog_ = databases_[0].open;
}

inline bool Checker::is_newest_open() const { return newest_ != 0 && entries_[newest_ - 1].rows[0].fate == Fate::open; }

inline void Checker::breach(server::Seq seq, const std::string& what, Promise promise) {
  const int64_t now_ms = setting_.timeline.now_ms();
  const bool is_known = seq >= 1 && seq <= static_cast<server::Seq>(entries_.size()) && entry(seq).accepted;
  const int64_t taken_ms = is_known ? entry(seq).accepted->unix_ms - setting_.timeline.unix_ms() + now_ms : -1;
  result_.breaches.add(words("at {} s, {}/{} seq {} {}", now_ms / 1000, key_.device, key_.lane, seq, what),
                       {promise, now_ms, taken_ms});
}

inline void Checker::breach(server::Seq seq, size_t database, const std::string& what, Promise promise) {
  breach(seq, database == 0 ? what : what + ", in the second database", promise);
}

inline Checker::Entry& Checker::entry(server::Seq seq) {
  const auto index = static_cast<size_t>(seq - 1);
  if (index >= entries_.size()) entries_.resize(index + 1);
  return entries_[index];
}

inline void Checker::set_fate(server::Seq seq, Fate fate, size_t database) {
  Entry& changed = entry(seq);
  Row& row = changed.rows[database];
  if (changed.accepted && seq <= horizon_) {
    const int change = (fate == Fate::open ? 1 : 0) - (row.fate == Fate::open ? 1 : 0);
    databases_[database].open += change;
    if (database == 0 && seq <= backlog_head_) backlog_ += change;
  }
  row.fate = fate;
  Row& other = changed.rows[1 - database];
  if (fate != Fate::open && other.fate == Fate::open) other.was_missed = true;
  changed.was_settled = changed.was_settled || fate != Fate::open;
}

inline void Checker::check_seq(server::Seq seq, const Rows& rows, size_t database) {
  const auto reading = rows.readings.find(seq);
  const std::string reason = loss_reason(rows, seq);
  const Fate fate = reading != rows.readings.end() ? Fate::stored : reason.empty() ? Fate::open : Fate::lost;
  const Fate before = entry(seq).rows[database].fate;
  if (rows.conflicts.count(seq) != 0) breach(seq, database, "has a conflict", Promise::once);
  if (fate == Fate::stored && !reason.empty())
    breach(seq, database, "is both stored and declared " + reason, Promise::once);
  if (fate == Fate::stored) check_reading(reading->second, database);
  if (fate != Fate::stored && before == Fate::stored) breach(seq, database, "was stored, and no longer is");
  if (fate == Fate::lost && before == Fate::open && !is_justified(seq, reason, database)) {
    breach(seq, database, words("was declared {} without cause", reason));
  }
  set_fate(seq, fate, database);
}

inline const Truth* Checker::truth_of(const server::Reading& reading) {
  if (const std::optional<Truth>& accepted = entry(reading.seq).accepted) return &*accepted;
  for (auto [at, end] = interrupted_.equal_range(reading.seq); at != end; ++at) {
    if (at->second.values == reading.payload) return &at->second;
  }
  return nullptr;
}

inline void Checker::check_reading(const server::Reading& reading, size_t database) {
  const Truth* truth = truth_of(reading);
  if (truth == nullptr) return breach(reading.seq, database, "is stored, and was never taken", Promise::unchanged);
  if (truth->values != reading.payload) {
    breach(reading.seq, database, words("is stored as {}, and was taken as {}", reading.payload, truth->values),
           Promise::unchanged);
  }
  if (setting_.is_strict && truth->child != reading.child)
    breach(reading.seq, database, words("is stored as child '{}', and was '{}'", reading.child, truth->child),
           Promise::unchanged);
  // Where a clock may have a fault, the receiver has until the end to put a time right. A plain one stays wrong.
  const std::string fault = fault_in_time(reading, *truth);
  if (!fault.empty() && (!setting_.witness.may_have_faults() || (reading.stamp == 0 && !setting_.is_plain)))
    breach(reading.seq, database, fault, Promise::on_time);
}

// `copy` is as it was sent.
inline void Checker::note_copy(const server::Reading& copy, size_t database) {
  const Row& row = entry(copy.seq).rows[database];
  const bool was_left_behind = row.fate == Fate::open && entry(copy.seq).rows[1 - database].fate != Fate::open;
  if (was_left_behind && copy.seq <= view_.delivered) ++result_.counts.caught_up;
}

// Empty unless the seq is declared lost, or is a gap among plain readings.
inline std::string Checker::loss_reason(const Rows& rows, server::Seq seq) const {
  const auto index = static_cast<size_t>(seq - 1);
  if (index < entries_.size() && entries_[index].gap != nullptr && rows.readings.count(seq) == 0)
    return entries_[index].gap;
  const auto span = rows.spans.lower_bound(seq);
  return span != rows.spans.end() && span->second.range.first <= seq ? span->second.reason : "";
}

inline bool Checker::is_justified(server::Seq seq, const std::string& reason, size_t database) const {
  const Entry& lost = entries_[static_cast<size_t>(seq - 1)];
  if (reason == "overwritten") return is_overwritten_rightly(lost, database);
  if (reason != "damaged") return is_given_up_rightly(seq, reason);
  // A write that a cut ended can read as whole at a mount, and fail later. So can the mark that called others torn.
  if (!lost.accepted && lost.was_on_trust) return true;
  // A cut in the erase that reuses a delivered sector leaves what looks like damage.
  return sectors_[lost.sector].was_cut && is_overwritten_rightly(lost, database);
}

inline bool Checker::is_given_up_rightly(server::Seq seq, std::string_view reason) const {
  const Entry& lost = entries_[static_cast<size_t>(seq - 1)];
  if (reason == "torn") return !lost.accepted && was_cut_;
  if (reason == "evicted") return plan_.drop_oldest && sectors_[lost.sector].ordinal <= last_in_the_way_;
  if (reason == "undeliverable") {
    const auto is_stored = [](const Entry& later) { return later.accepted && later.was_settled; };
    // It has had an hour, by a tick that may be an eighth fast.
    return lost.first_failed_ms <= setting_.timeline.now_ms() - 3'200'000 && seq <= last_full_head_ &&
           std::any_of(entries_.begin() + seq, entries_.end(), is_stored);
  }
  if (reason == "oversize")
    return !setting_.takes_parts && (!lost.accepted || lost.accepted->values.size() > setting_.bytes_sure_to_fit);
  if (reason != "expired" || plan_.max_age_s == 0) return false;
  if (!lost.accepted) return true;
  // The age is measured by a tick that may be an eighth fast.
  const int64_t age_ms = setting_.timeline.unix_ms() - lost.accepted->unix_ms;
  return age_ms + age_ms / 8 >= int64_t{plan_.max_age_s} * 1000;
}

// To give up a sector is to give up all before it too.
inline bool Checker::is_overwritten_rightly(const Entry& lost, size_t database) const {
  const Sector& sector = sectors_[lost.sector];
  const bool gives_up = plan_.drop_oldest || plan_.max_age_s != 0;
  return lost.rows[database].was_missed && (sector.was_due || (gives_up && sector.ordinal <= last_in_the_way_));
}

// Null if there is none.
inline const char* Checker::cause_of_gap(server::Seq seq) const {
  for (const char* reason : {"torn", "expired", "evicted", "undeliverable", "oversize"}) {
    if (is_given_up_rightly(seq, reason)) return reason;
  }
  return nullptr;
}

inline void Checker::count_time(const server::Reading& reading) {
  Counts& counts = result_.counts;
  const Truth* truth = truth_of(reading);
  const int64_t error_ms = truth == nullptr ? 0 : std::abs(reading.ts - truth->unix_ms);
  if (reading.time_quality == server::TimeQuality::synced) {
    ++counts.synced;
    counts.worst_synced_error_ms = std::max(counts.worst_synced_error_ms, error_ms);
  } else if (reading.time_quality == server::TimeQuality::estimated) {
    ++counts.estimated;
    counts.worst_estimated_error_ms = std::max(counts.worst_estimated_error_ms, error_ms);
  } else {
    ++counts.received;
  }
}

inline void Checker::count(server::Seq seq, const Rows* rows) {
  Counts& counts = result_.counts;
  const Entry& counted = entry(seq);
  const Fate fate = rows == nullptr ? Fate::open : counted.rows[0].fate;
  if (fate == Fate::stored) {
    count_time(rows->readings.at(seq));
    ++counts.stored;
    if (!counted.accepted) --counts.not_taken;
  } else if (!counted.accepted) {
    ++counts.spent_seqs;
    if (fate == Fate::open) breach(seq, "was spent, and the database still waits for it", Promise::explained);
    return;
  } else if (fate == Fate::open && seq > view_.delivered) {
    ++counts.pending;
    breach(seq, "is still pending after healing");
  } else {
    ++counts.lost;
    ++counts.lost_by_reason[fate == Fate::lost ? loss_reason(*rows, seq) : "undeclared"];
    if (fate == Fate::open) breach(seq, "is not in the database, and nothing says why", Promise::explained);
  }
  ++counts.taken;
}

}  // namespace larder::sim
