#include "store/postgres.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "common/stop_signal.hpp"

namespace larder::cli::postgres {
namespace {

// Under the broker's keep-alive, and over the longest wait for a lock.
constexpr std::chrono::seconds writer_silence_limit{20};
// Bounds what libpq buffers.
constexpr size_t max_unread_results = 1000;

constexpr Oid bigint_oid = 20;
constexpr Oid text_oid = 25;

// Those before `dbname` are defaults, which the URL may replace.
constexpr std::array<const char*, 6> connect_keywords{
    "connect_timeout", "fallback_application_name", "target_session_attrs", "dbname", "client_encoding", nullptr};

std::array<const char*, 6> connect_values(const std::string& url, Access access) {
  return {"5", "larder", access != Access::read ? "read-write" : "any", url.c_str(), "UTF8", nullptr};
}

// The rest is advice.
std::string first_line_of(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

void expect_success(const PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE && status != PGRES_PIPELINE_ABORTED) return;
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  throw Error(message != nullptr ? message : PQresultErrorMessage(result), sqlstate != nullptr ? sqlstate : "");
}

std::string with_dollar_parameters(std::string sql) {
  for (size_t at = sql.find('?'); at != std::string::npos; at = sql.find('?', at + 1)) {
    if (std::isdigit(static_cast<unsigned char>(sql[at + 1])) != 0) sql[at] = '$';
  }
  return sql;
}

class ResultRow final : public sql::Row {
 public:
  ResultRow(const PGresult* result, int row) : result_(result), row_(row) {}

  [[nodiscard]] std::int64_t integer(int column) const override {
    const std::string_view digits = view(column);
    std::int64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  }

  [[nodiscard]] std::string_view view(int column) const override {
    return {PQgetvalue(result_, row_, column), static_cast<size_t>(PQgetlength(result_, row_, column))};
  }

  [[nodiscard]] bool is_null(int column) const override { return PQgetisnull(result_, row_, column) != 0; }

 private:
  const PGresult* result_;
  int row_;
};

}  // namespace

Error::Error(std::string_view message, std::string_view sqlstate)
    : sql::Error(first_line_of(message)), sqlstate_(sqlstate) {}

bool Error::is_corruption() const { return sqlstate_ == "XX001" || sqlstate_ == "XX002"; }

Connection::Connection(const std::string& url, Access access)
    : connection_(PQconnectdbParams(connect_keywords.data(), connect_values(url, access).data(), 1), PQfinish) {
  expect(PQstatus(connection_.get()) == CONNECTION_OK);
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  expect(PQsetnonblocking(connection_.get(), 1) == 0);
  if (access != Access::read) silence_limit_ = writer_silence_limit;
  // A pooler greets its clients itself, with a process id that it has made up.
  is_pooled_ = script("SELECT pg_backend_pid()") != std::to_string(PQbackendPID(connection_.get()));
}

std::string Connection::script(const std::string& sql) {
  expect(PQsendQuery(connection_.get(), sql.c_str()) == 1);
  std::string value;
  while (const Result result = next_result()) {
    value = PQntuples(result.get()) != 0 ? PQgetvalue(result.get(), 0, 0) : "";
  }
  return value;
}

void Connection::long_script(const std::string& sql) {
  const auto limit = std::exchange(silence_limit_, std::nullopt);
  script(sql);
  silence_limit_ = limit;
}

void Connection::configure(const std::string& settings) {
  const std::string sql =
      fmt::format("SELECT set_config(name, value, {}) FROM ({}) setting (name, value)", is_pooled_, settings);
  if (is_pooled_) {
    local_settings_.push_back(sql);
  } else if (PQpipelineStatus(connection_.get()) == PQ_PIPELINE_OFF) {
    script(sql);
  } else {
    send(sql, {});
  }
}

// Without a BEGIN, all that is sent before the next answer is one transaction.
void Connection::send(const std::string& sql, sql::Values values) {
  if (unread_ >= max_unread_results) sync();
  const bool begins = sql.rfind("BEGIN", 0) == 0;  // which must come first to choose the isolation
  while (!begins && local_settings_sent_ < local_settings_.size())
    send_statement(local_settings_[local_settings_sent_++], {});
  send_statement(sql, values);
}

void Connection::send_statement(const std::string& sql, sql::Values values) {
  const std::string& name = prepared(sql, values);
  std::vector<std::string> texts;
  texts.reserve(values.size());
  std::vector<const char*> pointers;
  for (const sql::Value& value : values) {
    if (std::holds_alternative<sql::Null>(value)) {
      pointers.push_back(nullptr);
      continue;
    }
    const auto* number = std::get_if<std::int64_t>(&value);
    texts.push_back(number != nullptr ? std::to_string(*number) : std::string(std::get<std::string_view>(value)));
    pointers.push_back(texts.back().c_str());
  }
  expect(PQsendQueryPrepared(connection_.get(), name.c_str(), static_cast<int>(pointers.size()), pointers.data(),
                             nullptr, nullptr, 0) == 1);
  ++unread_;
}

void Connection::query(const std::string& sql, sql::Values values, const sql::Visitor& visit) {
  send(sql, values);
  read_results(&visit);
}

void Connection::sync() { read_results(nullptr); }

const std::string& Connection::prepared(const std::string& sql, sql::Values values) {
  const auto [entry, is_new] = names_.try_emplace(sql);
  if (!is_new && !is_pooled_) return entry->second;
  // The statement without a name lasts only until the next.
  entry->second = is_pooled_ ? "" : "larder_" + std::to_string(names_.size());
  std::vector<Oid> types;
  for (const sql::Value& value : values)
    types.push_back(std::holds_alternative<std::string_view>(value) ? text_oid : bigint_oid);
  expect(PQenterPipelineMode(connection_.get()) == 1);
  expect(PQsendPrepare(connection_.get(), entry->second.c_str(), with_dollar_parameters(sql).c_str(),
                       static_cast<int>(types.size()), types.data()) == 1);
  ++unread_;
  return entry->second;
}

void Connection::read_results(const sql::Visitor* visit_last) {
  expect(PQpipelineSync(connection_.get()) == 1);
  for (; unread_ != 0; --unread_) {
    const bool visited = unread_ == 1 && visit_last != nullptr;
    if (visited) PQsetSingleRowMode(connection_.get());
    while (const Result result = next_result()) {
      for (int row = 0; visited && row < PQntuples(result.get()); ++row) (*visit_last)(ResultRow(result.get(), row));
    }
  }
  // Only this proves that no result above was cut short.
  expect(PQresultStatus(next_result().get()) == PGRES_PIPELINE_SYNC);
  if (PQtransactionStatus(connection_.get()) == PQTRANS_IDLE) local_settings_sent_ = 0;
}

// Null at the end of one statement's results.
Connection::Result Connection::next_result() {
  for (;;) {
    const int unsent = PQflush(connection_.get());
    expect(unsent >= 0);
    if (PQisBusy(connection_.get()) == 0) break;
    await_socket(unsent != 0);
    expect(PQconsumeInput(connection_.get()) == 1);
  }
  Result result(PQgetResult(connection_.get()), PQclear);
  if (result) expect_success(result.get());
  return result;
}

void Connection::await_socket(bool to_write) {
  constexpr std::chrono::milliseconds step{1000};
  pollfd socket{PQsocket(connection_.get()), static_cast<short>(to_write ? POLLIN | POLLOUT : POLLIN), 0};
  for (auto silent = step; ::poll(&socket, 1, static_cast<int>(step.count())) <= 0; silent += step) {
    if (silence_limit_ && silent >= *silence_limit_) throw Error("the server stopped answering");
    if (silent > step && stop_requested()) throw Error("stopped while waiting for the server");
  }
}

void Connection::expect(bool succeeded) const {
  if (!succeeded) throw Error(PQerrorMessage(connection_.get()));
}

bool is_up(const std::string& url) {
  return PQpingParams(connect_keywords.data(), connect_values(url, Access::read).data(), 1) == PQPING_OK;
}

}  // namespace larder::cli::postgres
