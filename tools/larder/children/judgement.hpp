// Which of a gateway's children are there, which are missed, and which have gone.
//
// A child's silence is measured by its gateway's readings, and not by the clock. So a gateway that is off, out of reach
// or behind with its backlog makes no child silent.
#pragma once

#include <array>

#include "children/records.hpp"

namespace larder::cli {

// Worst first. `unknown`: it is overdue, but so is its gateway. `unwatched`: it is not heard steadily, or not yet.
enum class ChildPresence { silent, unknown, online, unwatched, ignored, gone };
std::string_view name_of(ChildPresence presence);

inline constexpr std::array listed_child_presences{ChildPresence::online, ChildPresence::silent, ChildPresence::unknown,
                                                   ChildPresence::unwatched, ChildPresence::ignored};

// One child, over all of its lanes.
struct ChildStatus {
  std::string name;
  Hearings heard{};
  ChildPresence presence = ChildPresence::unwatched;
  std::int64_t silent_after_ms = 0;  // 0 unless it is watched
};

struct GatewayView {
  server::UnixMs now = 0;
  server::UnixMs complete_until = 0;  // the database has the gateway's readings up to this time
  bool is_present = true;
  std::int64_t stale_after_ms = 0;  // 0 to go by each child's habits
};

// Of the records of `device`, in their order.
std::vector<ChildStatus> judge_children(const ChildRecords& records, const std::string& device,
                                        const GatewayView& gateway);

}  // namespace larder::cli
