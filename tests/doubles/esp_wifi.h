// A double of ESP-IDF's Wi-Fi station.
#pragma once

#include "esp_event.h"

// NOLINTBEGIN(readability-identifier-naming): the names are ESP-IDF's
extern const esp_event_base_t WIFI_EVENT;  // NOLINT(misc-misplaced-const)
enum wifi_event_t { WIFI_EVENT_STA_START = 2, WIFI_EVENT_STA_DISCONNECTED = 5 };
enum wifi_auth_mode_t { WIFI_AUTH_OPEN, WIFI_AUTH_WPA2_PSK = 3 };
enum wifi_storage_t { WIFI_STORAGE_RAM = 1 };
enum wifi_mode_t { WIFI_MODE_STA = 1 };
enum wifi_interface_t { WIFI_IF_STA };

struct wifi_init_config_t {};

struct wifi_config_t {
  struct {
    uint8_t ssid[32];
    uint8_t password[64];
    struct {
      wifi_auth_mode_t authmode;
    } threshold;
  } sta;
};
// NOLINTEND(readability-identifier-naming)

#define WIFI_INIT_CONFIG_DEFAULT() wifi_init_config_t()

inline void esp_netif_create_default_wifi_sta() {}
inline esp_err_t esp_wifi_init(const wifi_init_config_t* /*config*/) { return ESP_OK; }
inline esp_err_t esp_wifi_set_storage(wifi_storage_t /*storage*/) { return ESP_OK; }
inline esp_err_t esp_wifi_set_mode(wifi_mode_t /*mode*/) { return ESP_OK; }
inline esp_err_t esp_wifi_set_config(wifi_interface_t /*interface*/, wifi_config_t* /*config*/) { return ESP_OK; }
esp_err_t esp_wifi_start();
esp_err_t esp_wifi_connect();
esp_err_t esp_wifi_stop();
