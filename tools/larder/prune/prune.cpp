#include "prune/prune.hpp"

#include <fmt/core.h>

#include <csignal>

#include "common/failure.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "prune/erase.hpp"
#include "prune/pruner.hpp"
#include "status/feed_lag.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_reserve.hpp"
#include "store/turns.hpp"

namespace larder::cli {
namespace {

struct PrunePlan {
  PruneLimits limits;
  std::vector<OldReadings> streams;
  std::int64_t count = 0;
  std::int64_t newly_arrived = 0;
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
    wait_for(row.integer(1),
             fmt::format(R"(The consumer "{}" has yet to name a later cursor with --ack or --after)", row.view(0)));
  });
}

// Nothing brings a pruned reading back, so a time that may not be what was meant is refused.
PruneLimits limits_in(const std::string& text, server::UnixMs now) {
  if (is_age(text) && text.back() == 'm') {
    throw Failure(EX_USAGE, fmt::format("--before {0} could be months or minutes. Write {0}o or {0}in", text));
  }
  PruneLimits limits{parse_time("--before", text, now)};
  if (limits.before > now) {
    std::string clock;
    append_utc(clock, now);
    throw Failure(EX_USAGE, fmt::format("--before {} is in the future, and would delete every reading. It is now {} "
                                        "UTC. Give an earlier time, or an age such as 12mo",
                                        text, clock));
  }
  // An age says how long to keep readings, and that must hold for a device whose clock is behind too.
  if (is_age(text)) limits.arrived_before = limits.before;
  return limits;
}

PrunePlan plan_pruning(const PruneOptions& options, const PruneLimits& limits, server::UnixMs now) {
  PrunePlan plan;
  plan.limits = limits;
  Snapshot snapshot(options.db);
  snapshot.require_upgraded("prune");
  plan.limits.last_cursor = newest_cursor(snapshot);
  for (const OldReadings& stream : find_old_readings(snapshot, limits)) {
    if (stream.count != 0) plan.streams.push_back(stream);
    plan.count += stream.count;
    plan.newly_arrived += stream.newly_arrived;
  }
  if (!options.force) spare_unsent_readings(snapshot, now, plan);
  return plan;
}

// Even to read an SQLite database takes room, unless another program has it open.
PrunePlan plan_on_any_disk(const PruneOptions& options, const PruneLimits& limits, server::UnixMs now) try {
  return plan_pruning(options, limits, now);
} catch (const sql::Error& error) {
  if (!error.is_disk_full() || is_postgres_url(options.db)) throw;
  release_reserve(database_name(options.db));
  PrunePlan plan = plan_pruning(options, limits, now);
  keep_reserve(database_name(options.db));
  return plan;
}

// Returns how many it deleted.
std::int64_t carry_out(const PrunePlan& plan, const std::string& db) {
  const std::unique_ptr<SqlStore> store = open_existing_store(db, "prune");
  Pruner pruner(*store, plan.streams, plan.limits);
  const auto take_turn = [&pruner](std::chrono::milliseconds length) {
    if (!pruner.is_done()) pruner.take_turn(length);
    return !pruner.is_done();
  };
  take_turns(take_turn, [&pruner] { return "pruning " + count_text(pruner.deleted(), "reading"); });
  return pruner.deleted();
}

void prune_and_report(const PruneOptions& options, const PrunePlan& plan) {
  std::string before;
  append_utc(before, plan.limits.before);
  Output output("", options.db);
  if (options.dry_run) {
    output.write(fmt::format("Found {} from before {} UTC.\n", count_text(plan.count, "reading"), before));
    if (!plan.notice.empty()) output.write(fmt::format("Some may be kept. {}.\n", plan.notice));
  } else {
    const std::int64_t deleted = carry_out(plan, options.db);
    if (!is_postgres_url(options.db)) keep_reserve(database_name(options.db));
    output.write(fmt::format("Pruned {} from before {} UTC.\n", count_text(deleted, "reading"), before));
    if (deleted < plan.count && !plan.notice.empty())
      output.write(fmt::format("Kept {}. {}; --force deletes them.\n", plan.count - deleted, plan.notice));
  }
  if (plan.newly_arrived != 0) {
    output.write(fmt::format("Kept {} more that arrived after that time. A date in place of the age deletes them.\n",
                             plan.newly_arrived));
  }
  output.finish();
}

}  // namespace

int run_prune(const PruneOptions& options) try {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a limit on file size is then a failed write, like a full disk
  if (options.before.empty() == options.devices.empty())
    throw Failure(EX_USAGE, "give --before to delete old readings, or --device to erase all of a device");
  if (!options.devices.empty()) {
    erase_devices(options);
    return EX_OK;
  }
  const server::UnixMs now = wall_clock_ms();
  const PruneLimits limits = limits_in(options.before, now);
  prune_and_report(options, plan_on_any_disk(options, limits, now));
  return EX_OK;
} catch (const server::StoreError& error) {
  const char* advice =
      is_disk_full(error) ? ". Deleting takes a little room too. If the disk is full, free a few MB, and run this again"
                          : "";
  throw Failure(EX_IOERR, fmt::format("cannot prune the database: {}{}", error.what(), advice));
}

}  // namespace larder::cli
