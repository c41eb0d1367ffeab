#include "common/stop_signal.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

namespace larder::cli {
namespace {

std::atomic<bool> stop_signal_seen{false};

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int) { stop_signal_seen = true; };
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

bool stop_requested() { return stop_signal_seen; }

void pause_unless_stopped(std::chrono::milliseconds duration) {
  constexpr std::chrono::milliseconds slice{50};
  for (; duration.count() > 0 && !stop_requested(); duration -= slice) {
    std::this_thread::sleep_for(std::min(duration, slice));
  }
}

}  // namespace larder::cli
