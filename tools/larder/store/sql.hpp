// A connection to either database, for SQL that both understand. Parameters are written ?1, ?2 and so on.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <larder/server/store.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace larder::cli::sql {

// What either database throws.
class Error : public server::StoreError {
 public:
  using server::StoreError::StoreError;

  [[nodiscard]] virtual bool is_disk_full() const = 0;
};

using Null = std::monostate;  // in place of an integer
using Value = std::variant<std::int64_t, std::string_view, Null>;
using Values = std::initializer_list<Value>;

inline Value or_null(std::optional<std::int64_t> number) { return number ? Value(*number) : Value(Null()); }

// Valid, with its texts, until its visitor returns. NULL reads as 0 or as empty.
class Row {
 public:
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual std::string_view view(int column) const = 0;
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }
  [[nodiscard]] std::optional<std::int64_t> optional_integer(int column) const {
    return is_null(column) ? std::nullopt : std::optional(integer(column));
  }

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

  // For a session whose queries all go by a key. They then do so however small the tables were when they were planned.
  virtual void plan_by_keys() = 0;

  // Every query of the transaction sees the same committed state. Returns the version of the schema in it.
  virtual std::int64_t begin_reading() = 0;
  // Throws Failure if the schema is no longer ours.
  virtual void begin_writing() = 0;
  virtual void commit() = 0;
  virtual void rollback() noexcept = 0;
};

}  // namespace larder::cli::sql
