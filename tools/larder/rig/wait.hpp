// Waiting for something that another process does.
#pragma once

#include <chrono>
#include <thread>

namespace larder::rig {

// Far longer than anything should take, so that a busy machine is not mistaken for a fault.
constexpr std::chrono::seconds patience{90};

// Returns false if the condition did not come true in time.
template <typename Condition>
[[nodiscard]] bool eventually(Condition condition, std::chrono::milliseconds limit = patience) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace larder::rig
