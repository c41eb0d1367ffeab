// A copy's target on SQLite.
#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>
#include <map>

#include "common/failure.hpp"
#include "copy/target.hpp"
#include "store/rows.hpp"
#include "store/sqlite_damage.hpp"
#include "store/sqlite_file.hpp"
#include "store/sqlite_readings.hpp"

namespace larder::cli {
namespace {

class SqliteTarget final : public CopyTarget {
 public:
  explicit SqliteTarget(const std::string& path) : db_(open_sqlite_file(path, Access::copy)) {
    // In WAL mode the whole copy would be written twice, and need twice the space. SQLite refuses to leave that mode
    // while another program has the file open, which shows up a receiver. The next receiver turns WAL on again.
    db_.execute("PRAGMA journal_mode = DELETE");
    // Each stream's readings go to their own pages of the indexes, and those should stay in memory. It is in KiB.
    db_.execute("PRAGMA cache_size = -262144");
    db_.execute("BEGIN EXCLUSIVE");
  }

  std::int64_t run(const std::string& sql) override { return db_.integer(sql.c_str()); }

  void save() override { db_.execute("COMMIT; BEGIN EXCLUSIVE"); }

  void begin_table(const CopiedTable& table) override {
    column_count_ = static_cast<int>(table.columns.size());
    insert_.reset();
    if (table.name == rows::readings.name) return;
    const std::string sql = fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, table.column_list(),
                                        fmt::join(std::vector(table.columns.size(), '?'), ", "));
    sqlite3_stmt* prepared = nullptr;
    expect_ok(sqlite3_prepare_v2(db_.handle(), sql.c_str(), -1, &prepared, nullptr));
    insert_.reset(prepared);
  }

  // Every value is given as text. A column of integers turns it back into the number.
  void add_row(const sql::Row& row) override {
    if (!insert_) return add_reading(row);
    for (int column = 0; column < column_count_; ++column) {
      const bool is_null = row.is_null(column);
      const std::string_view text = row.view(column);
      expect_ok(sqlite3_bind_text64(insert_.get(), column + 1, is_null ? nullptr : text.data(), text.size(),
                                    SQLITE_STATIC, SQLITE_UTF8));
    }
    sqlite::Rows(insert_.get()).next();
  }

  void commit(Cursor newest) override {
    run(fmt::format("UPDATE larder_counters SET cursor = max(cursor, {})", newest));
    db_.execute("COMMIT");
  }

 private:
  void expect_ok(int result) const {
    if (result != SQLITE_OK) throw sqlite::Error(db_.handle());
  }

  // The view `readings` would give it a new cursor.
  void add_reading(const sql::Row& row) {
    constexpr int replaced_ts = rows::reading_columns + 1;
    insert_sqlite_reading(insert_reading_, row.integer(rows::reading_columns), id_of(rows::key_in(row)),
                          rows::reading_in(row), replaced_ts < column_count_ ? row.view(replaced_ts) : "");
  }

  std::int64_t id_of(const server::StreamKey& key) {
    const auto [entry, is_new] = stream_ids_.try_emplace(key);
    if (is_new) {
      insert_stream_.query({key.device, key.lane, key.stream}).next();
      entry->second = sqlite3_last_insert_rowid(db_.handle());
    }
    return entry->second;
  }

  sqlite::Connection db_;
  sqlite::Statement insert_reading_{db_, sqlite_insert_reading};
  sqlite::Statement insert_stream_{db_, sqlite_insert_stream};
  std::map<server::StreamKey, std::int64_t> stream_ids_;
  // For the present table, unless that is `readings`. sqlite::Statement takes only a fixed number of values.
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> insert_{nullptr, sqlite3_finalize};
  int column_count_ = 0;
};

// SQLite makes a file before its tables, and a receiver takes an empty file for a new database. So the file gets its
// name only once it awaits the copy.
void create_awaiting_copy(const std::string& path) {
  const std::string draft = path + ".copy.part";
  refuse_if_marked_damaged(path);  // which forgets the damage of a file that is gone
  std::filesystem::remove(draft);
  open_sqlite_file(draft, Access::copy);
  // SQLite would apply the log or journal of a deleted database to the next file of that name.
  for (const char* suffix : {"-wal", "-shm", "-journal"}) std::filesystem::remove(path + suffix);
  std::filesystem::rename(draft, path);
}

}  // namespace

std::unique_ptr<CopyTarget> open_sqlite_target(const std::string& path) try {
  if (!std::filesystem::exists(path)) create_awaiting_copy(path);
  return std::make_unique<SqliteTarget>(path);
} catch (const std::filesystem::filesystem_error& error) {
  throw Failure(EX_IOERR, fmt::format("cannot create {}: {}", path, error.code().message()));
}

}  // namespace larder::cli
