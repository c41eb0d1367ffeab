// What the manual's code takes for granted: the firmware around each piece of it.
#pragma once

#include <Arduino.h>
#include <FS.h>
#include <SPI.h>
#include <espMqttClient.h>

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <larder/board/arduino.hpp>
#include <larder/flash/arduino_file.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/flash/esp8266_flash.hpp>
#include <larder/flash/nrf_flash.hpp>
#include <larder/flash/posix_file.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/bertmelis_mqtt.hpp>
#include <larder/mqtt/coremqtt.hpp>
#include <larder/mqtt/esp_mqtt.hpp>
#include <larder/mqtt/pubsubclient.hpp>
#include <larder/server/ledger.hpp>
#include <larder/server/message.hpp>
#include <larder/testing/spells.hpp>
#include <larder/testing/strict_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <larder/testing/virtual_receiver.hpp>

#define RTC_DATA_ATTR static

namespace manual {

template <int Version>
struct AnyReading {
  void describe(larder::Fields& fields) const { fields.integer("version", Version); }
};
using Soil = AnyReading<0>;
using OldSoil = AnyReading<1>;
using Diagnostics = AnyReading<2>;
using Valve = AnyReading<3>;

struct MyMessage {
  const char* topic;
  const char* payload;
  size_t size;
};

struct MyClient {
  bool receive(MyMessage& message);
  bool is_connected();
  bool subscribe(const char* filter, int qos);
  bool publish(const char* topic, const char* payload, size_t size, int qos, bool retain);
};

using MyAdapter = larder::EspMqttAdapter<>;

using espMqttClientSecure = espMqttClient;  // NOLINT(readability-identifier-naming): the name is the client's

// The sketch's client is of whichever kind the section is about.
struct AnyClient : PubSubClient, espMqttClientSecure {
  using PubSubClient::connected;
  using PubSubClient::loop;
};

extern AnyClient client;
extern PubSubClient mqtt;
extern esp_mqtt_client_config_t mqtt_config;
extern MQTTContext_t context;
extern MQTTPacketInfo_t* packet;
extern MQTTDeserializedInfo_t* info;
extern fs::SDFS SD;      // NOLINT(readability-identifier-naming): the name is Arduino's
extern fs::FS LittleFS;  // NOLINT(readability-identifier-naming): the name is Arduino's

extern larder::PosixFileFlash flash;
extern larder::Esp32Board board;
extern MyAdapter adapter;
extern char buffer[4096];
extern larder::Node<Soil> node;
extern larder::Config config;
extern larder::DedupWindow<> window;
extern std::vector<larder::server::Message> messages;

extern const char *device_id, *topic, *json, *user, *password;
extern uint8_t* payload;
extern uint8_t data[16];
extern size_t size, index, total;
extern uint16_t packet_id;
extern uint32_t kind, seq, error_ms, wake_in_s, tick_ms;
extern uint64_t stream, stamp, entropy64, random_64_bits;
extern int64_t unix_ms, now_ms;
extern bool woke_from_deep_sleep;
extern Soil reading;

Soil read_soil();
bool store(const Soil& soil);
void reconnect();
void start_radio();
void deep_sleep_ms(uint32_t ms);
void open_valve_for(uint16_t seconds);
void run_firmware_while(const std::function<bool()>& has_power);
void boot_again_and_check();
void publish(const std::string& to, const std::string& text);
void fail(const std::string& why);

}  // namespace manual
