// Asks the receiver for the time, a bounded number of times.
#pragma once

#include "../clock/clock.hpp"
#include "../pacing/pacer.hpp"
#include "reply.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

// One transmission that awaits its answer.
struct Request {
  uint32_t id = 0;  // the token's low half; 0 while nothing is awaited
  Timer timeout;

  // Brokers deliver old answers, so a token is good once, and only until its time-out.
  bool is_answered_by(uint32_t its_id, uint32_t now_ms) const {
    return id != 0 && id == its_id && !timeout.is_due(now_ms);
  }
  uint32_t quiet_ms(uint32_t now_ms) const { return id != 0 ? timeout.remaining_ms(now_ms) : never_ms; }
  bool has_timed_out(uint32_t now_ms) const { return id != 0 && timeout.is_due(now_ms); }
};

class TimeRequests {
 public:
  bool is_waiting() const { return request_.id != 0; }
  bool has_given_up() const { return tries_ >= max_tries && !is_waiting(); }
  const Request& request() const { return request_; }

  // A new connection, or a long wait, is worth one more try.
  void allow_another() {
    if (has_given_up()) tries_ = max_tries - 1;
  }

  void cancel() { request_.id = 0; }

  void ask(const Uplink& uplink, uint64_t token, uint32_t now_ms, uint32_t timeout_ms) {
    ++tries_;
    request_.id = static_cast<uint32_t>(token);
    request_.timeout.start(now_ms, timeout_ms);
    JsonWriter json = uplink.compose("up/time");
    uplink.publish(write_id(json, "{\"token\":\"", token).put('}'));
  }

  // `reply` answers `request`, which may be a batch. The receiver read its clock somewhere within the round trip.
  void learn(const Reply& reply, const Request& request, Clock& clock) {
    const uint32_t round_trip_ms = request.timeout.elapsed_ms(clock.now_ms());
    const uint32_t error_ms = round_trip_ms / 2 + round_trip_ms / 16 + 2;  // the tick's tolerance, and rounding
    const Stamp before = clock.recent().latest.stamp;
    clock.sync(static_cast<int64_t>(reply.now), error_ms, round_trip_ms / 2);
    // An answer too slow to be of use counts as none.
    if (clock.recent().latest.stamp != before && error_ms < synced_within_ms) tries_ = 0;
  }

 private:
  static constexpr uint8_t max_tries = 3;

  Request request_;
  uint8_t tries_ = 0;
};

}  // namespace detail
}  // namespace larder
