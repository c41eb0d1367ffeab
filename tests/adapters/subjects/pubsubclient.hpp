// PubSubClient and its adapter, wired as a sketch wires them.
#pragma once

#include <larder/mqtt/pubsubclient.hpp>
#include <string>
#include <vector>

#include "loopback_client.hpp"

namespace larder::test {

// The callback is a plain function, so there can be only one of these at a time.
class PubSubSubject {
 public:
  explicit PubSubSubject(uint16_t port, const char* user = nullptr, const char* password = nullptr)
      : adapter_(client, user, password) {
    current = this;
    client.setServer("127.0.0.1", port).setCallback([](char* topic, uint8_t* payload, auto size) {
      if (!current->node_->on_message(topic, payload, size))
        current->own_messages.emplace_back(payload, payload + size);
    });
  }
  PubSubSubject(const PubSubSubject&) = delete;
  PubSubSubject& operator=(const PubSubSubject&) = delete;
  ~PubSubSubject() { current = nullptr; }

  PubSubClientAdapter& adapter() { return adapter_; }
  void listen(Inbox& node) { node_ = &node; }
  void pump() {}

  doubles::LoopbackClient socket;
  PubSubClient client{socket};
  std::vector<std::string> own_messages;

 private:
  static inline PubSubSubject* current = nullptr;
  PubSubClientAdapter adapter_;
  Inbox* node_ = nullptr;
};

// The loop that sketches have already. It reconnects between two polls, so Larder may never see the link down.
struct PubSubSketch : PubSubSubject {
  using PubSubSubject::PubSubSubject;

  void pump() {
    if (!client.connected() && client.connect("sketch")) client.subscribe("own/down");
    client.loop();
  }
};

}  // namespace larder::test
