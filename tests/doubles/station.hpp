// What the ESP32's WiFi.h and the ESP8266's ESP8266WiFi.h have in common: the station and its TCP client.
#pragma once

#include "Client.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the core's
enum wl_status_t { WL_CONNECTED = 3, WL_DISCONNECTED = 6 };

class WiFiClass {
 public:
  wl_status_t begin(const char* name, const char* password);
  wl_status_t status();
  int8_t RSSI();
};

extern WiFiClass WiFi;
// NOLINTEND(readability-identifier-naming)

class WiFiClient : public Client {
 public:
  virtual ~WiFiClient() = default;
  int connect(const char* host, uint16_t port) override;
  size_t write(const uint8_t* data, size_t size) override;
  int available() override;
  int read() override;
  void stop() override;
  uint8_t connected() override;
};
