#include "store/sqlite.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <system_error>

#include "store/damage_watch.hpp"

namespace larder::cli::sqlite {
namespace {

std::string describe_error(sqlite3* db) {
  std::string text = sqlite3_errmsg(db);
  // For these two, SQLite's own words do not name the cause.
  const bool from_system = sqlite3_errcode(db) == SQLITE_IOERR || sqlite3_errcode(db) == SQLITE_CANTOPEN;
  if (from_system && sqlite3_system_errno(db) != 0) {
    text += " (" + std::generic_category().message(sqlite3_system_errno(db)) + ")";
  }
  return text;
}

bool was_opened_immutable(sqlite3* db) {
  return sqlite3_uri_boolean(sqlite3_db_filename(db, "main"), "immutable", 0) != 0;
}

bool means_corruption(int code) { return code == SQLITE_CORRUPT || code == SQLITE_NOTADB; }

[[noreturn]] void throw_error(sqlite3* db) {
  // A read without locks may only have crossed a checkpoint.
  if (means_corruption(sqlite3_errcode(db)) && !was_opened_immutable(db)) {
    DamageWatch::report(sqlite3_db_filename(db, "main"), describe_error(db));
  }
  throw Error(db);
}

void expect_ok(sqlite3* db, int result) {
  if (result != SQLITE_OK) throw_error(db);
}

}  // namespace

Error::Error(sqlite3* db)
    : sql::Error(describe_error(db)), code_(sqlite3_errcode(db)), extended_code_(sqlite3_extended_errcode(db)) {}

// A quota or a limit on file size shows only as a failed write.
bool Error::is_disk_full() const {
  return code_ == SQLITE_FULL || extended_code_ == SQLITE_IOERR_SHMSIZE || extended_code_ == SQLITE_IOERR_WRITE;
}

bool Error::is_corruption() const { return means_corruption(code_); }

Connection::Connection(const std::string& name, int open_flags) : db_(nullptr, sqlite3_close_v2) {
  sqlite3* db = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &db, open_flags | SQLITE_OPEN_NOMUTEX, nullptr);
  db_.reset(db);
  expect_ok(db, result);
}

void Connection::execute(const char* sql) {
  expect_ok(handle(), sqlite3_exec(handle(), sql, nullptr, nullptr, nullptr));
}

std::int64_t Connection::integer(const char* sql) {
  Statement statement(*this, sql);
  Rows rows = statement.query();
  return rows.next() ? rows.integer(0) : 0;
}

void Connection::keep_wal_apart(bool apart) {
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, apart ? 1 : 0, nullptr);
}

std::string Connection::file() const { return sqlite3_db_filename(handle(), "main"); }

bool Connection::is_immutable() const { return was_opened_immutable(handle()); }

Connection open_immutable(const std::string& file) {
  std::string uri = "file:";
  for (const char c : file) uri += fmt::format("%{:02x}", static_cast<unsigned char>(c));
  return {uri + "?immutable=1", SQLITE_OPEN_READONLY | SQLITE_OPEN_URI};
}

Connection open_without_log(const std::string& file) {
  Connection db = open_immutable(file);
  // In the middle of a checkpoint, the file may be shorter than its header says. The pragma makes SQLite tolerate that.
  db.execute("PRAGMA writable_schema = ON");
  return db;
}

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

bool Rows::next() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) throw_error(sqlite3_db_handle(statement_.get()));
  return result == SQLITE_ROW;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::string_view Rows::view(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  if (bytes == nullptr) return "";
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

bool Rows::is_null(int column) const { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

Statement::Statement(Connection& connection, const std::string& sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  expect_ok(connection.handle(), sqlite3_prepare_v2(connection.handle(), sql.c_str(), -1, &statement, nullptr));
  statement_.reset(statement);
}

Rows Statement::query(sql::Values values) {
  int index = 0;
  for (const sql::Value& value : values) std::visit([&](auto plain) { bind(++index, plain); }, value);
  return Rows(statement_.get());
}

void Statement::bind(int index, std::int64_t value) {
  expect_ok(sqlite3_db_handle(statement_.get()), sqlite3_bind_int64(statement_.get(), index, value));
}

void Statement::bind(int index, std::string_view value) {
  if (value.empty()) value = "";  // a null pointer would bind NULL
  expect_ok(sqlite3_db_handle(statement_.get()),
            sqlite3_bind_text64(statement_.get(), index, value.data(), value.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Statement::bind(int index, sql::Null) {
  expect_ok(sqlite3_db_handle(statement_.get()), sqlite3_bind_null(statement_.get(), index));
}

}  // namespace larder::cli::sqlite
