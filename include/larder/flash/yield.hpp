// Lets an ESP8266's own software run during long work on flash. On other chips it does nothing.
//
// That chip has no task switch. Until a sketch yields, Wi-Fi and timers stand still, and after about three seconds the
// watchdog resets it. To format a region, or to see that it is blank, can take minutes.
#pragma once

#if defined(ARDUINO_ARCH_ESP8266)
#include <Arduino.h>
#endif

namespace larder {
namespace detail {

// A driver calls this before each step, while it holds no bus.
inline void yield_if_due() {
#if defined(ARDUINO_ARCH_ESP8266)
  optimistic_yield(10000);  // every 10 ms, as the core's file systems do
  ESP.wdtFeed();            // for a caller that cannot yield, such as a timer's callback
#endif
}

}  // namespace detail
}  // namespace larder
