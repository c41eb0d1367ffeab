// How large a feed's message may be.
//
// A broker hangs up on a packet over its limit, and under MQTT 3.1.1 does not say why. A feed sends the same message on
// the next connection, so one large reading could keep the receiver from its broker for ever.
#pragma once

#include <cstddef>

namespace larder::cli {

class SizeLimit {
 public:
  [[nodiscard]] size_t bytes() const { return bytes_; }

  // Takes the size of the largest message that an ended connection left unacknowledged. True if the limit fell.
  bool note_hang_up(size_t size) {
    strikes_ = size == suspect_ ? strikes_ + 1 : 1;
    suspect_ = size;
    if (strikes_ < strikes_allowed || size <= smallest_suspect) return false;
    bytes_ = size / 4 * 3;
    return true;
  }

 private:
  static constexpr int strikes_allowed = 3;
  static constexpr size_t smallest_suspect = 512;  // a message without its values is under this

  size_t bytes_ = size_t{64} << 10;
  size_t suspect_ = 0;
  int strikes_ = 0;
};

}  // namespace larder::cli
