// Deletes old readings in short transactions, and counts them in their stream's and their lane's rows.
#pragma once

#include <chrono>
#include <vector>

#include "store/sql_store.hpp"

namespace larder::cli {

struct OldReadings {
  server::StreamKey key;
  server::Range seqs;  // newer readings may lie between them
  std::int64_t count = 0;
  std::int64_t newly_arrived = 0;  // further ones, which only their arrival spares
};

// In the order of the streams, whatever their cursors. It takes no lock, and reads only those readings.
std::vector<OldReadings> find_old_readings(Snapshot& snapshot, const PruneLimits& limits);

class Pruner {
 public:
  Pruner(SqlStore& store, std::vector<OldReadings> streams, PruneLimits limits)
      : store_(store), streams_(std::move(streams)), limits_(limits) {}

  // Works for about that long: in one transaction, or on a full disk in as many small ones as it takes. Throws
  // server::StoreError, and may then be called again.
  void take_turn(std::chrono::milliseconds length);

  [[nodiscard]] bool is_done() const { return done_.streams == streams_.size(); }
  [[nodiscard]] std::int64_t deleted() const { return done_.deleted; }

 private:
  struct Progress {
    size_t streams = 0;        // that are finished
    server::Seq next_seq = 0;  // in the one after those
    std::int64_t deleted = 0;
    Cursor highest_cursor = 0;
  };

  void transact(std::chrono::steady_clock::time_point end);
  void take_step(Progress& progress);
  void delete_old_points(const std::string& device);
  void count_in_stream_and_lane(const server::StreamKey& key, const server::Pruned& pruned);
  server::Seq first_seq_after(const server::StreamKey& key, server::Seq seq);

  SqlStore& store_;
  std::vector<OldReadings> streams_;
  PruneLimits limits_;
  Progress done_;  // what is committed
  server::Seq step_seqs_ = 1000;
  bool is_short_of_room_ = false;
};

}  // namespace larder::cli
