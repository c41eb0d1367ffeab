// A connection to either database, for SQL that both understand. Parameters are written ?1, ?2 and so on.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

namespace larder::cli::sql {

using Value = std::variant<std::int64_t, std::string_view>;
using Values = std::initializer_list<Value>;

// Valid, with its texts, until its visitor returns. NULL reads as 0 or as empty.
class Row {
 public:
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual std::string_view view(int column) const = 0;
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }

 protected:
  ~Row() = default;
};

using Visitor = std::function<void(const Row&)>;

// Any call but rollback() may throw server::StoreError. A visitor may throw, and must not use the session.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // Visits the rows as they come, so their number costs no memory.
  virtual void query(const std::string& sql, Values values, const Visitor& visit) = 0;
  // For a statement without rows, inside a transaction. Its failure may show only at a later call.
  virtual void run(const std::string& sql, Values values) = 0;

  // Every query of the transaction sees the same committed state.
  virtual void begin_reading() = 0;
  virtual void begin_writing() = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;
};

}  // namespace larder::cli::sql
