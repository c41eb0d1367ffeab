// Finds a receiver that is still at work on a copy's source.
//
// The copy would lack what that receiver stores and receipts meanwhile. Devices send such a gap again only while their
// journals have it, and would otherwise declare a loss of readings that are safe in the old database.
#pragma once

#include <array>
#include <chrono>
#include <string>

#include "store/snapshot.hpp"

namespace larder::cli {

// Each member throws Failure if the database has changed since `copied`.
class SourceWatch {
 public:
  SourceWatch(std::string db, Snapshot& copied);

  // Looks only now and then, so it may be called for every row.
  void check_if_due();
  // An idle receiver writes only every few seconds. If one was there lately, this waits until it would have written.
  void await_silence();

 private:
  using Clock = std::chrono::steady_clock;
  using Marks = std::array<std::int64_t, 4>;

  static Marks marks_in(Snapshot& snapshot);
  void check();

  std::string db_;
  Marks marks_;
  Clock::time_point silent_at_;
  Clock::time_point next_check_{};
};

}  // namespace larder::cli
