// Holds one lane of one device to the promise. It knows the truth about each reading, and compares with that what the
// device lets go of and what the database takes in.
#pragma once

#include <larder/server/batch.hpp>
#include <larder/status.hpp>

#include "simulate/result.hpp"
#include "simulate/scenario.hpp"

namespace larder::sim {

// A lane as its device sees it.
struct LaneView {
  uint64_t stream = 0;
  uint32_t head = 0;
  uint32_t delivered = 0;  // the device will not send these again unless asked
  uint32_t sectors = 0;
  uint64_t erases = 0;      // of the whole flash, so far
  bool stamps_utc = false;  // the clock has no room for sync points, and stamps readings with the time itself
};

struct Truth {
  int64_t unix_ms;
  std::string values;
};

class Checker {
 public:
  using Rows = server::MemoryStore::Rows;

  Checker(const std::string& device, LanePlan plan, const testing::Timeline& timeline, Result& result);

  // The device's side. Call observe() after each thing that it does.
  void observe(const LaneView& view);
  void on_accepted(uint32_t seq, Truth truth);
  void on_refused(Status why);
  void on_interrupted(Truth truth);  // power failed inside append, so the reading may be on flash or not
  void on_flash_cut() { was_cut_ = true; }

  // The database's side. `rows` are the stream's, and null if it has none.
  // Returns how many of the batch's readings the database had already.
  size_t on_commit(const server::Batch& batch, const Rows& rows);
  void on_restore(const Rows* after);

  // Once, after healing: checks every row again, and adds this lane to the result's counts.
  void audit(const Rows* rows);

  [[nodiscard]] const server::StreamKey& key() const { return key_; }
  [[nodiscard]] int64_t open() const { return open_; }  // accepted readings that the database knows nothing of
  [[nodiscard]] bool is_drained() const { return open_ == 0 && view_.delivered == view_.head; }

  // Calls what is open now the backlog.
  void mark_backlog();
  [[nodiscard]] int64_t backlog() const { return backlog_; }

  // Calls the last accepted reading the newest.
  void mark_newest() { newest_ = last_accepted_; }
  [[nodiscard]] bool is_newest_open() const;

 private:
  enum class Fate : uint8_t { open, stored, lost };

  struct Entry {
    std::optional<Truth> accepted;
    uint64_t erases = 0;
    Fate fate = Fate::open;
    bool is_dated_by_tick = false;
    bool was_settled = false;  // by any database, even one that has since been replaced
    bool was_restored_away = false;
  };

  void breach(server::Seq seq, const std::string& what);
  Entry& entry(server::Seq seq);
  void set_fate(server::Seq seq, Fate fate);
  void check_seq(server::Seq seq, const Rows& rows);
  void check_reading(const server::Reading& reading);
  void check_order(const server::Batch& batch);
  void count(server::Seq seq, const Rows* rows);
  void count_time(const server::Reading& reading);
  const Truth* truth_of(const server::Reading& reading);
  [[nodiscard]] bool is_justified(const Entry& lost, const std::string& reason) const;
  [[nodiscard]] bool has_ring_come_round(const Entry& oldest) const;

  server::StreamKey key_;
  LanePlan plan_;
  const testing::Timeline& timeline_;
  Result& result_;
  LaneView view_;
  std::vector<Entry> entries_;  // by seq, from 1
  std::multimap<server::Seq, Truth> interrupted_;
  uint32_t last_accepted_ = 0;
  uint32_t checked_delivered_ = 0;
  uint32_t backlog_head_ = 0;
  uint32_t newest_ = 0;
  int64_t open_ = 0;
  int64_t backlog_ = 0;
  bool was_cut_ = false;
};

}  // namespace larder::sim
