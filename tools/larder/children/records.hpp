// The table `children`: for each child on each lane, its newest reading and when it was heard.
//
// A gateway has a row too, without a child or a lane. It says when the gateway took any reading, its own or a child's.
//
// The table sums up the readings as far as a cursor. See news.hpp for the rest.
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

  [[nodiscard]] bool is_gateway() const { return child.empty(); }

  friend bool operator<(const ChildId& a, const ChildId& b) {
    return std::tie(a.device, a.child, a.lane) < std::tie(b.device, b.child, b.lane);
  }
};

inline ChildId gateway_id(const std::string& device) { return {device, "", ""}; }

struct ChildRecord {
  server::Newest newest{};
  Hearings heard{};
  bool is_ignored = false;
  server::UnixMs left_at = 0;  // the row outlasts its child: see departures.hpp
};

using ChildRecords = std::map<ChildId, ChildRecord>;

// Each function here may throw server::StoreError.

// Of all devices if `device` is empty. It leaves out those that have left.
ChildRecords read_children(sql::Session& session, std::string_view device);
void put_child(sql::Session& session, const ChildId& id, const ChildRecord& record);

// Where they are in a row that starts with the table's columns. `newest` is the first of five.
namespace child_column {
enum : int { device, child, lane, newest, heard_at = newest + 5, gaps, is_ignored, left_at, count };
}  // namespace child_column

ChildId child_id_in(const sql::Row& row);
ChildRecord child_record_in(const sql::Row& row);

// With no hearings if the table has no such row.
ChildRecord read_gateway(sql::Session& session, const std::string& device);

// Keeps other receivers off the table until the transaction ends.
void hold_children(sql::Session& session);

}  // namespace larder::cli
