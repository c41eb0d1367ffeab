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
  no_echo,          // with free_on_echo(), in place of no_receipts: the broker may deny reading, or rewrite messages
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
    case Health::no_echo:
      return "connected, but no echo came: may the device read its topic, and does the broker leave messages as they "
             "are?";
    default:
      return "connected, no receipts";
  }
}

}  // namespace larder
