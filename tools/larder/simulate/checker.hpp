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
  uint32_t sectors = 0;
  uint32_t sector = 0;      // counts those that the lane has opened
  uint64_t erases = 0;      // of the whole flash, so far
  bool is_crowded = false;  // another lane is over its share, after a rollback
  uint32_t unsealed = 0;    // of the newest seqs, those that a full lane cannot send until older ones have gone
  uint32_t tried = 0;       // while readings are being passed over: how far that has got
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
};

class Checker {
 public:
  using Rows = server::MemoryStore::Rows;

  Checker(const std::string& device, LanePlan plan, const Setting& setting, Result& result);

  // The device's side. Call observe() after each thing that it does.
  void observe(const LaneView& view);
  void on_accepted(uint32_t seq, Truth truth);
  void on_refused(Status why, size_t bytes);
  void on_interrupted(Truth truth);  // power failed inside append, so the reading may be on flash or not
  void on_flash_cut() { was_cut_ = true; }
  void on_room_taken();  // the firmware lacks this lane, or another lane has its sectors

  // The broker would not take a message that held this seq alone, for its size.
  void on_too_large(server::Seq seq) { entry(seq).is_too_large = true; }
  void on_failed_row(server::Seq seq) { entry(seq).has_failed_a_commit = true; }

  // A database's side: 0 is the first, which the counts are of. `rows` are the stream's, and null if it has none.
  // Returns how many of the batch's readings the database had already.
  size_t on_commit(const server::Batch& batch, const Rows& rows, size_t database = 0);
  void on_restore(const Rows* after, size_t database = 0);

  // Once, after healing: checks every row again, and adds this lane to the result's counts.
  void audit(const Rows* rows, size_t database = 0);

  [[nodiscard]] const server::StreamKey& key() const { return key_; }

  // Over all databases: the accepted readings that one knows nothing of.
  [[nodiscard]] int64_t open() const;
  [[nodiscard]] bool is_drained() const;

  // Of the accepted readings that no database has had: how many the broker has refused for their size, and the others.
  [[nodiscard]] int64_t waiting(bool is_too_large) const;

  [[nodiscard]] uint32_t tried() const { return view_.tried; }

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

  struct Entry {
    std::optional<Truth> accepted;
    uint64_t erases = 0;         // when it was accepted
    uint64_t sector_erases = 0;  // when its sector was opened
    std::array<Row, 2> rows;
    bool is_too_large = false;
    bool has_failed_a_commit = false;
    bool may_go_early = false;  // its lane has been dropped or crowded
    bool was_settled = false;   // by any database, even one that has since been replaced
  };

  void breach(server::Seq seq, const std::string& what);
  Entry& entry(server::Seq seq);
  void breach(server::Seq seq, size_t database, const std::string& what);
  void set_fate(server::Seq seq, Fate fate, size_t database);
  void check_seq(server::Seq seq, const Rows& rows, size_t database);
  void check_reading(const server::Reading& reading, size_t database);
  void note_copy(const server::Reading& copy, size_t database);
  void audit_times(const Rows& rows, size_t database);
  void audit_refusals(const Rows& rows);
  void audit_second(server::Seq seq);
  void count(server::Seq seq, const Rows* rows);
  void count_time(const server::Reading& reading);
  const Truth* truth_of(const server::Reading& reading);
  [[nodiscard]] bool is_justified(server::Seq seq, const std::string& reason, size_t database) const;
  [[nodiscard]] bool has_ring_come_round(const Entry& oldest) const;
  [[nodiscard]] bool has_had_its_turn(const Entry& delivered) const;

  server::StreamKey key_;
  LanePlan plan_;
  Setting setting_;
  Result& result_;
  LaneView view_;
  std::vector<Entry> entries_;  // by seq, from 1
  std::multimap<server::Seq, Truth> interrupted_;
  std::map<std::string, std::multiset<server::Seq>> refused_;  // by cause: the head at the time of each
  uint64_t sector_erases_ = 0;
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
