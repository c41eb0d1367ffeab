#include "prune/pruner.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "store/snapshot.hpp"

namespace larder::cli {

std::vector<OldReadings> find_old_readings(Snapshot& snapshot, const PruneLimits& limits) {
  std::vector<OldReadings> found;
  snapshot.query(
      "SELECT device, lane, stream, min(CASE WHEN received_at < ?2 THEN seq END), "
      "max(CASE WHEN received_at < ?2 THEN seq END), count(CASE WHEN received_at < ?2 THEN 1 END), count(*) "
      "FROM readings WHERE ts < ?1 GROUP BY device, lane, stream ORDER BY device, lane, stream",
      {limits.before, limits.arrived_before}, [&found](const sql::Row& row) {
        found.push_back(
            {rows::key_in(row), {row.integer(3), row.integer(4)}, row.integer(5), row.integer(6) - row.integer(5)});
      });
  return found;
}

// A transaction needs room in the database's log for all that it changes.
void Pruner::take_turn(std::chrono::milliseconds length) {
  const auto end = std::chrono::steady_clock::now() + length;
  for (;;) {
    if (is_short_of_room_) store_.make_room();
    try {
      transact(end);
      if (is_done() || std::chrono::steady_clock::now() >= end) return;
    } catch (const sql::Error& error) {
      if (!error.is_disk_full() || step_seqs_ == 1) throw;
      if (std::exchange(is_short_of_room_, true)) step_seqs_ /= 2;
    }
  }
}

void Pruner::transact(std::chrono::steady_clock::time_point end) {
  server::Transaction transaction(store_);
  Progress progress = done_;
  while (progress.streams < streams_.size()) {
    take_step(progress);
    if (is_short_of_room_ || std::chrono::steady_clock::now() >= end) break;
  }
  store_.session().run("UPDATE larder_schema SET pruned_cursor = ?1 WHERE pruned_cursor < ?1",
                       {progress.highest_cursor});
  transaction.commit();
  done_ = progress;
}

void Pruner::take_step(Progress& progress) {
  const server::StreamKey& key = streams_[progress.streams].key;
  const server::Range seqs = streams_[progress.streams].seqs;
  const server::Seq first = std::max(progress.next_seq, seqs.first);
  const server::Range step{first, first + std::min(seqs.last - first, step_seqs_ - 1)};
  store_.hold_device(key.device);

  server::Pruned pruned{0, 0, limits_.before};
  store_.delete_readings(key, step, limits_, [&](const sql::Row& row) {
    ++pruned.count;
    pruned.last_seq = std::max(pruned.last_seq, row.integer(0));
    // An export stops if readings that it needs are pruned. It must not stop for a device that is being erased.
    if (limits_.before != PruneLimits::end_of_time) pruned.last_cursor = std::max(pruned.last_cursor, row.integer(1));
  });
  if (pruned.count != 0) count_in_stream_and_lane(key, pruned);
  progress.highest_cursor = std::max(progress.highest_cursor, pruned.last_cursor);
  progress.deleted += pruned.count;

  progress.next_seq = step.last < seqs.last ? first_seq_after(key, step.last) : 0;
  if (progress.next_seq != 0 && progress.next_seq <= seqs.last) return;
  progress.next_seq = 0;
  ++progress.streams;
  delete_old_points(key.device);
}

// A page of sync points goes once the next is old too, since a reading may lie between the two.
void Pruner::delete_old_points(const std::string& device) {
  std::map<std::int64_t, std::int64_t> last_old;  // by clock, the last of its first pages that are all old
  std::set<std::int64_t> ended;
  store_.session().query(
      "SELECT clock, from_stamp, newest_ms FROM clock_pages WHERE device = ?1 ORDER BY clock, from_stamp", {device},
      [&](const sql::Row& row) {
        if (row.integer(2) >= limits_.before) ended.insert(row.integer(0));
        if (ended.count(row.integer(0)) == 0) last_old[row.integer(0)] = row.integer(1);
      });
  for (const auto& [clock, from] : last_old)
    store_.session().run("DELETE FROM clock_pages WHERE device = ?1 AND clock = ?2 AND from_stamp < ?3",
                         {device, clock, from});
}

void Pruner::count_in_stream_and_lane(const server::StreamKey& key, const server::Pruned& pruned) {
  sql::Session& session = store_.session();
  session.run(
      "UPDATE streams SET pruned = pruned + ?4, "
      "pruned_last_seq = CASE WHEN pruned_last_seq < ?5 THEN ?5 ELSE pruned_last_seq END, "
      "pruned_before = CASE WHEN pruned_before < ?6 THEN ?6 ELSE pruned_before END, "
      "pruned_cursor = CASE WHEN pruned_cursor < ?7 THEN ?7 ELSE pruned_cursor END "
      "WHERE device = ?1 AND lane = ?2 AND stream = ?3",
      {key.device, key.lane, key.stream, pruned.count, pruned.last_seq, pruned.before, pruned.last_cursor});
  session.run("UPDATE lanes SET pruned = pruned + ?3 WHERE device = ?1 AND lane = ?2",
              {key.device, key.lane, pruned.count});
}

// 0 if there is none. A loss may span more seqs than could ever be stepped through.
server::Seq Pruner::first_seq_after(const server::StreamKey& key, server::Seq seq) {
  server::Seq found = 0;
  store_.session().query(
      "SELECT seq FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND seq > ?4 ORDER BY seq LIMIT 1",
      {key.device, key.lane, key.stream, seq}, [&found](const sql::Row& row) { found = row.integer(0); });
  return found;
}

}  // namespace larder::cli
