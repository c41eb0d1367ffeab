// What a simulation came to.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace larder::sim {

// taken = stored + lost + pending.
struct Counts {
  int64_t taken = 0;  // readings that append accepted, and those that reached the database though power cut it short
  int64_t stored = 0;
  int64_t lost = 0;
  int64_t pending = 0;
  std::map<std::string, int64_t> lost_by_reason;  // `undeclared`: the device let go of it, and the database never knew
  int64_t refused = 0;                            // by a full journal
  int64_t too_large = 0;                          // refused for their size
  int64_t not_taken = 0;                          // power was off, or the device was halted
  int64_t spent_seqs = 0;                         // declared lost after a power cut, but never a taken reading's
  int64_t wire_duplicates = 0;                    // copies that arrived when the database had the reading
  int64_t synced = 0;
  int64_t estimated = 0;
  int64_t received = 0;
  int64_t out_of_order = 0;  // dated before the reading before it
  int64_t provable = 0;      // taken so near to a time that the device heard that they should be synced
  int64_t proven = 0;        // of those
  int64_t uncovered = 0;     // readings whose clocks had faults that the promise does not cover
  int64_t out_of_bound = 0;  // of those
  int64_t caught_up = 0;     // readings that a database missed, and was sent after the other's receipt had freed them
  int64_t over_size = 0;     // messages that exceeded the broker's limits
  int64_t over_rate = 0;
  int64_t stuck = 0;            // readings that waited until the broker's limit on size was lifted, at the very end
  int64_t damaged = 0;          // messages, by a noisy link
  int64_t failed_commits = 0;   // of a database that failed on a new row
  int64_t refusals_stored = 0;  // of `refused` and `too_large`, those that the database knows of
  int64_t worst_synced_error_ms = 0;
  int64_t worst_estimated_error_ms = 0;
};

struct Traffic {
  int64_t uplink_bytes = 0;
  int64_t wasted_bytes = 0;  // carried for a connection that ended, or as duplicates
  int64_t connection_attempts = 0;
};

// The parts of the promise, and a rule of a team's own.
enum class Promise { arrives, once, unchanged, on_time, explained, own };

inline const char* describe(Promise promise) {
  constexpr std::array texts = {"an accepted reading reaches the database",
                                "it is stored only once",
                                "it is stored as it was taken",
                                "it has the right time",
                                "the database says which reading is missing, and why",
                                "a rule of your own"};
  return texts.at(static_cast<size_t>(promise));
}

// Ways in which the promise was broken.
struct Breaches {
  static constexpr size_t most_kept = 10;

  struct Origin {
    Promise promise = Promise::arrives;
    int64_t at_ms = INT64_MAX;  // when it was found
    int64_t taken_ms = -1;      // of the reading that it concerns, if any; both count from the run's start
  };

  void add(std::string what) { add(std::move(what), Origin()); }

  void add(std::string what, const Origin& its_origin) {
    if (++count == 1) origin = its_origin;
    if (first.size() < most_kept) first.push_back(std::move(what));
  }

  int64_t count = 0;
  std::vector<std::string> first;
  Origin origin;  // of the first
};

// From the end of the longest outage until the backlog of that moment is in the database. Times count from that end.
struct Recovery {
  struct Point {
    int64_t ms;
    int64_t readings;
  };

  int64_t backlog = 0;
  int64_t devices_not_drained = 0;  // the times below leave these out
  int64_t first_connected_ms = 0;
  int64_t median_drained_ms = 0;
  int64_t all_drained_ms = 0;
  int64_t newest_after_connecting_ms = 0;  // of the worst device
  int64_t drained_after_connecting_ms = 0;
  Traffic traffic;
  std::vector<Point> remaining;
  std::vector<Point> batches;  // the first device's
};

struct Result {
  Counts counts;
  Traffic traffic;
  Breaches breaches;
  std::optional<Recovery> recovery;
};

}  // namespace larder::sim
