// The tables, which are the same in SQLite and PostgreSQL, and the steps from each version of them to the next.
// docs/operators/receiver.md explains them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "store/sql.hpp"

namespace larder::cli {

inline constexpr std::int64_t schema_version = 2;

// The few words in which the two differ.
struct Dialect {
  std::string_view name;     // a column of text that is compared and sorted byte by byte
  std::string_view integer;  // 64 bits
  std::string_view serial;   // a primary key that counts up
  std::string_view keyed;    // after a table that is always reached by its primary key
  std::string_view least;    // the function that gives the smaller of two numbers
};

// Takes the database that `shown` names from `version` to ours; 0 stands for one without tables. Call it in a
// transaction that keeps other receivers out, with the version that was read in it. `execute` runs several statements.
void upgrade_schema(std::int64_t version, const Dialect& dialect, const std::string& shown,
                    const std::function<void(const std::string&)>& execute);

std::int64_t read_schema_version(sql::Session& session);

// Throws Failure unless this release or an earlier one wrote the database.
void check_schema_version(std::int64_t version, const std::string& shown);

// For the start of each transaction that writes. Throws Failure if the version has changed under a running receiver.
void require_own_schema(std::int64_t version, const std::string& shown);

}  // namespace larder::cli
