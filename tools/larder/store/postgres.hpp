// One libpq connection as an owning type that throws. Statements are prepared once and pipelined, so one that gives no
// rows costs no round trip.
//
// A pooler such as pgbouncer may give each transaction another of the server's sessions, which its other clients use
// too. So behind a pooler nothing is left in the session: statements are prepared at each use, and settings last one
// transaction.
#pragma once

#include <chrono>
#include <larder/server/store.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

#include "store/open_store.hpp"
#include "store/sql.hpp"

struct pg_conn;
struct pg_result;

namespace larder::cli::postgres {

class Error : public sql::Error {
 public:
  explicit Error(std::string_view message, std::string_view sqlstate = "");

  // Empty if the error is not the server's.
  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }
  // True if the server found its data or an index corrupted.
  [[nodiscard]] bool is_corruption() const;
  [[nodiscard]] bool is_disk_full() const override { return sqlstate_ == "53100"; }

 private:
  std::string sqlstate_;
};

// After any exception, the connection is fit only to be destroyed.
class Connection {
 public:
  // For `write`, takes the first of the URL's hosts that is not a standby, and gives up on a server that falls silent.
  Connection(const std::string& url, Access access);

  // Several statements without parameters, before the first call of send() or query(). Returns the first value that
  // the last of them gives, if any.
  std::string script(const std::string& sql);
  // The same for work that may keep the server silent for any length of time.
  void long_script(const std::string& sql);

  // `settings` is a query for names and values. They hold for all that send() and query() run from now on.
  void configure(const std::string& settings);

  // Its result is read by the next query() or sync().
  void send(const std::string& sql, sql::Values values);
  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit);
  // Returns once all that was sent has succeeded.
  void sync();

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void send_statement(const std::string& sql, sql::Values values);
  const std::string& prepared(const std::string& sql, sql::Values values);
  void read_results(const sql::Visitor* visit_last);
  Result next_result();
  void await_socket(bool to_write);
  void expect(bool succeeded) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::optional<std::chrono::milliseconds> silence_limit_;
  std::unordered_map<std::string, std::string> names_;  // of prepared statements, by their text
  size_t unread_ = 0;
  bool is_pooled_ = false;
  std::vector<std::string> local_settings_;  // the statements with which a pooled transaction starts
  size_t local_settings_sent_ = 0;           // in this transaction
};

// True if the server at this URL takes connections, whether or not it would let us in.
bool is_up(const std::string& url);

}  // namespace larder::cli::postgres
