#include "store/turns.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "common/trouble.hpp"
#include "store/sql.hpp"

namespace larder::cli {

bool is_disk_full(const server::StoreError& error) {
  const auto* cause = dynamic_cast<const sql::Error*>(&error);
  return cause != nullptr && cause->is_disk_full();
}

void take_turns(const std::function<bool(std::chrono::milliseconds)>& take_turn,
                const std::function<std::string()>& progress) {
  using Clock = std::chrono::steady_clock;
  // SQLite has no queue for its lock: a waiting receiver tries again every 100 ms. So the pause is longer than that.
  constexpr std::chrono::milliseconds turn{200};
  constexpr std::chrono::milliseconds pause{110};
  constexpr std::chrono::seconds patience{60};
  constexpr std::chrono::seconds progress_pause{10};
  catch_stop_signals();
  Trouble trouble;
  Clock::time_point worked_at = Clock::now();
  for (Clock::time_point told_at = worked_at;; pause_unless_stopped(pause)) {
    if (stop_requested()) throw Failure(EX_TEMPFAIL, "stopped after " + progress());
    try {
      if (!take_turn(turn)) return;
      worked_at = Clock::now();
    } catch (const server::StoreError& error) {
      if (is_disk_full(error) || Clock::now() - worked_at > patience) throw;
      trouble.report(fmt::format("waiting for the database: {}", error.what()));
    }
    if (worked_at - told_at < progress_pause) continue;
    told_at = worked_at;
    log_line("going on after " + progress());
  }
}

}  // namespace larder::cli
