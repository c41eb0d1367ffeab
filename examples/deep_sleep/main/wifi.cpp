#include "wifi.hpp"

#include <freertos/FreeRTOS.h>
#include <freertos/semphr.h>

#include <esp_event.h>
#include <esp_netif.h>
#include <esp_wifi.h>
#include <nvs_flash.h>
#include <string.h>

#include "settings.hpp"

namespace {

SemaphoreHandle_t has_address = nullptr;

void on_link_down(void* /*argument*/, esp_event_base_t /*base*/, int32_t /*id*/, void* /*data*/) { esp_wifi_connect(); }

void on_address(void* /*argument*/, esp_event_base_t /*base*/, int32_t /*id*/, void* /*data*/) {
  xSemaphoreGive(has_address);
}

// The radio keeps its calibration there. Erasing it touches only the partition named nvs.
bool start_nvs() {
  const esp_err_t result = nvs_flash_init();
  if (result != ESP_ERR_NVS_NO_FREE_PAGES && result != ESP_ERR_NVS_NEW_VERSION_FOUND) return result == ESP_OK;
  return nvs_flash_erase() == ESP_OK && nvs_flash_init() == ESP_OK;
}

bool start_station() {
  const wifi_init_config_t driver = WIFI_INIT_CONFIG_DEFAULT();
  wifi_config_t config = {};
  static_assert(sizeof wifi_name - 1 <= sizeof config.sta.ssid, "A network's name has 32 bytes at most");
  static_assert(sizeof wifi_password - 1 <= sizeof config.sta.password, "A Wi-Fi password has 64 bytes at most");
  memcpy(config.sta.ssid, wifi_name, sizeof wifi_name - 1);
  memcpy(config.sta.password, wifi_password, sizeof wifi_password - 1);
  config.sta.threshold.authmode = WIFI_AUTH_WPA2_PSK;
  return esp_wifi_init(&driver) == ESP_OK && esp_wifi_set_storage(WIFI_STORAGE_RAM) == ESP_OK &&
         esp_wifi_set_mode(WIFI_MODE_STA) == ESP_OK && esp_wifi_set_config(WIFI_IF_STA, &config) == ESP_OK &&
         esp_wifi_start() == ESP_OK;
}

}  // namespace

// A radio that will not start is an outage like any other. To abort would drain the battery in a loop of restarts.
bool join_wifi(uint32_t timeout_ms) {
  has_address = xSemaphoreCreateBinary();
  ESP_ERROR_CHECK(esp_netif_init());
  ESP_ERROR_CHECK(esp_event_loop_create_default());
  esp_netif_create_default_wifi_sta();
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_START, on_link_down, nullptr));
  ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_link_down, nullptr));
  ESP_ERROR_CHECK(esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, on_address, nullptr));
  return start_nvs() && start_station() && xSemaphoreTake(has_address, pdMS_TO_TICKS(timeout_ms)) == pdTRUE;
}

void leave_wifi() { esp_wifi_stop(); }
