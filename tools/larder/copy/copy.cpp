#include "copy/copy.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "common/failure.hpp"
#include "copy/source_watch.hpp"
#include "copy/target.hpp"
#include "export/times.hpp"
#include "status/wording.hpp"
#include "store/cursor.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/rows.hpp"
#include "store/snapshot.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {
namespace {

void require_database_name(const char* option, const std::string& db) try {
  database_name(db);
} catch (const Failure&) {
  throw Failure(EX_USAGE, fmt::format("{} must name an SQLite file, or begin with postgresql://", option));
}

// Says which of the two databases failed.
template <typename Work>
auto on_target(const std::string& db, const Work& work) try {
  return work();
} catch (const server::StoreError& error) {
  throw Failure(EX_TEMPFAIL, fmt::format("cannot write {}: {}. See that no other program uses it, and run this again",
                                         database_name(db), error.what()));
}

Failure target_not_empty(const std::string& db, std::string_view table) {
  return {EX_CANTCREAT, fmt::format("{} already has rows in `{}`, and was left unchanged. Copy into a new database, "
                                    "before any receiver has run on it",
                                    database_name(db), table)};
}

// To open a database for writing upgrades it, and one that was named by mistake must stay as it is.
void look_at_target(const std::string& db) {
  std::optional<Snapshot> target;
  try {
    target.emplace(db);
  } catch (const Failure& failure) {
    if (failure.exit_status() == EX_NOINPUT) return;  // it has no tables yet
    throw;
  }
  target->query("SELECT 1 FROM devices LIMIT 1", {}, [&db](const sql::Row&) { throw target_not_empty(db, "devices"); });
  if (std::abs(wall_clock_ms() - target->listening().until) < server::listening_break_ms) {
    throw Failure(EX_TEMPFAIL, fmt::format("a receiver was listening on {} within the last {} s. Stop it, and start it "
                                           "only after the copy",
                                           database_name(db), server::listening_break_ms / 1000));
  }
}

// Two histories of one stream cannot be merged row by row, so every table must be empty.
void require_empty_target(CopyTarget& target, const std::string& db) {
  for (const CopiedTable& table : copied_tables(schema_version)) {
    if (table.name == rows::listening.name) continue;  // even a new database has its one row
    if (target.run(fmt::format("SELECT 1 FROM {} LIMIT 1", table.name)) != 0) throw target_not_empty(db, table.name);
  }
}

std::unique_ptr<CopyTarget> open_empty_target(const std::string& db) {
  look_at_target(db);
  std::unique_ptr<CopyTarget> target =
      is_postgres_url(db) ? open_postgres_target(db) : open_sqlite_target(database_name(db));
  require_empty_target(*target, db);
  target->run(mark_as_awaiting_copy);
  target->save();
  require_empty_target(*target, db);  // another program may have taken its turn
  target->run("DELETE FROM listening");
  return target;
}

void require_sound_source(Snapshot& source, const std::string& db) {
  source.require_upgraded("copy", first_schema_with_cursors);
  if (source.schema_version() >= 3) {
    source.query("SELECT awaits_copy FROM larder_schema", {},
                 [&db](const sql::Row& row) { require_whole(row.integer(0), database_name(db)); });
  }
  if (const std::optional<std::string> sign = source.damage()) {
    throw Failure(EX_DATAERR, fmt::format("{} is damaged ({}), and a copy would count the readings that it has lost "
                                          "as stored. Copy from a backup",
                                          database_name(db), *sign));
  }
}

// Returns the number of readings.
std::int64_t copy_rows(Snapshot& source, SourceWatch& watch, CopyTarget& target, const CopyOptions& options) {
  constexpr std::int64_t rows_between_looks = 1000;
  UpgradeLog progress(true);
  progress.begin(fmt::format("copying {} to {}", database_name(options.from), database_name(options.to)));
  std::int64_t readings = 0;
  for (const CopiedTable& table : copied_tables(source.schema_version())) {
    on_target(options.to, [&] { target.begin_table(table); });
    std::int64_t count = 0;
    source.query(table.query, {}, [&](const sql::Row& row) {
      on_target(options.to, [&] { target.add_row(row); });
      if (++count % rows_between_looks != 0) return;
      progress.update(fmt::format("copying {}: row {}", table.name, count));
      watch.check_if_due();
    });
    if (table.name == rows::readings.name) readings = count;
  }
  const Cursor pruned = pruned_cursor(source);
  on_target(options.to,
            [&] { target.run(fmt::format("UPDATE larder_schema SET pruned_cursor = {}, awaits_copy = 0", pruned)); });
  return readings;
}

}  // namespace

void run_copy(const CopyOptions& options) try {
  require_database_name("--from", options.from);
  require_database_name("--to", options.to);
  Snapshot source(options.from);
  require_sound_source(source, options.from);
  SourceWatch watch(options.from, source);
  const Cursor newest = newest_cursor(source);
  const size_t devices = source.devices().size();

  const std::unique_ptr<CopyTarget> target = on_target(options.to, [&] { return open_empty_target(options.to); });
  const std::int64_t readings = copy_rows(source, watch, *target, options);
  watch.await_silence();
  // The losses of schema 2 got their cursors only now.
  on_target(options.to,
            [&] { target->commit(std::max(newest, target->run("SELECT max(cursor) FROM missing_by_cursor"))); });
  fmt::print("Copied {} of {}. Start the receivers on {}\n", count_text(readings, "reading"),
             count_text(static_cast<std::int64_t>(devices), "device"), database_name(options.to));
} catch (const server::StoreError& error) {
  throw Failure(EX_TEMPFAIL,
                fmt::format("cannot read {}: {}. Nothing was copied", database_name(options.from), error.what()));
}

}  // namespace larder::cli
