// A double of ESP-IDF's Wi-Fi station.
#pragma once

#include "esp_event.h"

DOUBLE_C_BEGIN

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): it is C, and the names are ESP-IDF's
extern const esp_event_base_t WIFI_EVENT;  // NOLINT(misc-misplaced-const)
typedef enum { WIFI_EVENT_STA_START = 2, WIFI_EVENT_STA_DISCONNECTED = 5 } wifi_event_t;
typedef enum { WIFI_AUTH_OPEN, WIFI_AUTH_WPA2_PSK = 3 } wifi_auth_mode_t;
typedef enum { WIFI_STORAGE_RAM = 1 } wifi_storage_t;
typedef enum { WIFI_MODE_STA = 1 } wifi_mode_t;
typedef enum { WIFI_IF_STA } wifi_interface_t;

typedef struct {
  int magic;
} wifi_init_config_t;

typedef struct {
  struct {
    uint8_t ssid[32];
    uint8_t password[64];
    struct {
      wifi_auth_mode_t authmode;
    } threshold;
  } sta;
} wifi_config_t;
// NOLINTEND(modernize-use-using, readability-identifier-naming)

#define WIFI_INIT_CONFIG_DEFAULT() \
  { 0 }

static inline void esp_netif_create_default_wifi_sta(void) {}
esp_err_t esp_wifi_init(const wifi_init_config_t* config);
esp_err_t esp_wifi_set_storage(wifi_storage_t storage);
esp_err_t esp_wifi_set_mode(wifi_mode_t mode);
esp_err_t esp_wifi_set_config(wifi_interface_t interface, wifi_config_t* config);
esp_err_t esp_wifi_start(void);
esp_err_t esp_wifi_connect(void);
esp_err_t esp_wifi_stop(void);

DOUBLE_C_END
