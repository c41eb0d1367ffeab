// espMqttClient and its adapter, wired as a sketch wires them.
#pragma once

#include <larder/mqtt/bertmelis_mqtt.hpp>

namespace larder::test {

class BertmelisSubject {
 public:
  explicit BertmelisSubject(uint16_t port) {
    client_.setServer("127.0.0.1", port)
        .onMessage([this](const auto& /*properties*/, auto... message) { adapter_.on_message(message...); })
        .onPublish([this](uint16_t id) { adapter_.on_publish(id); })
        .onDisconnect([this](auto /*reason*/) { adapter_.on_disconnect(); });
  }

  BertmelisMqttAdapter<>& adapter() { return adapter_; }
  void listen(Inbox& /*node*/) {}
  void pump() { client_.loop(); }

 private:
  espMqttClient client_;
  BertmelisMqttAdapter<> adapter_{client_};
};

}  // namespace larder::test
