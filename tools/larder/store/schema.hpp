// The tables, and the steps from each version of them to the next. They are the same in SQLite and PostgreSQL, but for
// how `readings` is laid out: that is in sqlite_readings.hpp and postgres_readings.hpp.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "store/sql.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {

inline constexpr std::int64_t schema_version = 3;
inline constexpr std::int64_t first_schema_with_children = 3;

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
// `own_part` does what only this kind of database needs in the step to the version that it is given.
void upgrade_schema(std::int64_t version, const Dialect& dialect, const std::string& shown,
                    const std::function<void(const std::string&)>& execute,
                    const std::function<void(std::int64_t, UpgradeLog&)>& own_part);

std::int64_t read_schema_version(sql::Session& session);

// Throws Failure unless this release or an earlier one wrote the database.
void check_schema_version(std::int64_t version, const std::string& shown);

// For the start of each transaction that writes. Throws Failure if the version has changed under a running receiver.
void require_own_schema(std::int64_t version, const std::string& shown);

// An empty database that `larder copy` has yet to fill has this mark. A receiver would take it for a new one, and its
// receipts would make devices declare the readings in the old database lost.
inline constexpr const char* mark_as_awaiting_copy = "UPDATE larder_schema SET awaits_copy = 1";

// Throws Failure if `awaits_copy`, the value of that column, is set.
void require_whole(std::int64_t awaits_copy, const std::string& shown);

}  // namespace larder::cli
