// A gateway on an ESP32 or ESP8266. A radio module on a serial port prints one JSON object for each packet
// that it hears, such as {"model":"Tower","id":7,"temp_c":11.7}. The receiver tells the sensors apart.
#include <Arduino.h>
#include <PubSubClient.h>
#ifdef ARDUINO_ARCH_ESP8266
#include <ESP8266WiFi.h>
HardwareSerial& radio = Serial;  // its only port that can receive
#else
#include <WiFi.h>
HardwareSerial& radio = Serial2;
#endif

#include <Larder.h>
#include <larder/mqtt/pubsubclient.hpp>

const char* const wifi_name = "YOUR-NETWORK";
const char* const wifi_password = "YOUR-PASSWORD";
const char* const broker = "broker.example";

WiFiClient network;
PubSubClient mqtt(network);

larder::ArduinoFlash flash;
larder::PubSubClientAdapter adapter(mqtt);
larder::ArduinoBoard board;
char buffer[4096];
larder::Node<> node(flash, adapter, board, buffer);

char line[512];
size_t line_size = 0;

void callback(char* topic, uint8_t* payload, unsigned int size) { node.on_message(topic, payload, size); }

// A line that is garbled, or was cut for its length, is no JSON. So append refuses it, and the database hears of that.
void hear(char character) {
  if (character != '\n' && character != '\r') {
    if (line_size < sizeof line - 1) line[line_size++] = character;
  } else if (line_size != 0) {
    line[line_size] = 0;
    line_size = 0;
    Serial.println(node.append_json(line).c_str());
  }
}

void setup() {
  Serial.begin(115200);
  radio.setRxBufferSize(8192);  // for what is heard while PubSubClient waits to connect
  radio.begin(115200);
  WiFi.begin(wifi_name, wifi_password);
  mqtt.setServer(broker, 1883);
  mqtt.setCallback(callback);

  larder::Config config("barn");
  config.child_key = "model,id";
  config.run_connection = true;
  Serial.println(node.begin(config).c_str());
}

void loop() {
  while (radio.available() > 0) hear(static_cast<char>(radio.read()));
  node.poll();
  delay(10);
}
