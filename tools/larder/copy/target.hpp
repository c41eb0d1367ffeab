// The database that a copy writes. It is in a transaction, which keeps all other programs out, from its opening until
// commit(). If it is destroyed before that, or the program is killed, it has gained no row, and still awaits the copy.
#pragma once

#include <memory>
#include <string>

#include "copy/tables.hpp"
#include "store/cursor.hpp"
#include "store/sql.hpp"

namespace larder::cli {

// Every member may throw server::StoreError.
class CopyTarget {
 public:
  CopyTarget() = default;
  CopyTarget(const CopyTarget&) = delete;
  CopyTarget& operator=(const CopyTarget&) = delete;
  virtual ~CopyTarget() = default;

  // Runs one statement. Returns the first value that it gives, or 0.
  virtual std::int64_t run(const std::string& sql) = 0;

  // Commits what has been run, and begins the next transaction.
  virtual void save() = 0;

  // The rows that follow are this table's, with its columns in their order.
  virtual void begin_table(const CopiedTable& table) = 0;
  virtual void add_row(const sql::Row& row) = 0;

  // Readings that are stored later get cursors above `newest`.
  virtual void commit(Cursor newest) = 0;
};

// Both create the tables if there are none, as awaiting the copy, and throw as open_store() does.
std::unique_ptr<CopyTarget> open_sqlite_target(const std::string& path);
std::unique_ptr<CopyTarget> open_postgres_target(const std::string& url);

}  // namespace larder::cli
