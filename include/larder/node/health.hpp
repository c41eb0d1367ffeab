// Whether a node's readings are getting through, and if not, why.
#pragma once

#include <stdint.h>

namespace larder {

enum class Health : uint8_t {
  stopped,  // begin() has not succeeded
  offline,
  connected,
  no_receipts,      // connected, but the last batch had no answer: no receiver, a stalled link, or the broker's access
                    // rules
  stuck,            // a lane's oldest reading keeps failing, though other messages are answered
  clocks_disagree,  // readings arrive, but their time sources go on contradicting each other
};

inline const char* describe(Health health) {
  switch (health) {
    case Health::stopped:
      return "stopped";
    case Health::offline:
      return "offline";
    case Health::connected:
      return "connected";
    case Health::stuck:
      return "connected, but a lane is stuck";
    case Health::clocks_disagree:
      return "connected, but time sources disagree";
    default:
      return "connected, no receipts";
  }
}

}  // namespace larder
