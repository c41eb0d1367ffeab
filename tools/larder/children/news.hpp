// What the readings past its cursor change in the table `children`.
//
// Receivers bring the table forward after their receipts have gone. A reader adds those readings by the same code, so
// what it sees is never behind. Each function may throw server::StoreError.
#pragma once

#include "children/records.hpp"

namespace larder::cli {

struct ChildNews {
  ChildRecords records;
  Cursor through = 0;
  bool has_more = false;
};

// Reads at most `max_readings`.
ChildNews read_child_news(sql::Session& session, server::UnixMs now, std::int64_t max_readings);

// Enters the next few thousand readings in the table. Call it in a writing transaction.
ChildNews enter_child_news(sql::Session& session, server::UnixMs now);

// Gives the newest cursor if it is past the table's. Without the upper bound, SQLite may sort all readings if its
// statistics are from when there were few.
inline constexpr const char* children_are_behind =
    "SELECT cursor FROM readings_by_cursor WHERE cursor > coalesce((SELECT cursor FROM children_cursor), 0) "
    "AND cursor < 9223372036854775807 ORDER BY cursor DESC LIMIT 1";

}  // namespace larder::cli
