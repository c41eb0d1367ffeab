// Records in the database how far `export --consumer` has got, so that `larder prune` keeps what it has yet to write.
#pragma once

#include <chrono>
#include <optional>

#include "common/trouble.hpp"
#include "export/export.hpp"
#include "store/cursor.hpp"

namespace larder::cli {

class ConsumerPlace {
 public:
  explicit ConsumerPlace(const ExportOptions& options);

  // Each record is a commit of its own, so one is not due for every page.
  [[nodiscard]] bool is_due(Cursor reached) const;

  // Close this process's other connections to the database first. A failure is only logged, since a user who may not
  // write can still export.
  void record(Cursor reached);

 private:
  void write(Cursor reached) const;

  std::string db_;
  std::string name_;
  std::optional<Cursor> recorded_;
  std::chrono::steady_clock::time_point tried_at_;
  Trouble trouble_;
};

}  // namespace larder::cli
