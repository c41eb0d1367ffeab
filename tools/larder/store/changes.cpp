#include "store/changes.hpp"

#include "store/rows.hpp"

namespace larder::cli {

std::vector<Change> Changes::after(Cursor cursor) {
  constexpr size_t max_page_bytes = size_t{8} << 20;
  // An older database may be upgraded while it is followed.
  if (version_ < schema_version)
    reader_.query("SELECT version FROM larder_schema", {}, [this](const sql::Row& row) { version_ = row.integer(0); });
  const std::string sql = "SELECT " + rows::columns(rows::readings, version_) +
                          ", cursor FROM readings_by_cursor WHERE cursor > ?1 ORDER BY cursor LIMIT ?2";
  std::vector<Change> page;
  size_t bytes = 0;
  reader_.query(sql, {cursor, page_rows_}, [&](const sql::Row& row) {
    if (bytes >= max_page_bytes) return;
    page.push_back({row.integer(rows::reading_columns), rows::key_in(row), rows::reading_in(row)});
    bytes += page.back().reading.payload.size();
  });
  // Among large readings, ask for no more rows than fit: the rest would be read again and again.
  page_rows_ =
      bytes >= max_page_bytes ? static_cast<std::int64_t>(page.size()) : std::min(2 * page_rows_, max_page_rows);
  return page;
}

}  // namespace larder::cli
