// One wake of a battery node: whether to connect, how long to keep trying, and how long to sleep afterwards.
#pragma once

#include "node_base.hpp"

namespace larder {

// What a node remembers through deep sleep. Keep one in RAM that is retained, such as RTC_DATA_ATTR. It has no
// constructor, so a wake does not clear it, and a checksum, so it does not matter what it holds after a power cut.
struct Carry {
  uint8_t bytes[444];
  uint32_t crc;
};

struct WakePlan {
  uint32_t period_s = 300;       // between wakes, including the time awake; 24 days at most, as are the others
  uint32_t connect_every_s = 0;  // between connections while all is well; 0 for every wake
  uint32_t max_retry_s = 3600;   // wakes that deliver nothing double the wait for the next try, up to this
  uint32_t budget_ms = 20000;    // from the start of the wake until it gives up
};

class Wake {
 public:
  // Make it just after the node's begin(). Without `config.tick_ran_on`, the carry keeps only the time of the next
  // connection, and that only if the node knows the time when you ask is_due().
  Wake(NodeBase& node, Carry& carry, const WakePlan& plan = WakePlan()) : node_(node), carry_(carry), plan_(plan) {
    const uint32_t now_ms = node_.timebase_.advance();
    budget_.start(now_ms, plan_.budget_ms);
    schedule_.wake_ms = now_ms;
    if (is_running()) restore(node_.timebase_.clock().expect_carry());
  }

  // Whether this wake should turn the radio on. If a reading is urgent, you may connect and poll() anyway.
  bool is_due() const { return until_connection_ms() <= plan_.period_s * 500; }

  // Call until it returns false: then all is delivered or waits for its next try, or the budget is spent.
  bool poll() {
    if (!is_running()) return false;
    if (!tried_) {
      tried_ = true;
      node_.flow_.has_delivered = false;
      // With nothing to send, one round trip still lets queued commands in.
      if (node_.outstanding() == 0) node_.flow_.check_in();
    }
    node_.poll();
    limit_wait_for_time();
    drained_ = node_.connection_.is_up() && node_.is_done_for_now(true);
    return !drained_ && !budget_.is_due(now_ms());
  }

  // Announces the sleep, disconnects, and fills the carry. Returns the milliseconds until the next wake.
  uint32_t finish() {
    node_.timebase_.advance();
    schedule_.connect.start(now_ms(), until_connection_ms());
    if (tried_) plan_next_connection();
    const uint32_t sleep_ms = plan_next_wake();
    const uint32_t quiet_ms = detail::larger(sleep_ms, schedule_.connect.remaining_ms(now_ms()));
    node_.sleep((quiet_ms + 999) / 1000);
    node_.timebase_.clock().expect_sleep(sleep_ms / 1000);  // the next wake may come before the next connection
    if (is_running()) save();
    return sleep_ms;
  }

 private:
  struct Schedule {
    Timer connect;
    uint32_t wake_ms = 0;  // when this wake was meant to start
    uint32_t retry_s = 0;  // 0 unless the last try failed
  };

  // The backoff that carries over is the schedule's. The connection's would grow past the budget, and leave each wake
  // one try, before its radio has joined.
  struct Memory {
    Clock::Recent points;
    Stamp saved;
    uint32_t connect_at;  // as proven_time() gives it
    Schedule schedule;
    detail::Learnt learnt;
    detail::KnownShapes shapes;
    detail::Heartbeat::Memory heartbeat;
    uint32_t refusing_label;  // of the first lane with refusals to tell of, or else that has had any
    detail::Refusals refusals;
  };
  static_assert(sizeof(Memory) <= sizeof(Carry::bytes), "Carry is too small");

  bool is_running() const { return node_.health() != Health::stopped; }
  uint32_t now_ms() const { return node_.clock().now_ms(); }

  // A carry from another journal, or from firmware that laid it out differently, fails this.
  uint32_t checksum() const {
    const uint32_t seed = static_cast<uint32_t>(node_.clock().journal().stream()) + uint32_t{sizeof(Memory)};
    return detail::crc32(seed, carry_.bytes, sizeof(Memory));
  }

  // Unix time in steps of 1,024 ms, or 0.
  uint32_t proven_time() const {
    const Time time = node_.clock().time();
    return time.quality == TimeQuality::synced ? static_cast<uint32_t>(time.unix_ms >> 10) : 0;
  }

  // A wait that is longer than any of the plan's has passed, or the clock has gone back.
  uint32_t until_connection_ms() const {
    if (connect_at_ == 0) return schedule_.connect.remaining_ms(now_ms());
    const uint32_t wait = connect_at_ - proven_time();
    return wait <= detail::larger(plan_.connect_every_s, plan_.max_retry_s) ? wait << 10 : 0;
  }

  void restore(bool may_be_of_epoch) {
    if (carry_.crc != checksum()) return;
    Memory memory;
    memcpy(static_cast<void*>(&memory), carry_.bytes, sizeof memory);
    if (!may_be_of_epoch || detail::epoch_of(memory.saved) != detail::epoch_of(node_.clock().now())) {
      connect_at_ = memory.connect_at;
      schedule_.retry_s = connect_at_ != 0 ? memory.schedule.retry_s : 0;
      return;
    }
    node_.timebase_.clock().restore(memory.points);
    schedule_ = memory.schedule;
    node_.flow_.recall(memory.learnt);
    node_.receipts_.shapes() = memory.shapes;
    node_.announcer_.heartbeat().recall(memory.heartbeat);
    for (detail::LaneParts& lane : node_.lanes()) {
      for (size_t i = 0; i < 2 && lane.store.journal().label() == memory.refusing_label; ++i) {
        const detail::RefusalNote& carried = memory.refusals.notes[i];
        if (carried.count >= lane.refusals.notes[i].count) lane.refusals.notes[i] = carried;
      }
    }
  }

  void save() {
    Memory memory = Memory();
    memory.points = node_.clock().recent();
    memory.saved = node_.clock().now();
    const uint32_t time = proven_time();
    memory.connect_at = time == 0 ? 0 : time + (schedule_.connect.remaining_ms(now_ms()) >> 10);
    memory.schedule = schedule_;
    memory.learnt = node_.flow_.learnt();
    memory.shapes = node_.receipts_.shapes();
    memory.heartbeat = node_.announcer_.heartbeat().remember(node_.lanes());
    for (detail::LaneParts& lane : node_.lanes()) {
      if (lane.refusals.count() == 0 || memory.refusals.untold() != nullptr) continue;
      memory.refusing_label = lane.store.journal().label();
      memory.refusals = lane.refusals;
    }
    memcpy(carry_.bytes, &memory, sizeof memory);
    carry_.crc = checksum();
  }

  // The time-out for a time that nobody gives can outlast any budget. The readings get half of what connecting left.
  void limit_wait_for_time() {
    if (!node_.connection_.is_up()) return;
    const uint32_t awake_ms = budget_.elapsed_ms(now_ms());
    if (time_deadline_ms_ == 0) time_deadline_ms_ = awake_ms + budget_.remaining_ms(now_ms()) / 2;
    if (awake_ms >= time_deadline_ms_) node_.time_request_.stop_waiting();
  }

  void plan_next_connection() {
    uint32_t wait_s = plan_.connect_every_s;
    if (drained_ || node_.flow_.has_delivered) {
      schedule_.retry_s = 0;
      if (!drained_) wait_s = 0;  // the link works, so go on with the backlog at the next wake
    } else {
      wait_s = schedule_.retry_s =
          detail::smaller(detail::larger(2 * schedule_.retry_s, plan_.period_s), plan_.max_retry_s);
    }
    const uint32_t awake_ms = budget_.elapsed_ms(now_ms());
    schedule_.connect.start(now_ms() - awake_ms, wait_s * 1000);
  }

  // Wakes keep to a grid, so time spent awake does not stretch the period. One that came early for a reason of its own,
  // such as a button, leaves the grid's next wake as it was.
  uint32_t plan_next_wake() {
    const uint32_t period_ms = detail::larger<uint32_t>(plan_.period_s, 1) * 1000;
    const uint32_t early_ms = schedule_.wake_ms - now_ms();
    if (detail::is_before(schedule_.wake_ms, now_ms())) {
      schedule_.wake_ms += ((0 - early_ms) / period_ms + 1) * period_ms;
    } else if (early_ms <= period_ms / 16) {
      schedule_.wake_ms += period_ms;
    }
    return schedule_.wake_ms - now_ms();
  }

  NodeBase& node_;
  Carry& carry_;
  WakePlan plan_;
  Schedule schedule_;
  Timer budget_;
  uint32_t time_deadline_ms_ = 0;  // into the budget; 0 until there is a connection
  uint32_t connect_at_ = 0;        // from a carry that another count of the tick left
  bool tried_ = false;
  bool drained_ = false;
};

}  // namespace larder
