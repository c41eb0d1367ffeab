// A copy's target on PostgreSQL. Rows go a page at a time as one JSON parameter, which suits a table of any shape.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "common/failure.hpp"
#include "copy/target.hpp"
#include "store/open_store.hpp"
#include "store/postgres_readings.hpp"

namespace larder::cli {
namespace {

class PostgresTarget final : public CopyTarget {
 public:
  explicit PostgresTarget(const std::string& url) : session_(open_session(url, Access::copy)) { begin(); }

  std::int64_t run(const std::string& sql) override {
    send_page();
    return await(sql, {});
  }

  void save() override {
    session_->commit();
    begin();
  }

  void begin_table(const CopiedTable& table) override {
    send_page();
    table_ = table;
  }

  // Every value is given as text, and the server reads it as its column's type.
  void add_row(const sql::Row& row) override {
    constexpr size_t page_bytes = size_t{1} << 20;
    page_ += page_.empty() ? '[' : ',';
    int column = 0;
    for (const std::string& name : table_.columns) {
      page_.append(column == 0 ? "{\"" : ",\"").append(name).append("\":");
      page_ += row.is_null(column) ? "null" : json_text(row, column);
      ++column;
    }
    page_ += '}';
    if (page_.size() >= page_bytes) send_page();
  }

  void commit(Cursor newest) override {
    run("SELECT setval(pg_get_serial_sequence('conflicts', 'id'), max(id)) FROM conflicts");
    await(postgres_start_cursors(), {newest});
    session_->commit();
  }

 private:
  void begin() {
    session_->begin_writing();
    // The source may be slow to give its next row.
    session_->run("SET LOCAL idle_in_transaction_session_timeout = 0", {});
    // Every transaction of Larder's begins by reading this table.
    await("LOCK TABLE larder_schema", {});
  }

  // A receiver stores only UTF-8, but SQLite lets other programs store any bytes.
  [[nodiscard]] std::string json_text(const sql::Row& row, int column) const try {
    return nlohmann::json(row.view(column)).dump();
  } catch (const nlohmann::json::type_error&) {
    throw Failure(EX_DATAERR, fmt::format("a value of {}.{} is not UTF-8, so PostgreSQL cannot hold it. Nothing was "
                                          "copied",
                                          table_.name, table_.columns.at(static_cast<size_t>(column))));
  }

  // Session::run() would not wait, and pages would pile up in memory.
  std::int64_t await(const std::string& sql, sql::Values values) {
    std::int64_t value = 0;
    session_->query(sql, values, [&value](const sql::Row& row) { value = row.integer(0); });
    return value;
  }

  void send_page() {
    if (page_.empty()) return;
    page_ += ']';
    await(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM json_populate_recordset(NULL::{0}, ?1::json)", table_.name,
                      table_.column_list()),
          {page_});
    page_.clear();
  }

  std::unique_ptr<sql::Session> session_;
  CopiedTable table_;
  std::string page_;
};

}  // namespace

std::unique_ptr<CopyTarget> open_postgres_target(const std::string& url) {
  return std::make_unique<PostgresTarget>(url);
}

}  // namespace larder::cli
