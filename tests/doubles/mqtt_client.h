// A double of esp-mqtt's interface: that of ESP-IDF 4.4, or of 5 and later, with or without CONFIG_MQTT_PROTOCOL_5.
// mqtt_client.cpp implements the second, without MQTT 5.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "esp_event.h"
#include "esp_idf_version.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): it is C, and the names are esp-mqtt's
typedef struct esp_mqtt_client* esp_mqtt_client_handle_t;

typedef enum {
  MQTT_EVENT_ANY = -1,
  MQTT_EVENT_ERROR,
  MQTT_EVENT_CONNECTED,
  MQTT_EVENT_DISCONNECTED,
  MQTT_EVENT_SUBSCRIBED,
  MQTT_EVENT_UNSUBSCRIBED,
  MQTT_EVENT_PUBLISHED,
  MQTT_EVENT_DATA,
  MQTT_EVENT_BEFORE_CONNECT,
} esp_mqtt_event_id_t;

typedef struct {
  struct {
    uint32_t maximum_packet_size;
  } server;
} esp_mqtt5_event_property_t;

typedef struct {
  esp_mqtt_event_id_t event_id;
  esp_mqtt_client_handle_t client;
  char* data;
  int data_len;
  int total_data_len;
  int current_data_offset;
  char* topic;  // without a NUL
  int topic_len;
  int msg_id;
#ifdef CONFIG_MQTT_PROTOCOL_5
  int reason_code;
#endif
#if ESP_IDF_VERSION_MAJOR >= 5
  esp_mqtt5_event_property_t* property;  // the original has it only with MQTT 5
#endif
} esp_mqtt_event_t;
typedef esp_mqtt_event_t* esp_mqtt_event_handle_t;

#if ESP_IDF_VERSION_MAJOR >= 5

typedef enum {
  MQTT_PROTOCOL_UNDEFINED,
  MQTT_PROTOCOL_V_3_1,
  MQTT_PROTOCOL_V_3_1_1,
  MQTT_PROTOCOL_V_5
} esp_mqtt_protocol_ver_t;

typedef struct {
  struct {
    struct {
      const char* uri;
    } address;
    struct {
      esp_err_t (*crt_bundle_attach)(void* conf);
      const char* certificate;
    } verification;
  } broker;
  struct {
    const char* username;
    const char* client_id;
    struct {
      const char* password;
      const char* certificate;
      const char* key;
    } authentication;
  } credentials;
  struct {
    struct {
      const char* topic;
      const char* msg;
      int msg_len;
      int qos;
      int retain;
    } last_will;
    bool disable_clean_session;
    int keepalive;
    esp_mqtt_protocol_ver_t protocol_ver;
    int message_retransmit_timeout;
  } session;
  struct {
    int reconnect_timeout_ms;
    int timeout_ms;
    bool disable_auto_reconnect;
  } network;
  struct {
    int size;
  } buffer;
} esp_mqtt_client_config_t;

#define esp_mqtt_client_subscribe esp_mqtt_client_subscribe_single

#else

typedef struct {
  const char* uri;
  const char* client_id;
  const char* username;
  const char* password;
  const char* lwt_topic;
  const char* lwt_msg;
  int lwt_qos;
  int lwt_retain;
  int lwt_msg_len;
  int disable_clean_session;
  int keepalive;
  bool disable_auto_reconnect;
  int message_retransmit_timeout;
  const char* cert_pem;
  esp_err_t (*crt_bundle_attach)(void* conf);
} esp_mqtt_client_config_t;

#endif

esp_mqtt_client_handle_t esp_mqtt_client_init(const esp_mqtt_client_config_t* config);
esp_err_t esp_mqtt_client_destroy(esp_mqtt_client_handle_t client);
esp_err_t esp_mqtt_set_config(esp_mqtt_client_handle_t client, const esp_mqtt_client_config_t* config);
esp_err_t esp_mqtt_client_register_event(esp_mqtt_client_handle_t client, esp_mqtt_event_id_t event,
                                         esp_event_handler_t handler, void* argument);
esp_err_t esp_mqtt_client_start(esp_mqtt_client_handle_t client);
esp_err_t esp_mqtt_client_reconnect(esp_mqtt_client_handle_t client);
esp_err_t esp_mqtt_client_stop(esp_mqtt_client_handle_t client);
int esp_mqtt_client_subscribe(esp_mqtt_client_handle_t client, const char* filter, int qos);
int esp_mqtt_client_publish(esp_mqtt_client_handle_t client, const char* topic, const char* data, int size, int qos,
                            int retain);
int esp_mqtt_client_get_outbox_size(esp_mqtt_client_handle_t client);

#ifdef CONFIG_MQTT_PROTOCOL_5
typedef struct {
  uint32_t session_expiry_interval;
} esp_mqtt5_connection_property_config_t;
typedef struct {
  uint32_t message_expiry_interval;
} esp_mqtt5_publish_property_config_t;
esp_err_t esp_mqtt5_client_set_connect_property(esp_mqtt_client_handle_t client,
                                                const esp_mqtt5_connection_property_config_t* property);
esp_err_t esp_mqtt5_client_set_publish_property(esp_mqtt_client_handle_t client,
                                                const esp_mqtt5_publish_property_config_t* property);
#endif
// NOLINTEND(modernize-use-using, readability-identifier-naming)

// The double's own: publish returns this long after it has let go of the lock, as when its task is pre-empted there.
void linger_in_publish(esp_mqtt_client_handle_t client, int ms);

// The double's own: later connections report this limit, as if a broker had stated it under MQTT 5.
void state_max_packet_size(esp_mqtt_client_handle_t client, uint32_t size);

DOUBLE_C_END
