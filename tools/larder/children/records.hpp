// The table `children`: for each child on each lane, its newest reading and when it was heard.
//
// It sums up the readings as far as a cursor, and receivers bring it forward after their receipts have gone. A reader
// adds the readings past that cursor by the same code, so what it sees is never behind.
#pragma once

#include <larder/server/fleet.hpp>
#include <map>

#include "children/hearings.hpp"
#include "store/cursor.hpp"

namespace larder::cli {

// Of one device. A child counts once for each lane that it uses.
inline constexpr std::int64_t max_children = 10'000;

struct ChildId {
  std::string device;
  std::string child;
  std::string lane;

  friend bool operator<(const ChildId& a, const ChildId& b) {
    return std::tie(a.device, a.child, a.lane) < std::tie(b.device, b.child, b.lane);
  }
};

struct ChildRecord {
  server::Newest newest{};
  Hearings heard{};
  bool is_ignored = false;
  server::UnixMs left_at =
      0;  // the row outlasts its child a little, so that its retained message is sure to be cleared
};

using ChildRecords = std::map<ChildId, ChildRecord>;

// Each function here may throw server::StoreError.

// Of all devices if `device` is empty. It leaves out those that have left.
ChildRecords read_children(sql::Session& session, std::string_view device);
void put_child(sql::Session& session, const ChildId& id, const ChildRecord& record);

// What the readings past the table's cursor change.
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

// Keeps other receivers off the table until the transaction ends.
void hold_children(sql::Session& session);

}  // namespace larder::cli
