#include "rig/database.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include "common/failure.hpp"
#include "rig/wait.hpp"

namespace larder::rig {

Database::Database(const std::filesystem::path& path, bool create) : path_(path), handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | (create ? SQLITE_OPEN_CREATE : 0), nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, static_cast<int>(std::chrono::milliseconds(patience).count()));
}

std::vector<Database::Row> Database::run(const std::string& sql, const std::vector<std::string>& texts) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) fail();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int position = 1;
  for (const std::string& text : texts) {
    if (sqlite3_bind_text(statement, position++, text.c_str(), -1, nullptr) != SQLITE_OK) fail();
  }

  std::vector<Row> rows;
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
      row.emplace_back(text != nullptr ? text : "");
    }
  }
  if (result != SQLITE_DONE) fail();
  return rows;
}

void Database::fail() const {
  throw cli::Failure(EX_IOERR, fmt::format("{}: {}", path_.string(), sqlite3_errmsg(handle_.get())));
}

}  // namespace larder::rig
