#include "feeds/children_feed.hpp"

#include <fmt/core.h>

namespace larder::cli {

void ChildrenFeed::poll(size_t max_bytes, bool retain, bool may_publish) {
  constexpr int busy_rest = 50;  // times as long as the last turn
  constexpr std::chrono::seconds retry_pause{2};
  const Steady::time_point start = Steady::now();
  const Steady::duration rested = start - rested_since_;
  const bool is_receiver_busy = 3 * commit_time_ > rested;
  if ((is_receiver_busy && rested < busy_rest * turn_time_) || (trouble_.is_present() && rested < retry_pause)) return;
  try {
    for (const ChildId& id : keeper_.take_turn()) {
      if (publishes_) latest_.check(NewestOfChildren::subject_of(id));
    }
    if (publishes_ && may_publish && !keeper_.is_behind()) latest_.poll(max_bytes, retain);
    trouble_.clear();
  } catch (const server::StoreError& error) {
    trouble_.report(fmt::format("the table of children waits for the database: {}", error.what()));
  }
  rested_since_ = Steady::now();
  turn_time_ = rested_since_ - start;
  commit_time_ = {};
}

}  // namespace larder::cli
