// The part of a hand-over that does not depend on its reading's type. Handover, in handover.hpp, adds that.
#pragma once

#include "lane_base.hpp"
#include "tick_ring.hpp"

namespace larder {

class HandoverBase : private detail::Extension {
 public:
  HandoverBase(const HandoverBase&) = delete;
  HandoverBase& operator=(const HandoverBase&) = delete;

  // From the node's task: appends the readings that are waiting. The node's poll() and sleep() do this too.
  // A reading that append refuses is dropped and counted, and the rest are still tried.
  // Returns ok or the last refusal; or not_begun, and then all go on waiting.
  Status drain() {
    if (!lane_.lane_parts().store.is_started()) return Status::not_begun;
    const uint32_t now_turned_away = turned_away();
    lane_.count_refused(now_turned_away - reported_);
    reported_ = now_turned_away;
    Status result = Status::ok;
    // Only those that are here now, or a fast writer could keep the node in this loop.
    for (uint32_t left = ring_.size(); left != 0; --left) {
      const Status status = append(lane_.stamp_at(ring_.take(taken_)));
      if (!status) result = status;
    }
    return result;
  }

  // From any task: how many readings have found the queue full. They are counted in the lane's `refused` too.
  uint32_t turned_away() const { return turned_away_.get(); }

 protected:
  // Each value is copied to `taken` before append() is called for it.
  HandoverBase(LaneBase& lane, uint8_t* slots, size_t capacity, void* taken, size_t value_size)
      : lane_(lane), ring_(slots, capacity, value_size), taken_(taken) {
    // The node knows only the newest hand-over of a lane, which runs the others.
    detail::Extension*& newest = lane.lane_parts().partition.extension;
    older_ = static_cast<HandoverBase*>(newest);
    newest = this;
  }
  ~HandoverBase() = default;

  [[gnu::always_inline]] bool put_bytes(const void* value, uint32_t tick_ms) {
    if (ring_.put(value, tick_ms)) return true;
    turned_away_.increment();
    return false;
  }

  LaneBase& lane() const { return lane_; }
  virtual Status append(Stamp when) = 0;

 private:
  void on_start() override {}
  void on_message(const char* /*level*/, const void* /*payload*/, size_t /*size*/) override {}

  void on_sleep() override { poll(); }

  void poll() override {
    has_just_appended_ = false;
    for (HandoverBase* each = this; each != nullptr; each = each->older_) {
      if (each->ring_.size() == 0 && each->turned_away() == each->reported_) continue;
      has_just_appended_ = true;
      each->drain();
    }
  }

  // The node has done its sending before it comes to poll(), so quiet_ms() has to ask for one more.
  bool is_busy() const override { return has_just_appended_ || is_any_waiting(); }

  bool is_any_waiting() const {
    const HandoverBase* each = this;
    while (each != nullptr && each->ring_.size() == 0) each = each->older_;
    return each != nullptr;
  }

  LaneBase& lane_;
  detail::TickRing ring_;
  void* taken_;
  HandoverBase* older_;
  detail::SharedValue turned_away_;
  uint32_t reported_ = 0;  // of those, to the lane
  bool has_just_appended_ = false;
};

}  // namespace larder
