// A double of PubSubClient 2.8, faults included, that speaks real MQTT over a Client. This header needs no C++ library,
// so cross compilers take it too.
#pragma once

#include "Client.h"

// NOLINTBEGIN(readability-identifier-naming): the names are PubSubClient's
class PubSubClient {
 public:
  explicit PubSubClient(Client& client);
  PubSubClient(const PubSubClient&) = delete;
  PubSubClient& operator=(const PubSubClient&) = delete;
  ~PubSubClient();

  PubSubClient& setServer(const char* host, uint16_t port);
  PubSubClient& setCallback(void (*callback)(char* topic, uint8_t* payload, unsigned int size));
  PubSubClient& setKeepAlive(uint16_t seconds);
  PubSubClient& setSocketTimeout(uint16_t seconds);
  bool setBufferSize(uint16_t size);
  uint16_t getBufferSize();

  bool connect(const char* id, const char* user = nullptr, const char* password = nullptr);
  bool connect(const char* id, const char* user, const char* password, const char* will_topic, uint8_t will_qos,
               bool will_retain, const char* will_message, bool clean_session = true);
  void disconnect();
  bool connected();
  int state();
  bool loop();

  bool subscribe(const char* filter, uint8_t qos = 0);
  bool publish(const char* topic, const char* payload, bool retained = false);
  bool beginPublish(const char* topic, unsigned int size, bool retained);
  size_t write(const uint8_t* data, size_t size);
  int endPublish();

  // The rest is the double's own.
  struct Quirks {
    bool is_fork = false;  // pubsubclient3: write() fills the buffer, and endPublish() sends the rest and can fail
    bool is_out_of_memory = false;
  };
  Quirks& quirks();

 private:
  struct Parts;
  Parts* parts_;
};
// NOLINTEND(readability-identifier-naming)
