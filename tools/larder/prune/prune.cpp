#include "prune/prune.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "common/trouble.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "prune/pruner.hpp"
#include "status/feed_lag.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// SQLite has no queue for its lock: a waiting receiver tries again every 100 ms. So the pause is longer than that.
constexpr std::chrono::milliseconds prune_turn{200};
constexpr std::chrono::milliseconds prune_pause{110};
constexpr std::chrono::seconds prune_patience{60};
constexpr std::chrono::seconds prune_progress_pause{10};

struct PrunePlan {
  PruneLimits limits;
  std::vector<OldReadings> streams;
  std::int64_t count = 0;
  std::string notice;  // names the feed or consumer that is furthest behind
};

void spare_unsent_readings(Snapshot& snapshot, server::UnixMs now, PrunePlan& plan) {
  const auto wait_for = [&plan](Cursor cursor, const std::string& notice) {
    if (cursor >= plan.limits.last_cursor) return;
    plan.limits.last_cursor = cursor;
    plan.notice = notice;
  };
  for (const FeedLag& feed : read_feed_lags(snapshot, now)) {
    wait_for(feed.cursor, fmt::format("The feed {} has yet to republish them", feed.topic));
  }
  snapshot.query("SELECT name, cursor FROM larder_consumers", {}, [&wait_for](const sql::Row& row) {
    wait_for(row.integer(1), fmt::format(R"(The consumer "{}" has yet to export them)", row.view(0)));
  });
}

PrunePlan plan_pruning(const PruneOptions& options) {
  const server::UnixMs now = wall_clock_ms();
  PrunePlan plan;
  plan.limits.before = parse_time("--before", options.before, now);
  Snapshot snapshot(options.db);
  snapshot.require_upgraded("prune");
  plan.limits.last_cursor = newest_cursor(snapshot);
  plan.streams = find_old_readings(snapshot, plan.limits.before);
  for (const OldReadings& stream : plan.streams) plan.count += stream.count;
  if (!options.force) spare_unsent_readings(snapshot, now, plan);
  return plan;
}

// Returns how many it deleted.
std::int64_t carry_out(const PrunePlan& plan, const std::string& db) {
  using Clock = std::chrono::steady_clock;
  catch_stop_signals();
  const std::unique_ptr<SqlStore> store = open_store(db, Access::write);
  Pruner pruner(*store, plan.streams, plan.limits);
  Trouble trouble;
  Clock::time_point worked_at = Clock::now();
  for (Clock::time_point told_at = worked_at; !pruner.is_done(); pause_unless_stopped(prune_pause)) {
    if (stop_requested())
      throw Failure(EX_TEMPFAIL, fmt::format("stopped after pruning {}", count_text(pruner.deleted(), "reading")));
    try {
      pruner.take_turn(prune_turn);
      worked_at = Clock::now();
    } catch (const server::StoreError& error) {
      if (Clock::now() - worked_at > prune_patience) throw;
      trouble.report(fmt::format("waiting for the database: {}", error.what()));
    }
    if (worked_at - told_at < prune_progress_pause) continue;
    told_at = worked_at;
    log_line(fmt::format("pruned {} of {}", pruner.deleted(), plan.count));
  }
  return pruner.deleted();
}

}  // namespace

int run_prune(const PruneOptions& options) try {
  const PrunePlan plan = plan_pruning(options);
  std::string before;
  append_utc(before, plan.limits.before);
  Output output("", options.db);
  if (options.dry_run) {
    output.write(fmt::format("Found {} from before {} UTC.\n", count_text(plan.count, "reading"), before));
  } else {
    const std::int64_t deleted = carry_out(plan, options.db);
    output.write(fmt::format("Pruned {} from before {} UTC.\n", count_text(deleted, "reading"), before));
    if (deleted < plan.count && !plan.notice.empty())
      output.write(fmt::format("Kept {}. {}; --force deletes them.\n", plan.count - deleted, plan.notice));
  }
  output.finish();
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, fmt::format("cannot prune the database: {}", error.what()));
}

}  // namespace larder::cli
