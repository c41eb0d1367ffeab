// A receiver's work on the table `children`, in short transactions between its commits.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "children/departures.hpp"
#include "store/lasting_reader.hpp"
#include "store/sql_store.hpp"

namespace larder::cli {

class ChildKeeper {
 public:
  ChildKeeper(SqlStore& store, const std::string& db) : store_(store), reader_(db) {}

  // A child's reading was stored. Without this, it looks for some every ten seconds.
  void note_reading() { has_news_ = true; }
  void forget(ForgetNotice notice);

  // Does whatever is due, and returns the children whose `latest` may have changed. Throws server::StoreError, and goes
  // on from there at the next call.
  std::vector<ChildId> take_turn();

  // True while it is working through a backlog.
  [[nodiscard]] bool is_behind() const { return is_behind_; }
  [[nodiscard]] bool is_idle() const { return !has_news_ && !is_behind_ && notices_.empty() && to_sweep_.empty(); }

 private:
  using Steady = std::chrono::steady_clock;

  bool has_work();
  void sweep(std::vector<ChildId>& changed);

  SqlStore& store_;
  LastingReader reader_;
  bool has_news_ = false;
  bool is_behind_ = false;
  std::optional<Steady::time_point> worked_at_;
  std::deque<ForgetNotice> notices_;
  std::set<std::string> heard_devices_;  // since their last sweep
  std::set<std::string> to_sweep_;       // in this round
  Steady::time_point next_round_at_{};
};

}  // namespace larder::cli
