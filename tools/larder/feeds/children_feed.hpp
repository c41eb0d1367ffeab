// Keeps the table `children`, and each child's retained `latest` message.
//
// That costs several times what it does to store a reading. So it gives way while the receiver is busy, and a backlog
// ends in one message for each child.
#pragma once

#include "children/keeper.hpp"
#include "common/trouble.hpp"
#include "feeds/latest_feed.hpp"
#include "feeds/newest_of_children.hpp"
#include "feeds/stored_feed.hpp"

namespace larder::cli {

class ChildrenFeed {
 public:
  using Steady = std::chrono::steady_clock;

  ChildrenFeed(const FeedSite& site, bool publishes)
      : keeper_(site.store, site.db),
        newest_(site.db),
        latest_(site.connection, site.prefix, newest_),
        publishes_(publishes) {}

  ChildKeeper& keeper() { return keeper_; }
  LatestFeed& latest() { return latest_; }

  void note_commit_time(Steady::duration time) { commit_time_ += time; }

  // Call once the connection is ready. `may_publish` once the broker has shown whether it retains messages.
  void poll(size_t max_bytes, bool retain, bool may_publish);

  // True if it should be polled again at once.
  [[nodiscard]] bool is_behind() const { return keeper_.is_behind() && !trouble_.is_present(); }
  [[nodiscard]] bool is_idle() const { return trouble_.is_present() || (keeper_.is_idle() && latest_.is_idle()); }

 private:
  ChildKeeper keeper_;
  NewestOfChildren newest_;
  LatestFeed latest_;
  bool publishes_;
  Trouble trouble_;
  Steady::time_point rested_since_{};
  Steady::duration turn_time_{};
  Steady::duration commit_time_{};  // the receiver's, since the last turn
};

}  // namespace larder::cli
