// A lane's settings and its counters.
#pragma once

#include "retention.hpp"
#include "setting.hpp"

namespace larder {

struct LaneOptions {
  const char* name = "main";  // the last level of its topic; it must outlive the lane
  // Older readings are declared `expired`, and the broker may drop them; 0 for no limit.
  detail::Setting<uint32_t, detail::Retention> max_age_s{};
  int8_t priority = 0;          // the higher drains first. Above 0 the lane is urgent: its newest reading skips pauses
  bool drop_oldest = false;     // when full, declare the oldest readings `evicted` instead of refusing the new one
  const char* topic = nullptr;  // for a node on topics of your own; null for the encoder's
};

// A lane of alarms. Its newest reading goes at once, even while the pacer is backing off.
inline LaneOptions urgent_lane(const char* name) {
  LaneOptions options;
  options.name = name;
  options.priority = 1;
  return options;
}

// A lane that drops its oldest readings when it is full, instead of refusing new ones.
inline LaneOptions droppable_lane(const char* name) {
  LaneOptions options;
  options.name = name;
  options.priority = -1;
  options.drop_oldest = true;
  return options;
}

// A lane whose readings expire, for states that are of no use once they are old.
inline LaneOptions state_lane(const char* name, uint32_t max_age_s) {
  LaneOptions options = droppable_lane(name);
  options.max_age_s = max_age_s;
  return options;
}

// What stats() and totals() return. Counts go on through deep sleep only in totals(), and only with a Carry.
struct LaneStats {
  uint32_t pending;     // readings on flash that have no receipt
  uint32_t free_bytes;  // what can be written before the lane is full
  uint32_t refused;     // readings that append turned away since begin
  uint32_t lost;        // readings lost since begin, including those that the database has not been told of yet
  uint32_t wear;        // erases of the most worn sector
};

}  // namespace larder
