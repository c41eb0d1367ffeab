// A soil sensor on an ESP32 or ESP8266. It is an ordinary PubSubClient sketch, with its own connection, topics and
// callback. The lines marked "Larder" make its readings outlast outages and power cuts. They get their flash from
// partitions.csv on an ESP32, and from the FS part of Tools > Flash Size on an ESP8266.
#include <Arduino.h>
#include <PubSubClient.h>
#ifdef ARDUINO_ARCH_ESP8266
#include <ESP8266WiFi.h>
#else
#include <WiFi.h>
#endif

#include <Larder.h>                      // Larder
#include <larder/mqtt/pubsubclient.hpp>  // Larder

const char* const wifi_name = "YOUR-NETWORK";
const char* const wifi_password = "YOUR-PASSWORD";
const char* const broker = "broker.example";
const char* const device_id = "orchard-17";  // each device needs its own; the node keeps the pointer

const uint8_t probe_pin = A0;
const uint8_t led_pin = 2;
const uint32_t period_ms = 5 * 60 * 1000;
const uint32_t retry_ms = 10 * 1000;

WiFiClient wifi;
PubSubClient mqtt(wifi);

larder::ArduinoFlash flash;                          // Larder
larder::PubSubClientAdapter adapter(mqtt);           // Larder
larder::ArduinoBoard board;                          // Larder
char buffer[4096];                                   // Larder
larder::Node<> node(flash, adapter, board, buffer);  // Larder

// Set back by a whole interval, so that both are due at once.
unsigned long measured_ms = 0UL - period_ms;
unsigned long tried_ms = 0UL - retry_ms;

void callback(char* topic, uint8_t* payload, unsigned int size) {
  if (node.on_message(topic, payload, size)) return;  // Larder
  if (strcmp(topic, "orchard/led") == 0) digitalWrite(led_pin, size == 1 && payload[0] == '1' ? HIGH : LOW);
}

void setup() {
  Serial.begin(115200);
  pinMode(led_pin, OUTPUT);
  WiFi.begin(wifi_name, wifi_password);
  mqtt.setServer(broker, 1883);
  mqtt.setCallback(callback);
  Serial.println(node.begin(device_id).c_str());  // Larder
}

// One try at a time: a sketch that waits here until it is connected takes no readings during an outage.
void reconnect() {
  if (WiFi.status() != WL_CONNECTED || millis() - tried_ms < retry_ms) return;
  tried_ms = millis();
  if (!mqtt.connect(device_id)) return;
  mqtt.subscribe("orchard/led");
  mqtt.publish("orchard/hello", device_id);
}

void measure() {
  measured_ms = millis();
  char json[64];
  (void)snprintf(json, sizeof json, R"({"moisture_raw":%d,"rssi_dbm":%d})", analogRead(probe_pin), WiFi.RSSI());
  Serial.println(node.append_json(json).c_str());  // Larder
}

// Polling comes ahead of reconnecting, so that the node sees a connection end and subscribes again on the next.
void loop() {
  node.poll();  // Larder
  if (!mqtt.connected()) reconnect();
  mqtt.loop();
  if (millis() - measured_ms >= period_ms) measure();
  delay(10);
}
