// lwIP's MQTT client and its adapter, wired as firmware wires them: in one loop, or with a tcpip thread.
#pragma once

#include <atomic>
#include <larder/mqtt/lwip_mqtt.hpp>
#include <thread>

namespace larder::test {

class LwipSubject {
 public:
  explicit LwipSubject(uint16_t port) { adapter_.set_broker(ip_addr_t(), port); }
  LwipSubject(const LwipSubject&) = delete;
  LwipSubject& operator=(const LwipSubject&) = delete;
  ~LwipSubject() { mqtt_disconnect(&client); }

  LwipMqttAdapter<>& adapter() { return adapter_; }
  void listen(Inbox& /*node*/) {}
  void pump() { doubles::lwip::run(client); }

  mqtt_client_t client = {};

 private:
  LwipMqttAdapter<> adapter_{client};
};

#if !NO_SYS
class LwipThreadSubject : public LwipSubject {
 public:
  using LwipSubject::LwipSubject;
  ~LwipThreadSubject() {
    is_over_ = true;
    tcpip_.join();
  }

  void pump() {}

 private:
  void run() {
    for (; !is_over_; std::this_thread::sleep_for(std::chrono::microseconds(200)))
      detail::in_lwip<LwipGuard>([this] { LwipSubject::pump(); });
  }

  std::atomic<bool> is_over_{false};
  std::thread tcpip_{[this] { run(); }};
};
#endif

}  // namespace larder::test
