// Gets sync points from the receiver. Each receipt brings one, so a node asks only for a command, or for a wire whose
// backend may read `ts`. Readings wait for one time-out at most.
#pragma once

#include "flow.hpp"

namespace larder {
namespace detail {

class TimeRequest {
 public:
  TimeRequest(const Uplink& uplink, Timebase& timebase, Flow& flow)
      : uplink_(uplink), timebase_(timebase), flow_(flow) {}

  // Asks even if no reading needs it.
  void want() {
    is_wanted_ = true;
    if (state_ >= State::late) state_ = State::may_ask;
  }

  bool is_wanted() const { return is_wanted_; }

  // Where nobody answers, only the first wait for set_time() is worth it.
  void on_connected() {
    if (uplink_.hears_receipts()) state_ = State::may_ask;
  }

  // The tick may stand still in a sleep, so an answer that comes afterwards has no known round trip.
  void on_sleep() {
    if (flow_.has_connected) flow_.learnt().is_time_slow = state_ != State::may_ask && state_ != State::done;
    if (state_ != State::may_ask) finish();
    on_connected();
  }

  // While connected. True while readings should wait.
  bool poll() {
    const uint32_t now_ms = timebase_.now_ms();
    if (is_open() && timer_.is_due(now_ms)) give_up();
    if (state_ >= State::late && timer_.elapsed_ms(now_ms) >= hour_ms) on_connected();
    const bool is_needed = do_readings_need_it();
    if (state_ == State::may_ask && (is_needed || is_wanted_) && flow_.may_publish()) ask();
    return is_needed && state_ < State::unawaited && !flow_.learnt().is_time_slow;
  }

  // An answer that is on its way still counts.
  void stop_waiting() {
    if (is_open()) state_ = State::unawaited;
  }

  uint32_t quiet_ms() const { return is_open() ? timer_.remaining_ms(timebase_.now_ms()) : never_ms; }

  // Brokers deliver old answers, so a token is good once. After its time-out, that is only while it can prove a time.
  [[gnu::noinline]] void on_answer(const Reply& reply) {
    const uint32_t round_trip_ms = timer_.elapsed_ms(timebase_.now_ms());
    const bool is_of_use = !timer_.is_due(timebase_.now_ms()) || round_trip_ms < synced_within_ms;
    if (state_ == State::may_ask || state_ == State::done || reply.token != token_ || !is_of_use) return;
    learn(reply.now, round_trip_ms);
    finish();
  }

  // The receiver read its clock at some moment of the round trip, which is never_ms for an answer that is not awaited.
  void learn(int64_t unix_ms, uint32_t round_trip_ms) {
    const uint32_t error_ms = round_trip_ms / 2 + round_trip_ms / 12 + 2;  // the tick's tolerance, and rounding
    if (round_trip_ms == never_ms) return;
    timebase_.clock().sync(unix_ms, error_ms, round_trip_ms / 2, TimeSource::receiver);
    if (is_open() && !uplink_.speaks_larder()) finish();
  }

 private:
  enum class State : uint8_t { may_ask, awaited, unawaited, late, done };

  static constexpr uint32_t hour_ms = 3600000;

  bool is_open() const { return state_ == State::awaited || state_ == State::unawaited; }

  void give_up() {
    state_ = State::late;
    is_wanted_ = false;
  }

  void finish() {
    give_up();
    state_ = State::done;
  }

  bool do_readings_need_it() const {
    // Only Larder's receiver reads a wire of differences.
    if (uplink_.config().encoder.density > 1) return false;
    bool has_ticks = false;
    for (const LaneParts& lane : flow_.lanes())
      has_ticks = has_ticks || (lane.pending() != 0 && epoch_of(lane.store.journal().top_stamp()) != 0);
    const Clock& clock = timebase_.clock();
    const SyncPoint& point = clock.best().newest;
    if (!has_ticks || !point.shares_epoch(clock.now())) return has_ticks;
    const bool is_old = clock.now() - point.stamp >= hour_ms && clock.estimate().error_ms > synced_within_ms;
    return uplink_.hears_receipts() && (is_old || point.source == TimeSource::suggested);
  }

  [[gnu::noinline]] void ask() {
    state_ = State::awaited;
    timer_.start(timebase_.now_ms(), flow_.timeout_ms());
    if (uplink_.speaks_larder()) {
      token_ = timebase_.entropy();
      ByteSink request = uplink_.compose("up/time");
      uplink_.config().encoder.replies.ask_for_time(request, token_);
      flow_.publish(request);
    } else if (uplink_.hears_receipts()) {
      // Fixed topics have none for this, but the receipt of a probe may bring the time.
      (*flow_.lanes()).probe_first();
    }
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  Timer timer_;
  uint32_t token_ = 0;
  State state_ = State::may_ask;
  bool is_wanted_ = false;
};

}  // namespace detail
}  // namespace larder
