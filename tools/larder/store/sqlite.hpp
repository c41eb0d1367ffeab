// SQLite's connection and statement as owning types that throw.
#pragma once

#include <cstdint>
#include <larder/server/store.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "store/sql.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace larder::cli::sqlite {

class Error : public sql::Error {
 public:
  explicit Error(sqlite3* db);

  // SQLite's primary result code.
  [[nodiscard]] int code() const { return code_; }
  [[nodiscard]] bool is_corruption() const;
  [[nodiscard]] bool is_disk_full() const override;

 private:
  int code_;
  int extended_code_;
};

class Connection {
 public:
  Connection(const std::string& name, int open_flags);

  void execute(const char* sql);
  // The first column of the first row, or 0 if there is none.
  std::int64_t integer(const char* sql);

  // While this is set, closing the connection does not merge the log into the file.
  void keep_wal_apart(bool apart);

  // The file's full path.
  [[nodiscard]] std::string file() const;
  // True if it reads the file without locks, trusting that nobody changes it.
  [[nodiscard]] bool is_immutable() const;

  [[nodiscard]] sqlite3* handle() const { return db_.get(); }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_;
};

// Reads the file without locks, and ignores its log.
Connection open_immutable(const std::string& file);
// The same for a look at a file that a receiver may be writing, or was killed in writing.
Connection open_without_log(const std::string& file);

// One run of a statement. Its end resets the statement, which would otherwise hold a lock.
class Rows final : public sql::Row {
 public:
  explicit Rows(sqlite3_stmt* statement);

  bool next();
  [[nodiscard]] std::int64_t integer(int column) const override;
  [[nodiscard]] std::string_view view(int column) const override;
  [[nodiscard]] bool is_null(int column) const override;

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Statement {
 public:
  Statement(Connection& connection, const std::string& sql);

  // Text is not copied: it must outlive the rows.
  Rows query(sql::Values values = {});

 private:
  void bind(int index, std::int64_t value);
  void bind(int index, std::string_view value);
  void bind(int index, sql::Null);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

}  // namespace larder::cli::sqlite
