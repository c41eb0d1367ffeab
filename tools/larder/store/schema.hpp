// The tables, which are the same in SQLite and PostgreSQL. docs/receiver.md explains them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace larder::cli {

inline constexpr std::int64_t schema_version = 1;

// The few words in which the two differ.
struct Dialect {
  std::string_view name;     // a column of text that is compared and sorted byte by byte
  std::string_view integer;  // 64 bits
  std::string_view serial;   // a primary key that counts up
  std::string_view keyed;    // after a table that is always reached by its primary key
};

// Statements that make an empty database of this version.
std::string schema_in(const Dialect& dialect);

// Throws Failure if a later release wrote the database that `shown` names.
void check_schema_version(std::int64_t version, const std::string& shown);

}  // namespace larder::cli
