#include "copy/source_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "export/times.hpp"
#include "store/cursor.hpp"
#include "store/open_store.hpp"

namespace larder::cli {
namespace {

constexpr std::chrono::seconds source_check_period{1};

// Until a receiver that is still listening must have said so again, with time to spare.
std::chrono::milliseconds time_to_next_sign(const server::Listening& listening) {
  constexpr std::int64_t longest_ms = server::listening_renewal_ms + 5000;
  return std::chrono::milliseconds(std::min(listening.until + longest_ms - wall_clock_ms(), longest_ms));
}

}  // namespace

SourceWatch::SourceWatch(std::string db, Snapshot& copied)
    : db_(std::move(db)),
      marks_(marks_in(copied)),
      silent_at_(Clock::now() + std::max(time_to_next_sign(copied.listening()), std::chrono::milliseconds(0))) {}

void SourceWatch::check_if_due() {
  if (Clock::now() >= next_check_) check();
}

void SourceWatch::await_silence() {
  if (Clock::now() < silent_at_) log_line("a receiver was listening just now: waiting to be sure that it has stopped");
  while (Clock::now() < silent_at_) {
    std::this_thread::sleep_until(std::min(next_check_, silent_at_));
    check_if_due();
  }
  check();
}

// One of these moves with every reading, loss or batch, and while a receiver listens.
SourceWatch::Marks SourceWatch::marks_in(Snapshot& snapshot) {
  Marks marks{newest_cursor(snapshot), snapshot.listening().until};
  snapshot.query("SELECT (SELECT max(last_heard) FROM streams), (SELECT max(lost_at) FROM lanes)", {},
                 [&marks](const sql::Row& row) {
                   marks[2] = row.integer(0);
                   marks[3] = row.integer(1);
                 });
  return marks;
}

void SourceWatch::check() {
  Snapshot now(db_);
  if (marks_in(now) != marks_) {
    throw Failure(EX_TEMPFAIL, fmt::format("{} is being written, so a copy would lack the newest readings. Stop its "
                                           "receivers, and run this again. Nothing was copied",
                                           database_name(db_)));
  }
  next_check_ = Clock::now() + source_check_period;
}

}  // namespace larder::cli
