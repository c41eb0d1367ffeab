// Queries for a program that runs for months: on a connection that takes no lock, and is made again after a failure.
#pragma once

#include <memory>
#include <string>

#include "store/sql.hpp"

namespace larder::cli {

class LastingReader {
 public:
  // `db` is the value of --db.
  explicit LastingReader(std::string db) : db_(std::move(db)) {}

  // For a query that goes by a key. It may throw server::StoreError, and works again once the database does.
  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit);

  // The next query opens the database afresh, and so finds a file that was put in its place.
  void close() { session_.reset(); }

 private:
  std::string db_;
  std::unique_ptr<sql::Session> session_;
};

}  // namespace larder::cli
