// Runs a sketch:  SKETCH BROKER_PORT. SIGUSR1 moves millis() on by five minutes, and SIGUSR2 hangs loop() for good.
// A serial port receives what is in the file `serial`.
#include <Arduino.h>
#include <Ticker.h>
#include <WiFi.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "chip.hpp"
#include "loopback_client.hpp"

void setup();
void loop();

namespace {

const auto powered_on = std::chrono::steady_clock::now();
volatile std::sig_atomic_t skips = 0;
volatile std::sig_atomic_t is_hung = 0;
doubles::LoopbackClient tcp;
std::ifstream received("serial");

}  // namespace

HardwareSerial Serial;
HardwareSerial Serial2;
WiFiClass WiFi;

unsigned long millis() {
  const auto ms = (std::chrono::steady_clock::now() - powered_on) / std::chrono::milliseconds(1);
  return static_cast<unsigned long>(ms + 300000L * skips);
}

void delay(uint32_t ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); }
void pinMode(uint8_t /*pin*/, uint8_t /*mode*/) {}
int analogRead(uint8_t pin) { return 50 * pin; }

void digitalWrite(uint8_t pin, uint8_t level) {
  host::show("pin " + std::to_string(pin) + (level == HIGH ? " high" : " low"));
}

void HardwareSerial::begin(unsigned long /*baud*/) {}
size_t HardwareSerial::setRxBufferSize(size_t size) { return size; }
int HardwareSerial::available() { return received.peek() == EOF ? 0 : 1; }
int HardwareSerial::read() { return received.get(); }

size_t HardwareSerial::println(const char* text) {
  host::show(text);
  return strlen(text);
}

void Ticker::once_ms(uint32_t ms, void (*callback)()) {
  std::thread([this, ms, callback, round = ++round_] {
    delay(ms);
    if (round_ == round) callback();
  }).detach();
}

wl_status_t WiFiClass::begin(const char* /*name*/, const char* /*password*/) { return WL_DISCONNECTED; }
wl_status_t WiFiClass::status() { return WL_CONNECTED; }
int8_t WiFiClass::RSSI() { return -67; }

int WiFiClient::connect(const char* host, uint16_t port) { return tcp.connect(host, port); }
size_t WiFiClient::write(const uint8_t* data, size_t size) { return tcp.write(data, size); }
int WiFiClient::available() { return tcp.available(); }
int WiFiClient::read() { return tcp.read(); }
void WiFiClient::stop() { tcp.stop(); }
uint8_t WiFiClient::connected() { return tcp.connected(); }

int main(int argc, char** argv) {
  if (argc != 2) return 64;
  host::chip.broker_port = static_cast<uint16_t>(std::stoi(argv[1]));
  (void)std::signal(SIGUSR1, [](int /*signal*/) { skips = skips + 1; });
  (void)std::signal(SIGUSR2, [](int /*signal*/) { is_hung = 1; });
  setup();
  while (is_hung == 0) loop();
  host::show("hung");
  for (;;) pause();
}
