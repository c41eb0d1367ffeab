// Ready ports for C firmware on ESP-IDF 4.4 to 6: a partition, esp-mqtt and the chip. They are in c/esp_idf.cpp, and
// are the classes of larder/flash/esp32_flash.hpp, larder/mqtt/esp_mqtt.hpp and larder/board/esp32.hpp.
#pragma once

#include "larder.h"

// Firmware with another client need not have esp-mqtt.
#if __has_include(<mqtt_client.h>)
#include <mqtt_client.h>
#define LARDER_HAS_ESP_MQTT 1
#endif

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this is C

typedef struct {
  LARDER_MEMORY(0, 2);
} larder_esp32_flash_t;

// `label` is the partition's name, and is not copied. If there is none, larder_begin() returns LARDER_BAD_GEOMETRY.
larder_flash_t larder_esp32_flash(larder_esp32_flash_t* flash, const char* label);

// For a node that never sleeps. Its tick counts the main crystal.
larder_board_t larder_esp32_awake_board(void);
uint32_t larder_esp32_awake_tick_ms(void);  // from any task or interrupt

// For a node that sleeps. Its tick is the RTC's. Set config.tick_ran_on to larder_esp32_woke_from_deep_sleep().
larder_board_t larder_esp32_board(void);
uint32_t larder_esp32_tick_ms(void);  // from any task or interrupt
bool larder_esp32_woke_from_deep_sleep(void);

#ifdef LARDER_HAS_ESP_MQTT

typedef struct {
  esp_mqtt_client_config_t room_for_config;
  LARDER_MEMORY(3800, 24);
} larder_esp_mqtt_t;

// It takes a command of up to 1,024 bytes. `adapter` must outlive the client.
larder_adapter_t larder_esp_mqtt(larder_esp_mqtt_t* adapter);

// After that and esp_mqtt_client_init(config), and before the client starts; under config.run_connection, the node
// starts it. The text that `config` points to must outlive the client.
esp_err_t larder_esp_mqtt_attach(larder_esp_mqtt_t* adapter, esp_mqtt_client_handle_t client,
                                 const esp_mqtt_client_config_t* config);

// Larder's messages that found no room between two polls. Their senders repeat them.
uint32_t larder_esp_mqtt_dropped(const larder_esp_mqtt_t* adapter);

#endif

// NOLINTEND(modernize-use-using)

#ifdef __cplusplus
}
#endif
