#include "wifi.h"

#include <esp_event.h>
#include <esp_netif.h>
#include <esp_wifi.h>
#include <nvs_flash.h>

#include "settings.h"

static void join(void* argument, esp_event_base_t base, int32_t id, void* data) {
  (void)argument, (void)base, (void)id, (void)data;
  esp_wifi_connect();
}

bool start_wifi(void) {
  ESP_ERROR_CHECK(esp_netif_init());
  ESP_ERROR_CHECK(esp_event_loop_create_default());
  esp_netif_create_default_wifi_sta();
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_START, join, NULL));
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, join, NULL));

  // The radio keeps its calibration there. Erasing it touches only the partition named nvs.
  esp_err_t nvs = nvs_flash_init();
  if ((nvs == ESP_ERR_NVS_NO_FREE_PAGES || nvs == ESP_ERR_NVS_NEW_VERSION_FOUND) && nvs_flash_erase() == ESP_OK) {
    nvs = nvs_flash_init();
  }

  const wifi_init_config_t driver = WIFI_INIT_CONFIG_DEFAULT();
  wifi_config_t config = {
      .sta = {.ssid = WIFI_NAME, .password = WIFI_PASSWORD, .threshold.authmode = WIFI_AUTH_WPA2_PSK}};
  return nvs == ESP_OK && esp_wifi_init(&driver) == ESP_OK && esp_wifi_set_mode(WIFI_MODE_STA) == ESP_OK &&
         esp_wifi_set_config(WIFI_IF_STA, &config) == ESP_OK && esp_wifi_start() == ESP_OK;
}
