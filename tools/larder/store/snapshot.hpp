// A read-only view of a database at one moment, whichever kind it is. Receivers go on writing meanwhile.
#pragma once

#include <larder/server/store.hpp>
#include <memory>

#include "store/schema.hpp"
#include "store/sql.hpp"

namespace larder::cli {

// Every member may throw server::StoreError. server::read_ledger() takes a Snapshot.
class Snapshot {
 public:
  // `db` is the value of --db. Throws as open_store() does.
  explicit Snapshot(const std::string& db);

  // As sql::Session::query(). The tables are in schema.hpp.
  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit);

  // For code that a writer shares. It must only query.
  sql::Session& session() { return *session_; }

  // As sql::Session::plan_by_keys().
  void plan_by_keys() { session_->plan_by_keys(); }

  [[nodiscard]] bool is_sqlite() const;

  // It may be older than ours: only a receiver upgrades a database.
  [[nodiscard]] std::int64_t schema_version() const { return version_; }
  // Throws Failure if it is older than `least`. `needed_by` is a command or an option.
  void require_upgraded(std::string_view needed_by, std::int64_t least = cli::schema_version) const;

  void scan(const server::Store::SpanVisitor& visit);
  // Both in the order of their names.
  std::vector<server::Device> devices();
  std::vector<server::Lane> lanes();
  server::Listening listening();
  // The sign of damage that has stopped the receivers, if one has.
  std::optional<std::string> damage();

 private:
  std::string db_;
  std::unique_ptr<sql::Session> session_;
  std::int64_t version_;
};

}  // namespace larder::cli
