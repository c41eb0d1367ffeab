// A double of Arduino's Client: the part that an MQTT client uses.
#pragma once

#include <stddef.h>
#include <stdint.h>

class IPAddress {};

class Client {
 public:
  virtual int connect(const char* host, uint16_t port) = 0;
  virtual size_t write(const uint8_t* data, size_t size) = 0;
  virtual int available() = 0;
  virtual int read() = 0;
  virtual void stop() = 0;
  virtual uint8_t connected() = 0;

 protected:
  ~Client() = default;
};
