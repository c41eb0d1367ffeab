// Records the cursor that `export --consumer` was given, so that `larder prune` keeps what follows it.
//
// What the export has written since does not count: it may be in a pipe or a file that the consumer never gets to read.
#pragma once

#include <chrono>

#include "common/trouble.hpp"
#include "export/export.hpp"
#include "store/cursor.hpp"

namespace larder::cli {

class ConsumerPlace {
 public:
  ConsumerPlace(const ExportOptions& options, Cursor named);

  // True a while after a failure.
  [[nodiscard]] bool is_due() const;

  // Close this process's other connections to the database first. A failure is only logged, since a user who may not
  // write can still export.
  void record();

 private:
  void write() const;

  std::string db_;
  std::string name_;
  Cursor named_;
  std::chrono::steady_clock::time_point tried_at_;
  Trouble trouble_;
};

}  // namespace larder::cli
