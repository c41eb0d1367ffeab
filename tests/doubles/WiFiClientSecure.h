// A double of the ESP32's or ESP8266's TLS client. It speaks plain TCP.
#pragma once

#include "station.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are the cores'
#ifdef ARDUINO_ARCH_ESP8266
class X509List {
 public:
  explicit X509List(const char* pem);
};

class WiFiClientSecure : public WiFiClient {
 public:
  void setTrustAnchors(const X509List* anchors);
};
#else
class WiFiClientSecure : public WiFiClient {
 public:
  void setCACert(const char* /*pem*/) {}
};
#endif
// NOLINTEND(readability-identifier-naming)
