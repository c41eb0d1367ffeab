// Follows the client's connection, and runs it if the configuration says so.
#pragma once

#include "../pacing/backoff.hpp"
#include "timebase.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

class Connection {
 public:
  bool is_up() const { return state_ == LinkState::up; }
  Backoff& backoff() { return backoff_; }

  // While there is no connection: how long until follow() has something to do.
  uint32_t quiet_ms(const Config& config, uint32_t now_ms) const {
    if (!config.run_connection) return never_ms;
    return state_ == LinkState::down ? backoff_.wait_ms(now_ms) : timer_.remaining_ms(now_ms);
  }

  void start() {
    backoff_ = Backoff();
    state_ = LinkState::down;
  }

  // `seen` is what the adapter's poll returned.
  void follow(LinkState seen, const Uplink& uplink, Timebase& timebase) {
    const uint32_t now_ms = timebase.advance();
    if (seen != LinkState::up && uplink.config().run_connection) return restore(seen, uplink, timebase);
    if (!is_up()) timer_.start(now_ms, 0);
    state_ = seen;
  }

  // Ending a connection on purpose is no failure.
  void close(const Uplink& uplink) {
    if (is_up()) backoff_.reset();
    if (uplink.config().run_connection) uplink.disconnect();
    state_ = LinkState::down;
  }

 private:
  // One step towards a connection: waits out the backoff, connects, or gives an attempt up.
  void restore(LinkState seen, const Uplink& uplink, const Timebase& timebase) {
    const uint32_t now_ms = timebase.now_ms();
    if (state_ == LinkState::down) {
      if (backoff_.may_connect(now_ms)) connect(uplink, now_ms);
    } else if (is_up() || seen == LinkState::down || timer_.is_due(now_ms)) {
      give_up(uplink, now_ms, timebase.entropy());
    }
  }

  void connect(const Uplink& uplink, uint32_t now_ms) {
    state_ = LinkState::connecting;
    timer_.start(now_ms, uplink.config().connect_timeout_ms);
    uplink.connect();
  }

  void give_up(const Uplink& uplink, uint32_t now_ms, uint32_t random) {
    uplink.disconnect();
    backoff_.on_failure(uplink.config().pace, now_ms, is_up() ? timer_.elapsed_ms(now_ms) : 0, random);
    state_ = LinkState::down;
  }

  Backoff backoff_;
  Timer timer_;  // the connect time-out, and then the connection's age
  LinkState state_ = LinkState::down;
};

}  // namespace detail
}  // namespace larder
