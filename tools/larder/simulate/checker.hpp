// Holds one lane of one device to the promise. It knows the truth about each reading, and compares with that what the
// device lets go of and what each database takes in.
#pragma once

#include <array>
#include <larder/server/batch.hpp>
#include <larder/status.hpp>
#include <set>

#include "simulate/result.hpp"
#include "simulate/time_witness.hpp"

namespace larder::sim {

// A lane as its device sees it.
struct LaneView {
  uint64_t stream = 0;
  uint32_t head = 0;
  uint32_t delivered = 0;  // the device will not send these again unless asked
  uint32_t room = 0;       // in sectors: its share, less what another lane holds over its own after a rollback
  uint32_t sector = 0;     // counts those that the lane has opened
  uint32_t place = 0;      // of that sector in the region
  uint64_t erases = 0;     // of the whole flash, so far
  uint32_t unsealed = 0;   // of the newest seqs, those that a full lane cannot send until older ones have gone
  uint32_t tried = 0;      // while readings are being passed over: how far that has got
  uint32_t first_seq = 0;  // of the newest sector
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
  void on_flash_cut() { was_cut_ = true; }
  void on_erase(const Erase& erase, bool is_dropped);  // `is_dropped` if the firmware lacks this lane
  void on_plain_sent(server::Seq seq);

  // The broker would not take a message that held this seq alone, for its size.
  void on_too_large(server::Seq seq) { entry(seq).is_too_large = true; }
  void on_acknowledged_and_dropped(server::Seq seq) { entry(seq).was_dropped_by_broker = true; }
  void on_failed_row(server::Seq seq) { entry(seq).has_failed_a_commit = true; }

  // A database's side: 0 is the first, which the counts are of. `rows` are the stream's, and null if it has none.
  // Returns how many of the batch's readings the database had already.
  size_t on_commit(const server::Batch& batch, const Rows& rows, size_t database = 0);
  void on_restore(const Rows* after, size_t database = 0);

  // Once, after healing: checks every row again, and adds this lane to the result's counts.
  void audit(const Rows* rows, size_t database = 0);

  void breach(server::Seq seq, const std::string& what);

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
    uint64_t erases;  // when it was opened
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
    bool is_too_large = false;
    bool has_failed_a_commit = false;
    bool was_dropped_by_broker = false;
    bool was_settled = false;  // by any database, even one that has since been replaced
  };

  Entry& entry(server::Seq seq);
  void breach(server::Seq seq, size_t database, const std::string& what);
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
  uint32_t last_in_the_way_ = 0;                               // of an append: the ordinal of a sector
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

}  // namespace larder::sim
