// A rig's socket as an Arduino Client, for an MQTT library such as PubSubClient. It blocks as WiFiClient does. Bring
// your own Client.h, and have your millis() and delay() call the rig's.
#pragma once

#include <Client.h>

#include "rig.hpp"

namespace larder::testing {

// Cores differ in what Client declares, so nothing here says `override`.
// NOLINTBEGIN(modernize-use-override)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsuggest-override"
class ArduinoSocket final : public Client {
 public:
  explicit ArduinoSocket(Rig& rig) : rig_(rig), socket_(rig.socket()) {}

  int connect(const char* /*host*/, uint16_t /*port*/) {
    socket_.open();
    wait_while([this] { return socket_.state() == LinkState::connecting; });
    if (socket_.state() != LinkState::up) socket_.close();
    return connected();
  }

  int connect(IPAddress /*address*/, uint16_t port) { return connect("", port); }  // NOLINT(performance-*)

  size_t write(const uint8_t* data, size_t size) {
    size_t taken = 0;
    wait_while([&] {
      while (const size_t more = socket_.write(data + taken, size - taken)) taken += more;
      return taken < size && socket_.state() == LinkState::up;
    });
    return taken;
  }

  size_t write(uint8_t byte) { return write(&byte, 1); }
  int available() { return static_cast<int>(socket_.available()); }
  int peek() { return socket_.peek(); }

  int read() {
    uint8_t byte = 0;
    return read(&byte, 1) == 1 ? byte : -1;
  }

  int read(uint8_t* out, size_t size) { return static_cast<int>(socket_.read(out, size)); }
  void flush() {}
  void stop() { socket_.close(); }
  uint8_t connected() { return socket_.state() == LinkState::up ? 1 : 0; }
  operator bool() { return connected() != 0; }  // NOLINT(google-explicit-constructor)

 private:
  static constexpr uint32_t timeout_ms = 5000;
  static constexpr uint32_t step_ms = 20;

  template <class Test>
  void wait_while(const Test& test) {
    for (uint32_t ms = 0; test() && ms < timeout_ms; ms += step_ms) rig_.delay(step_ms);
  }

  Rig& rig_;
  VirtualSocket& socket_;
};
#pragma GCC diagnostic pop
// NOLINTEND(modernize-use-override)

}  // namespace larder::testing
