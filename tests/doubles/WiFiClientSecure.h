// A double of the ESP32 Arduino core's TLS client. It speaks plain TCP.
#pragma once

#include "WiFi.h"

class WiFiClientSecure : public WiFiClient {
 public:
  void setCACert(const char* /*pem*/) {}  // NOLINT(readability-identifier-naming)
};
