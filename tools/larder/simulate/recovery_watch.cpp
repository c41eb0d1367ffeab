#include "simulate/recovery_watch.hpp"

namespace larder::sim {

RecoveryWatch::RecoveryWatch(std::deque<Sensor>& devices, int64_t now_ms, const Traffic& so_far)
    : devices_(devices), start_ms_(now_ms), before_(so_far), progress_(devices.size()) {
  for (size_t i = 0; i < devices.size(); ++i) {
    devices[i].forget_connection();
    for (Checker& lane : devices[i].lanes()) lane.mark_backlog();
    left_ += progress_[i].backlog = backlog_of(i);
  }
  recovery_.backlog = left_;
  recovery_.remaining.push_back({0, left_});
}

int64_t RecoveryWatch::backlog_of(size_t device) {
  int64_t backlog = 0;
  for (const Checker& lane : devices_[device].lanes()) backlog += lane.backlog();
  return backlog;
}

void RecoveryWatch::on_batch(size_t device, size_t readings, int64_t now_ms) {
  Progress& progress = progress_[device];
  if (progress.backlog == 0) return;
  const int64_t backlog = backlog_of(device);
  left_ += backlog - std::exchange(progress.backlog, backlog);
  if (!progress.newest_ms && !devices_[device].lanes()[0].is_newest_open()) progress.newest_ms = now_ms;
  if (backlog == 0) progress.drained_ms = now_ms;
  recovery_.remaining.push_back({now_ms - start_ms_, left_});
  if (device == 0) recovery_.batches.push_back({now_ms - start_ms_, static_cast<int64_t>(readings)});
}

Recovery RecoveryWatch::summary(const Traffic& so_far) const {
  Recovery recovery = recovery_;
  recovery.traffic = {so_far.uplink_bytes - before_.uplink_bytes, so_far.wasted_bytes - before_.wasted_bytes,
                      so_far.connection_attempts - before_.connection_attempts};
  std::vector<int64_t> connected_ms;
  std::vector<int64_t> drained_ms;
  for (size_t i = 0; i < progress_.size(); ++i) {
    const Progress& progress = progress_[i];
    if (progress.backlog != 0) ++recovery.devices_not_drained;
    if (!progress.drained_ms) continue;
    const int64_t since_ms = devices_[i].connected_ms().value_or(start_ms_);
    connected_ms.push_back(since_ms - start_ms_);
    drained_ms.push_back(*progress.drained_ms - start_ms_);
    recovery.newest_after_connecting_ms =
        std::max(recovery.newest_after_connecting_ms, progress.newest_ms.value_or(*progress.drained_ms) - since_ms);
    recovery.drained_after_connecting_ms =
        std::max(recovery.drained_after_connecting_ms, *progress.drained_ms - since_ms);
  }
  if (drained_ms.empty()) return recovery;
  std::sort(drained_ms.begin(), drained_ms.end());
  recovery.first_connected_ms = *std::min_element(connected_ms.begin(), connected_ms.end());
  recovery.median_drained_ms = drained_ms[drained_ms.size() / 2];
  recovery.all_drained_ms = drained_ms.back();
  return recovery;
}

}  // namespace larder::sim
