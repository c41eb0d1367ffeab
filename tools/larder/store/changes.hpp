// Reads what was stored, corrected, lost or refused after a cursor. It goes a page at a time, so that a slow consumer
// keeps no transaction open.
#pragma once

#include <vector>

#include "store/cursor.hpp"
#include "store/lasting_reader.hpp"
#include "store/missing.hpp"
#include "store/postgres_url.hpp"

namespace larder::cli {

struct Change {
  Cursor cursor = 0;
  server::StreamKey key;
  server::Reading reading;
  std::vector<server::UnixMs> replaced_ts{};  // each `ts` that the reading had before a correction, oldest first
  std::optional<Missing> missing{};           // in place of a reading
};

// The query for a page, on that version of the schema. It takes a cursor and a number of rows.
std::string changes_sql(std::int64_t version, bool is_postgres);

class Changes {
 public:
  explicit Changes(const std::string& db) : reader_(db), is_postgres_(is_postgres_url(db)) {}

  // The next page, in the order of the cursors. Empty if there is nothing yet. Throws as LastingReader does.
  std::vector<Change> after(Cursor cursor);

  // For other questions on the same connection.
  LastingReader& reader() { return reader_; }

  void close() { reader_.close(); }

 private:
  static constexpr std::int64_t max_page_rows = 1024;

  LastingReader reader_;
  bool is_postgres_;
  std::int64_t version_ = 0;  // of the schema
  std::int64_t page_rows_ = max_page_rows;
};

}  // namespace larder::cli
