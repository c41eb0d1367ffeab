// A double of the interface of lwIP's MQTT client. lwip_mqtt.cpp implements it.
#pragma once

#include "../opt.h"

#define MQTT_PORT 1883
#define MQTT_OUTPUT_RINGBUF_SIZE 256
#define MQTT_VAR_HEADER_BUFFER_LEN 128
#define MQTT_REQ_MAX_IN_FLIGHT 4
#define MQTT_REQ_TIMEOUT 30

// NOLINTBEGIN(readability-identifier-naming): the names are lwIP's
struct ip_addr_t {
  u32_t addr;
};

using mqtt_client_t = struct mqtt_client_s;

struct mqtt_connect_client_info_t {
  const char* client_id;
  const char* client_user;
  const char* client_pass;
  u16_t keep_alive;
  const char* will_topic;
  const char* will_msg;
  u8_t will_qos;
  u8_t will_retain;
};

enum mqtt_connection_status_t { MQTT_CONNECT_ACCEPTED = 0, MQTT_CONNECT_DISCONNECTED = 256 };
enum { MQTT_DATA_FLAG_LAST = 1 };

using mqtt_connection_cb_t = void (*)(mqtt_client_t* client, void* arg, mqtt_connection_status_t status);
using mqtt_incoming_publish_cb_t = void (*)(void* arg, const char* topic, u32_t total_size);
using mqtt_incoming_data_cb_t = void (*)(void* arg, const u8_t* data, u16_t size, u8_t flags);
using mqtt_request_cb_t = void (*)(void* arg, err_t result);
// NOLINTEND(readability-identifier-naming)

err_t mqtt_client_connect(mqtt_client_t* client, const ip_addr_t* address, u16_t port, mqtt_connection_cb_t callback,
                          void* arg, const mqtt_connect_client_info_t* info);
void mqtt_disconnect(mqtt_client_t* client);
u8_t mqtt_client_is_connected(mqtt_client_t* client);
void mqtt_set_inpub_callback(mqtt_client_t* client, mqtt_incoming_publish_cb_t on_topic,
                             mqtt_incoming_data_cb_t on_data, void* arg);
err_t mqtt_subscribe(mqtt_client_t* client, const char* filter, u8_t qos, mqtt_request_cb_t callback, void* arg);
err_t mqtt_publish(mqtt_client_t* client, const char* topic, const void* payload, u16_t size, u8_t qos, u8_t retain,
                   mqtt_request_cb_t callback, void* arg);
