// Virtual time: a queue of things to do, and a clock that jumps from one to the next.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

namespace larder::testing {

// An object that has scheduled an action must stay alive for as long as the timeline is run.
class Timeline {
 public:
  using Action = std::function<void()>;

  explicit Timeline(int64_t start_unix_ms = 1767225600000) : start_unix_ms_(start_unix_ms) {}

  [[nodiscard]] int64_t now_ms() const { return now_ms_; }  // from 0
  [[nodiscard]] int64_t unix_ms() const { return start_unix_ms_ + now_ms_; }

  // Schedules an action. Actions for the same moment run in the order given, so a run can be repeated.
  void at(int64_t when_ms, Action action) {
    events_.push_back({std::max(when_ms, now_ms_), ++count_, std::move(action)});
    std::push_heap(events_.begin(), events_.end(), Later());
  }

  void after(int64_t delay_ms, Action action) { at(now_ms_ + delay_ms, std::move(action)); }

  // Runs all that is due up to `end_ms`, and leaves the clock there.
  void run_until(int64_t end_ms) {
    run_until(end_ms, [] { return false; });
  }

  // The same, but it stops after an action that makes `is_done()` true. An action may itself call this, to wait.
  template <class Test>
  void run_until(int64_t end_ms, const Test& is_done) {
    while (!events_.empty() && events_.front().when_ms <= end_ms) {
      std::pop_heap(events_.begin(), events_.end(), Later());
      const Event event = std::move(events_.back());
      events_.pop_back();
      now_ms_ = event.when_ms;
      event.action();
      if (is_done()) return;
    }
    now_ms_ = std::max(now_ms_, end_ms);
  }

  void run_for(int64_t ms) { run_until(now_ms_ + ms); }

 private:
  struct Event {
    int64_t when_ms;
    uint64_t order;
    Action action;
  };

  struct Later {
    bool operator()(const Event& a, const Event& b) const {
      return a.when_ms != b.when_ms ? a.when_ms > b.when_ms : a.order > b.order;
    }
  };

  std::vector<Event> events_;
  int64_t start_unix_ms_;
  int64_t now_ms_ = 0;
  uint64_t count_ = 0;
};

// An action that can be rescheduled or cancelled. Postponing it is cheap, so it suits a time-out.
class Alarm {
 public:
  Alarm(Timeline& timeline, Timeline::Action action) : timeline_(timeline), action_(std::move(action)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void set_after(int64_t delay_ms) {
    due_ms_ = timeline_.now_ms() + delay_ms;
    enqueue();
  }

  void cancel() { due_ms_ = never; }
  [[nodiscard]] bool is_set() const { return due_ms_ != never; }

 private:
  static constexpr int64_t never = std::numeric_limits<int64_t>::max();

  void enqueue() {
    if (due_ms_ >= queued_ms_) return;
    queued_ms_ = due_ms_;
    timeline_.at(due_ms_, [this] { look(); });
  }

  void look() {
    if (timeline_.now_ms() < queued_ms_) return;  // left over from a moment that was brought forward
    queued_ms_ = never;
    if (timeline_.now_ms() < due_ms_) return enqueue();
    cancel();
    action_();
  }

  Timeline& timeline_;
  Timeline::Action action_;
  int64_t due_ms_ = never;
  int64_t queued_ms_ = never;
};

}  // namespace larder::testing
