// This machine's tick: it counts the crystal, and goes on through suspend.
#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <random>
#include <string>

namespace larder::cli {

// CLOCK_BOOTTIME alone will not do: while chrony corrects the system clock, it runs that one up to 8% fast or slow too.
// CLOCK_MONOTONIC_RAW is left alone, but stops in suspend.
class HostTick {
 public:
  std::chrono::milliseconds now() {
    // In this order, a delay between the two calls can only make the difference smaller.
    const std::chrono::nanoseconds since_boot = read(CLOCK_BOOTTIME);
    suspended_ = std::max(suspended_, since_boot - read(CLOCK_MONOTONIC));
    return std::chrono::floor<std::chrono::milliseconds>(read(CLOCK_MONOTONIC_RAW) + suspended_);
  }

  // Two runs that get the same id are of one boot, and so close that 32 bits of the tick cannot wrap between them.
  uint32_t id() {
    std::string boot;
    if (!(std::ifstream("/proc/sys/kernel/random/boot_id") >> boot)) return std::random_device()();
    return static_cast<uint32_t>(std::hash<std::string>()(boot)) + static_cast<uint32_t>(now().count() >> 30);
  }

 private:
  static std::chrono::nanoseconds read(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  }

  std::chrono::nanoseconds suspended_{0};
};

}  // namespace larder::cli
