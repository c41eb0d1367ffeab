// A consumer's place: the last cursor that it has named, with --after or --ack. Its next export starts there, and
// `larder prune` keeps what follows.
//
// What the export has written since does not count: it may be in a pipe or a file that the consumer never gets to read.
#pragma once

#include <chrono>

#include "common/trouble.hpp"
#include "export/export.hpp"
#include "store/cursor.hpp"

namespace larder::cli {

// Nothing for a consumer that has no row.
std::optional<Cursor> recorded_place(Snapshot& snapshot, const std::string& consumer);

// `export --ack`. Throws Failure.
void acknowledge(const std::string& db, const std::string& consumer, const std::string& cursor);

// Records where an export starts.
class ConsumerPlace {
 public:
  ConsumerPlace(const ExportOptions& options, Cursor first);

  // True a while after a failure.
  [[nodiscard]] bool is_due() const;

  // Close this process's other connections to the database first. A failure is only logged, since a user who may not
  // write can still export.
  void record();

 private:
  std::string db_;
  std::string name_;
  Cursor first_;
  bool is_named_;  // by --after
  std::chrono::steady_clock::time_point tried_at_;
  Trouble trouble_;
};

}  // namespace larder::cli
