// A running `larder send --echo`, with a record of which lines it has accepted.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "rig/audit.hpp"
#include "rig/child.hpp"

namespace larder::rig {

class Sender : public Child {
 public:
  // Each line that it accepts is added to `accepted`, which may outlive many senders.
  Sender(const std::filesystem::path& directory, const std::string& name, std::vector<std::string> command,
         Accepted& accepted)
      : Child(directory, name, std::move(command)), accepted_(accepted) {}

  // Queues one sound line, without its line end. It is written as the sender has room, by the calls below.
  void give(const std::string& line);
  // Writes what fits and reads the echo, without waiting. Returns how many lines are given and not yet accepted.
  size_t advance();
  // Returns once every line given is accepted. Throws if one is refused.
  void await_accepted();
  // Then ends its input, and returns its exit status.
  int finish();

 private:
  Accepted& accepted_;
  std::string unwritten_;
  std::deque<std::string> unaccepted_;
  size_t echo_read_ = 0;
};

}  // namespace larder::rig
