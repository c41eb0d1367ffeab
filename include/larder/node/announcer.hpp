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

  // Only firmware that calls this links the heartbeat.
  void use_heartbeat() {
    static constexpr HeartbeatCalls calls = {&wait_ms, &beat, &count_refusals_found};
    calls_ = &calls;
  }

  void start() {
    has_slept_ = uplink_.config().tick_ran_on;
    if (has_heartbeat()) calls_->count_refusals_found(*this);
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
    if (!flow_.may_publish()) return;
    if (owes_greeting_ && greeting_.is_due(timebase_.now_ms())) {
      owes_greeting_ = false;
      JsonWriter json = uplink_.compose("up/link");
      // Without a will, a retained "online" would stand for ever.
      flow_.publish(json.raw("{\"state\":\"online\"}"), uplink_.config().run_connection);
    }
    if (heartbeat_wait_ms() == 0 && flow_.may_publish()) calls_->beat(*this);
  }

  // How long until poll() has something to do.
  uint32_t quiet_ms() const {
    if (!flow_.may_publish()) return never_ms;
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

  struct HeartbeatCalls {
    uint32_t (*wait_ms)(const Announcer&);
    void (*beat)(Announcer&);
    void (*count_refusals_found)(Announcer&);
  };

  Heartbeat::State state() const {
    const uint32_t count = flow_.lanes().outstanding();
    const bool is_calm = count <= uplink_.config().pace.max_batch && flow_.lanes().first_stuck() == nullptr &&
                         timebase_.clock().disagreement_ms() == 0;
    return Heartbeat::State{is_calm, count != 0 && !flow_.lanes().is_any_unanswered()};
  }

  bool has_heartbeat() const { return uplink_.config().heartbeat_s != 0; }
  uint32_t heartbeat_wait_ms() const { return has_heartbeat() ? calls_->wait_ms(*this) : never_ms; }

  static uint32_t wait_ms(const Announcer& self) {
    return self.heartbeat_.wait_ms(self.flow_.lanes(), self.state(), self.timebase_.now_ms());
  }

  static void beat(Announcer& self) {
    self.heartbeat_.start_waiting(self.uplink_.config(), self.flow_.lanes(), self.state(), self.timebase_.now_ms());
    JsonWriter json = self.uplink_.compose("up/status");
    self.heartbeat_.write(json, self.uplink_.config(), self.flow_.lanes(), self.timebase_.clock());
    self.flow_.publish(json);
    self.flow_.check_in();
  }

  static void count_refusals_found(Announcer& self) {
    uint32_t count = 0;
    self.timebase_.clock().refusals().for_each_untold(
        [&count](const Refusals& /*lane*/, const RefusalNote& note) { count += note.count; });
    self.heartbeat_.count_at_least(count, self.flow_.lanes());
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  const HeartbeatCalls* calls_ = nullptr;
  Heartbeat heartbeat_;
  Timer greeting_;
  bool owes_greeting_ = false;  // this connection has yet to be told that the node is online
  bool has_slept_ = false;      // since the last connection
};

}  // namespace detail
}  // namespace larder
