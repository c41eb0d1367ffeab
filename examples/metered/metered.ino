// A tank gauge on a link that is paid for by the byte, on an ESP32 or ESP8266. A reading costs one small batch and
// one receipt. For a modem, put its Client, such as TinyGsmClient, in the place of the WiFiClient.
#include <Arduino.h>
#include <PubSubClient.h>
#ifdef ARDUINO_ARCH_ESP8266
#include <ESP8266WiFi.h>
#else
#include <WiFi.h>
#endif

#include <Larder.h>
#include <larder/mqtt/pubsubclient.hpp>

const char* const wifi_name = "YOUR-NETWORK";
const char* const wifi_password = "YOUR-PASSWORD";
const char* const broker = "broker.example";

const uint8_t level_pin = A0;
const uint32_t period_ms = 15 * 60 * 1000;

struct Tank {
  uint16_t level_raw;

  void describe(larder::Fields& fields) const { fields.integer("level_raw", level_raw); }
};

WiFiClient network;
PubSubClient mqtt(network);

larder::ArduinoFlash flash;
larder::PubSubClientAdapter adapter(mqtt);
larder::ArduinoBoard board;
char buffer[2048];
larder::Node<Tank> node(flash, adapter, board, buffer);

unsigned long measured_ms = 0UL - period_ms;

void callback(char* topic, uint8_t* payload, unsigned int size) { node.on_message(topic, payload, size); }

void setup() {
  Serial.begin(115200);
  WiFi.begin(wifi_name, wifi_password);
  mqtt.setServer(broker, 1883);
  mqtt.setCallback(callback);

  larder::Config config("t17", larder::compact_encoder());  // the id is in every topic, so it is short
  config.run_connection = true;
  config.heartbeat_s = period_ms / 1000;  // a shorter one would go between the readings
  // Longer than the period, so that readings make pings needless. The carrier must keep an idle connection that long.
  config.keep_alive_s = 20 * 60;
  Serial.println(node.begin(config).c_str());
}

void loop() {
  node.poll();
  if (millis() - measured_ms >= period_ms) {
    measured_ms = millis();
    Serial.println(node.append(Tank{static_cast<uint16_t>(analogRead(level_pin))}).c_str());
  }
  delay(10);
}
