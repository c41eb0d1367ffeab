#include "store/changes.hpp"

#include <fmt/core.h>

#include <larder/server/json_scalars.hpp>

#include "store/rows.hpp"

namespace larder::cli {
namespace {

constexpr int change_cursor_column = rows::reading_columns;
constexpr int change_replaced_column = rows::reading_columns + 1;
constexpr int change_missing_columns = rows::reading_columns + 2;

Change change_in(const sql::Row& row) {
  Change change{row.integer(change_cursor_column), rows::key_in(row), {}};
  if (constexpr int at = change_missing_columns; !row.is_null(at)) {
    change.missing = {row.text(at),        row.text(at + 1), row.text(at + 2), {row.integer(3), row.integer(at + 3)},
                      row.integer(at + 4), row.integer(4)};
    return change;
  }
  change.reading = rows::reading_in(row);
  if (row.is_null(change_replaced_column)) return change;
  server::detail::for_each_element(row.view(change_replaced_column), [&change](std::string_view time) {
    if (const auto ts = server::detail::parse_as<server::UnixMs>(time)) change.replaced_ts.push_back(*ts);
  });
  return change;
}

}  // namespace

// One statement sees both tables at one moment. With two, a commit between them could put the page past a row that the
// first had yet to see. Each database merges the two indexes only for its own spelling, and otherwise sorts all that
// follows the cursor.
std::string changes_sql(std::int64_t version, bool is_postgres) {
  const std::string columns = rows::columns(rows::readings, version);
  constexpr std::string_view page = "WHERE cursor > ?1 ORDER BY cursor LIMIT ?2";
  if (version < first_schema_with_missing)
    return fmt::format("SELECT {}, cursor, NULL, NULL FROM readings_by_cursor {}", columns, page);
  const std::string both = fmt::format(
      "SELECT {}, cursor, replaced_ts, {text}, {text}, {text}, {number}, {number} FROM readings_by_cursor {} UNION ALL "
      "SELECT device, lane, stream, first_seq, reported_at, {text}, {number}, {text}, {number}, {text}, {number}, "
      "{number}, {number}, cursor, {text}, id, kind, reason, last_seq, count FROM missing_by_cursor",
      columns, is_postgres ? "" : "WHERE cursor > ?1", fmt::arg("text", "CAST(NULL AS TEXT)"),
      fmt::arg("number", "CAST(NULL AS BIGINT)"));
  return is_postgres ? fmt::format("SELECT * FROM ({}) changes {}", both, page) : fmt::format("{} {}", both, page);
}

std::vector<Change> Changes::after(Cursor cursor) {
  constexpr size_t max_page_bytes = size_t{8} << 20;
  // An older database may be upgraded while it is followed.
  if (version_ < schema_version)
    reader_.query("SELECT version FROM larder_schema", {}, [this](const sql::Row& row) { version_ = row.integer(0); });
  std::vector<Change> page;
  size_t bytes = 0;
  reader_.query(changes_sql(version_, is_postgres_), {cursor, page_rows_}, [&](const sql::Row& row) {
    if (bytes >= max_page_bytes) return;
    page.push_back(change_in(row));
    bytes += page.back().reading.payload.size();
  });
  // Among large readings, ask for no more rows than fit: the rest would be read again and again.
  page_rows_ =
      bytes >= max_page_bytes ? static_cast<std::int64_t>(page.size()) : std::min(2 * page_rows_, max_page_rows);
  return page;
}

}  // namespace larder::cli
