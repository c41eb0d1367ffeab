// An irrigation valve on an ESP32 or ESP8266, which runs each command at most once and never after its expiry.
//
//   larder command --broker mqtts://broker.example:8883 --device valve-1 open '{"seconds":600}'
//   larder command --broker mqtts://broker.example:8883 --device valve-1 close
//
// No command opens it without saying for how long, so closing never depends on the link. Use a valve that shuts without
// power, and pull its pin down: the pin floats during a reset.
#include <Arduino.h>
#include <PubSubClient.h>
#include <Ticker.h>
#ifdef ARDUINO_ARCH_ESP8266
#include <ESP8266WiFi.h>
#else
#include <WiFi.h>
#endif
#include <WiFiClientSecure.h>

#include <Larder.h>
#include <larder/mqtt/pubsubclient.hpp>

const char* const wifi_name = "YOUR-NETWORK";
const char* const wifi_password = "YOUR-PASSWORD";
const char* const broker = "broker.example";
const char* const broker_password = "YOUR-DEVICE-PASSWORD";
const char* const broker_ca = "YOUR-CA-CERTIFICATE-AS-PEM";
const char* const device_id = "valve-1";  // each device needs its own

const uint8_t valve_pin = 4;
const uint16_t max_open_s = 3600;

// Each move is a reading, so the database learns of those made while the link was down.
struct Move {
  uint16_t open_s;  // 0 for closed

  void describe(larder::Fields& fields) const {
    fields.flag("open", open_s != 0);
    fields.integer("seconds", open_s, larder::none_if(0));
  }
};

larder::CommandResult on_command(const larder::Command& command);

WiFiClientSecure tls;
PubSubClient mqtt(tls);
Ticker shut_off;

larder::ArduinoFlash flash;
larder::PubSubClientAdapter adapter(mqtt, device_id, broker_password);
larder::ArduinoBoard board;
char buffer[2048];
larder::Node<Move> node(flash, adapter, board, buffer);
larder::Commands<> commands(node, on_command);

unsigned long opened_ms = 0;
uint32_t open_for_ms = 0;  // 0 while closed

void report(larder::Status status) {
  if (!status) Serial.println(status.c_str());
}

void cut_water() { digitalWrite(valve_pin, LOW); }

void close_valve() {
  cut_water();
  shut_off.detach();
  open_for_ms = 0;
  report(node.append(Move{0}));
}

// On a dead link loop() can be stuck in a connect for minutes. A Ticker fires meanwhile.
void open_valve(uint16_t seconds) {
  opened_ms = millis();
  open_for_ms = seconds * 1000U;
  shut_off.detach();
  digitalWrite(valve_pin, HIGH);
  shut_off.once_ms(open_for_ms, cut_water);
  report(node.append(Move{seconds}));
}

larder::CommandResult on_command(const larder::Command& command) {
  uint16_t seconds = 0;
  if (command.is("open") && command.get("seconds", seconds) && seconds >= 1 && seconds <= max_open_s) {
    open_valve(seconds);
  } else if (command.is("close")) {
    close_valve();
  } else {
    return larder::CommandResult::failed;
  }
  return larder::CommandResult::done;
}

void callback(char* topic, uint8_t* payload, unsigned int size) { node.on_message(topic, payload, size); }

void setup() {
  pinMode(valve_pin, OUTPUT);
  cut_water();
  Serial.begin(115200);
  WiFi.begin(wifi_name, wifi_password);
#ifdef ARDUINO_ARCH_ESP8266
  static const X509List trusted(broker_ca);
  tls.setTrustAnchors(&trusted);
  configTime(0, 0, "pool.ntp.org");  // it accepts no certificate until it knows the date
#else
  tls.setCACert(broker_ca);
#endif
  mqtt.setServer(broker, 8883);
  mqtt.setCallback(callback);

  larder::Config config(device_id);
  config.run_connection = true;  // with a persistent session, so the broker keeps commands through an outage
  config.tick = larder::crystal_tick();
  report(node.begin(config));
  close_valve();  // on record, since a reset may have cut a watering short
}

void loop() {
  if (open_for_ms != 0 && millis() - opened_ms >= open_for_ms) close_valve();
  node.poll();
  delay(10);
}
