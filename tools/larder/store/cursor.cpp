#include "store/cursor.hpp"

#include <fmt/core.h>

#include <larder/server/json_scalars.hpp>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "export/times.hpp"
#include "store/missing.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

constexpr server::UnixMs cursor_epoch = 1'767'225'600'000;  // 2026-01-01
// Faster than a receiver stores. Yet SQLite keeps a cursor in six bytes until 2034, and JSON's numbers hold one exactly
// for centuries.
constexpr std::int64_t cursors_per_ms = 500;

}  // namespace

Cursor cursor_floor() { return (wall_clock_ms() - cursor_epoch) * cursors_per_ms; }

std::string cursor_floor_in_sql(std::string_view now_ms) {
  return fmt::format("(CAST({} AS BIGINT) - {}) * {}", now_ms, cursor_epoch, cursors_per_ms);
}

std::string replaced_times_in_sql(std::string_view list, std::string_view ts) {
  return fmt::format(
      "(CASE WHEN {0} IS NULL THEN '[' || {1} || ']' "
      "WHEN ',' || rtrim(ltrim({0}, '['), ']') || ',' LIKE '%,' || {1} || ',%' THEN {0} "
      "WHEN length({0}) < 1400 THEN rtrim({0}, ']') || ',' || {1} || ']' "
      "ELSE '[' || rtrim(substr(ltrim({0}, '[-0123456789'), 2), ']') || ',' || {1} || ']' END)",
      list, ts);
}

server::UnixMs time_of_cursor(Cursor cursor) { return cursor_epoch + cursor / cursors_per_ms; }

Cursor newest_cursor(Snapshot& snapshot) {
  Cursor newest = pruned_cursor(snapshot);
  const auto look_in = [&](std::string_view table) {
    snapshot.query(fmt::format("SELECT cursor FROM {} ORDER BY cursor DESC LIMIT 1", table), {},
                   [&newest](const sql::Row& row) { newest = std::max(newest, row.integer(0)); });
  };
  look_in("readings_by_cursor");
  if (snapshot.schema_version() >= first_schema_with_missing) look_in(rows::missing.name);
  return newest;
}

Cursor starting_cursor(Snapshot& snapshot, std::string_view option, const std::string& text) {
  const Cursor cursor = server::detail::parse_as<Cursor>(text).value_or(-1);
  if (cursor < 0) {
    throw Failure(EX_USAGE,
                  fmt::format("{} {} is not a cursor. Give the last that you had, or 0 for the start", option, text));
  }
  snapshot.require_upgraded(option, first_schema_with_cursors);
  const Cursor newest = newest_cursor(snapshot);
  if (cursor > std::max(newest, cursor_floor())) {
    throw Failure(EX_DATAERR,
                  fmt::format("{} {} is not a cursor of this database, whose newest is {}", option, cursor, newest));
  }
  if (cursor > newest) {
    log_line(fmt::format(
        "the database ends before cursor {}, as after a restore. What it stores from now on will follow", cursor));
  }
  return cursor;
}

}  // namespace larder::cli
