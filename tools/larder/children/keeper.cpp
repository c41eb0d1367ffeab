#include "children/keeper.hpp"

#include <fmt/core.h>

#include "common/json_string.hpp"
#include "common/log.hpp"
#include "export/times.hpp"

namespace larder::cli {
namespace {

// Each turn is a commit of its own, so it is not taken for every reading.
constexpr std::chrono::milliseconds child_turn_pause{200};
constexpr std::chrono::seconds child_look_pause{10};
constexpr std::chrono::milliseconds child_sweep_time{20};
// A sweep reads all of a device's children, so it must not follow each of their readings.
constexpr int child_sweep_rest = 100;  // times as long as it took

}  // namespace

void ChildKeeper::forget(ForgetNotice notice) {
  if (notices_.size() < static_cast<size_t>(max_children)) notices_.push_back(std::move(notice));
}

std::vector<ChildId> ChildKeeper::take_turn() {
  std::vector<ChildId> changed;
  if (!has_work()) return changed;
  server::Transaction transaction(store_);
  const ChildNews news = enter_child_news(store_.session(), wall_clock_ms());
  for (const auto& [id, record] : news.records) {
    if (id.is_gateway()) continue;
    changed.push_back(id);
    heard_devices_.insert(id.device);
  }
  const size_t notices = news.has_more ? 0 : std::min<size_t>(notices_.size(), 100);
  for (size_t i = 0; i < notices; ++i) {
    const ForgetNotice& notice = notices_[i];
    const std::vector<ChildId> ids = forget_child(store_.session(), notice, wall_clock_ms());
    if (ids.empty()) log_line(fmt::format("{} has no child {} to forget", notice.device, as_json_string(notice.child)));
    changed.insert(changed.end(), ids.begin(), ids.end());
  }
  if (!news.has_more) sweep(changed);
  transaction.commit();
  notices_.erase(notices_.begin(), notices_.begin() + static_cast<std::ptrdiff_t>(notices));
  has_news_ = false;
  is_behind_ = news.has_more;
  worked_at_ = Steady::now();
  return changed;
}

bool ChildKeeper::has_work() {
  const Steady::time_point now = Steady::now();
  if (is_behind_) return true;
  if (worked_at_ && now - *worked_at_ < child_turn_pause) return false;
  if (!is_idle() || (!heard_devices_.empty() && now >= next_round_at_)) return true;
  if (worked_at_ && now - *worked_at_ < child_look_pause) return false;
  worked_at_ = now;
  reader_.query(children_are_behind, {}, [this](const sql::Row&) { has_news_ = true; });
  return has_news_;
}

// A sweep that is rolled back is made up for when its device is next heard.
void ChildKeeper::sweep(std::vector<ChildId>& changed) {
  const Steady::time_point start = Steady::now();
  if (to_sweep_.empty() && start >= next_round_at_) {
    to_sweep_.swap(heard_devices_);
    next_round_at_ = start;
  }
  if (to_sweep_.empty()) return;
  while (!to_sweep_.empty() && Steady::now() - start < child_sweep_time) {
    const std::string device = to_sweep_.extract(to_sweep_.begin()).value();
    const std::vector<ChildId> ids = drop_gone_children(store_.session(), device, wall_clock_ms());
    changed.insert(changed.end(), ids.begin(), ids.end());
  }
  next_round_at_ += child_sweep_rest * (Steady::now() - start);
}

}  // namespace larder::cli
