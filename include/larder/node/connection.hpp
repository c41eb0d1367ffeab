// Follows the client's connection, and runs it if the configuration says so.
#pragma once

#include "../pacing/backoff.hpp"
#include "timebase.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

class Connection;

// What config.run_connection links.
struct Dialler {
  void (*restore)(Connection& connection, LinkState seen, const Uplink& uplink, const Timebase& timebase);

  static inline const Dialler& calls();
};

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
    const auto& runs = uplink.config().run_connection;
    if (seen != LinkState::up && runs) return runs.part().restore(*this, seen, uplink, timebase);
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
  friend struct Dialler;

  // One step towards a connection: waits out the backoff, connects, or gives an attempt up.
  static void restore(Connection& self, LinkState seen, const Uplink& uplink, const Timebase& timebase) {
    const uint32_t now_ms = timebase.now_ms();
    if (self.state_ == LinkState::down) {
      if (self.backoff_.may_connect(now_ms)) self.connect(uplink, now_ms);
    } else if (self.is_up() || seen == LinkState::down || self.timer_.is_due(now_ms)) {
      self.give_up(uplink, now_ms, timebase.entropy());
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

inline const Dialler& Dialler::calls() {
  static constexpr Dialler all = {&Connection::restore};
  return all;
}

}  // namespace detail
}  // namespace larder
