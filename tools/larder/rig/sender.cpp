#include "rig/sender.hpp"

#include "rig/wait.hpp"

namespace larder::rig {

void Sender::give(const std::string& line) {
  unwritten_ += line + '\n';
  unaccepted_.push_back(line);
}

size_t Sender::advance() {
  unwritten_.erase(0, offer(unwritten_));
  const std::string echo = output();
  for (size_t end = 0; (end = echo.find('\n', echo_read_)) != std::string::npos; echo_read_ = end + 1) {
    const uint64_t seq = std::stoull(echo.substr(echo_read_, end - echo_read_));
    if (unaccepted_.empty() || !accepted_.emplace(seq, unaccepted_.front()).second) {
      fail("gave seq " + std::to_string(seq) + " to a second reading, or to none");
    }
    unaccepted_.pop_front();
  }
  return unaccepted_.size();
}

void Sender::await_accepted() {
  for (size_t waiting = advance(); waiting > 0; waiting = unaccepted_.size()) {
    if (!eventually([&] { return advance() < waiting || !running(); }) || advance() == waiting) {
      fail("stopped accepting readings");
    }
  }
}

int Sender::finish() {
  await_accepted();
  close_input();
  return wait();
}

}  // namespace larder::rig
