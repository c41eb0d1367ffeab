// TCP on 127.0.0.1, the only address that the rig listens on or connects to.
#pragma once

#include <optional>
#include <string>

#include "rig/descriptor.hpp"

namespace larder::rig {

// A free port, kept from other programs for as long as this lives. It refuses connections until someone listens: the
// owner on fd(), or a server that binds the same port with SO_REUSEADDR, as mosquitto does. So a server that restarts
// finds its port still free.
class Port {
 public:
  Port();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] std::string mqtt_url() const { return "mqtt://127.0.0.1:" + std::to_string(number_); }

 private:
  Descriptor socket_;
  int number_ = 0;
};

// Empty if nothing listens there.
std::optional<Descriptor> connect_to_loopback(int port);

}  // namespace larder::rig
