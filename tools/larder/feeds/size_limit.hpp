// How large a feed's message may be.
//
// A broker hangs up on a packet over its limit, and under MQTT 3.1.1 does not say why. A feed sends the same message on
// the next connection, so one large reading could keep the receiver from its broker for ever.
#pragma once

#include <chrono>
#include <cstddef>

namespace larder::cli {

class SizeLimit {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // A cut does not last, since the hang-ups may have had another cause.
  [[nodiscard]] size_t bytes(Time now) const { return now < cut_until_ ? cut_to_ : most_bytes; }

  // Takes the size of the largest message that an ended connection left unacknowledged. True if the limit fell.
  bool note_hang_up(size_t size, Time now) {
    strikes_ = size == suspect_ ? strikes_ + 1 : 1;
    suspect_ = size;
    if (strikes_ < strikes_allowed || size <= blameless_) return false;
    // It has no values left to lose, so size was not the cause.
    if (size > bytes(now)) {
      blameless_ = first_blamed_;
      cut_until_ = {};
      return false;
    }
    first_blamed_ = now < cut_until_ ? first_blamed_ : size;
    cut_to_ = size / 4 * 3;
    cut_until_ = now + std::chrono::hours(1);
    return true;
  }

 private:
  static constexpr int strikes_allowed = 3;
  static constexpr size_t most_bytes = size_t{64} << 10;

  size_t cut_to_ = 0;
  Time cut_until_{};
  size_t first_blamed_ = 0;  // for the present cut
  size_t blameless_ = 0;
  size_t suspect_ = 0;
  int strikes_ = 0;
};

}  // namespace larder::cli
