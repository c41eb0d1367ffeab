// Decides when a node speaks about itself: that it is online, that it sleeps, and its heartbeat.
#pragma once

#include "flow.hpp"
#include "heartbeat.hpp"

namespace larder {
namespace detail {

class Announcer {
 public:
  Announcer(const Uplink& uplink, Timebase& timebase, Flow& flow) : uplink_(uplink), timebase_(timebase), flow_(flow) {}

  Heartbeat& heartbeat() { return heartbeat_; }
  const Heartbeat& heartbeat() const { return heartbeat_; }

  void start() {
    has_slept_ = uplink_.config().tick_ran_on;
    heartbeat_.start(flow_.lanes());
  }

  // A short wake says only that it sleeps again.
  void on_connected() {
    greeting_.start(timebase_.now_ms(), has_slept_ ? short_wake_ms : 0);
    owes_greeting_ = true;
    has_slept_ = false;
  }

  // While connected.
  [[gnu::noinline]] void poll() {
    if (flow_.has_moved_readings) heartbeat_.on_readings_receipted(uplink_.config(), timebase_.now_ms());
    flow_.has_moved_readings = false;
    if (!flow_.may_announce()) return;
    if (owes_greeting_ && greeting_.is_due(timebase_.now_ms())) {
      owes_greeting_ = false;
      JsonWriter json = uplink_.compose("up/link");
      // Without a will, a retained "online" would stand for ever.
      flow_.publish(json.raw("{\"state\":\"online\"}"), uplink_.config().run_connection);
    } else if (heartbeat_wait_ms() == 0) {
      beat();
    }
  }

  // How long until poll() has something to do.
  uint32_t quiet_ms() const {
    if (!flow_.may_announce()) return never_ms;
    return smaller(heartbeat_wait_ms(), owes_greeting_ ? greeting_.remaining_ms(timebase_.now_ms()) : never_ms);
  }

  void on_sleep(uint32_t wake_in_s, bool is_connected) {
    has_slept_ = true;
    if (!is_connected) return;
    JsonWriter json = uplink_.compose("up/link");
    uplink_.publish(json.member("{\"state\":\"sleeping\",\"wake_in_s\":", wake_in_s).put('}'), true);
  }

 private:
  static constexpr uint32_t short_wake_ms = 60000;

  Heartbeat::State state() const {
    const uint32_t count = flow_.lanes().outstanding();
    const bool is_calm = count <= uplink_.config().pace.max_batch && flow_.lanes().first_stuck() == nullptr &&
                         timebase_.clock().disagreement_ms() == 0;
    return Heartbeat::State{is_calm, count != 0 && !flow_.lanes().is_any_unanswered()};
  }

  uint32_t heartbeat_wait_ms() const {
    return uplink_.config().heartbeat_s == 0 ? never_ms
                                             : heartbeat_.wait_ms(flow_.lanes(), state(), timebase_.now_ms());
  }

  void beat() {
    heartbeat_.start_waiting(uplink_.config(), flow_.lanes(), state(), timebase_.now_ms());
    JsonWriter json = uplink_.compose("up/status");
    heartbeat_.write(json, uplink_.config(), flow_.lanes(), timebase_.clock());
    flow_.publish(json);
    flow_.check_in();
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  Heartbeat heartbeat_{};
  Timer greeting_;
  bool owes_greeting_ = false;  // this connection has yet to be told that the node is online
  bool has_slept_ = false;      // since the last connection
};

}  // namespace detail
}  // namespace larder
