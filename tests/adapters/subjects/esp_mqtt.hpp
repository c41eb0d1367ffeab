// esp-mqtt and its adapter, wired as an ESP-IDF application wires them.
#pragma once

#include <larder/mqtt/esp_mqtt.hpp>
#include <string>

namespace larder::test {

class EspSubject {
 public:
  explicit EspSubject(uint16_t port) : uri_("mqtt://127.0.0.1:" + std::to_string(port)) {
    esp_mqtt_client_config_t config = {};
#if ESP_IDF_VERSION_MAJOR >= 5
    config.broker.address.uri = uri_.c_str();
    config.network.reconnect_timeout_ms = 50;
    config.network.timeout_ms = 60000;
#else
    config.uri = uri_.c_str();
#endif
    client_ = esp_mqtt_client_init(&config);
    ESP_ERROR_CHECK(adapter_.attach(client_, config));
  }
  EspSubject(const EspSubject&) = delete;
  EspSubject& operator=(const EspSubject&) = delete;
  ~EspSubject() { esp_mqtt_client_destroy(client_); }

  EspMqttAdapter<>& adapter() { return adapter_; }
  [[nodiscard]] esp_mqtt_client_handle_t client() const { return client_; }
  void listen(Inbox& /*node*/) {}
  void pump() {}

 private:
  std::string uri_;
  esp_mqtt_client_handle_t client_;
  EspMqttAdapter<> adapter_;
};

// The application starts the client, which then reconnects by itself.
struct EspApplication : EspSubject {
  explicit EspApplication(uint16_t port) : EspSubject(port) { esp_mqtt_client_start(client()); }
};

}  // namespace larder::test
