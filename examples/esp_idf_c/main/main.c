// A device on ESP-IDF and esp-mqtt, in C. A task of its own takes the readings and never waits for the network. The
// main task runs the node, and answers the command `report` with a reading at once.
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>

#include <esp_crt_bundle.h>
#include <esp_log.h>
#include <esp_system.h>
#include <inttypes.h>
#include <mqtt_client.h>
#include <stdlib.h>
#include <string.h>

#include <larder/esp_idf.h>

#include "settings.h"
#include "wifi.h"

typedef struct {
  uint32_t free_heap;
  uint8_t reset_reason;
} vitals_t;

static larder_esp32_flash_t flash;
static larder_esp_mqtt_t adapter;
static char buffer[4096];
static larder_node_t node;
static larder_commands_t commands;
static larder_handover_t handover;
static LARDER_HANDOVER_SLOTS(slots, vitals_t, 8);

// Your sensor goes here.
static vitals_t read_vitals(void) { return (vitals_t){esp_get_free_heap_size(), (uint8_t)esp_reset_reason()}; }

static void describe_vitals(larder_fields_t* fields, const void* reading) {
  const vitals_t* vitals = reading;
  larder_field_int(fields, "free_heap", vitals->free_heap);
  larder_field_int(fields, "reset_reason", vitals->reset_reason);
}

// The only writer of the hand-over. A reading that finds it full is counted, and the heartbeat shows that.
static void sample(void* argument) {
  (void)argument;
  for (;;) {
    const vitals_t vitals = read_vitals();
    larder_handover_put(&handover, &vitals, larder_esp32_awake_tick_ms());
    vTaskDelay(pdMS_TO_TICKS(SAMPLE_EVERY_MS));
  }
}

// This runs on the node's task, so it appends for itself.
static bool on_command(void* lane, const larder_command_t* command) {
  if (strcmp(larder_command_name(command), "report") != 0) return false;
  const vitals_t vitals = read_vitals();
  return larder_append(lane, describe_vitals, &vitals, LARDER_NOW) == LARDER_OK;
}

static larder_status_t begin_node(void) {
  const larder_ports_t ports = {larder_esp32_flash(&flash, "larder"), larder_esp_mqtt(&adapter),
                                larder_esp32_awake_board()};
  larder_node_init(&node, &ports, buffer, sizeof buffer, NULL);
  larder_lane_t* lane = larder_main_lane(&node);
  larder_commands_init(&commands, &node, on_command, lane, 4);
  larder_handover_init(&handover, lane, describe_vitals, sizeof(vitals_t), &slots, sizeof slots);

  larder_config_t config = larder_default_config(DEVICE_ID, larder_json_encoder());
  config.run_connection = true;
  return larder_begin(&node, &config);
}

// The node starts the client, and adds its id, session and will.
static bool attach_client(void) {
  const esp_mqtt_client_config_t config = {
      .broker = {.address.uri = BROKER_URL, .verification.crt_bundle_attach = esp_crt_bundle_attach},
      .credentials = {.username = DEVICE_ID, .authentication.password = BROKER_PASSWORD}};
  esp_mqtt_client_handle_t client = esp_mqtt_client_init(&config);
  return client != NULL && larder_esp_mqtt_attach(&adapter, client, &config) == ESP_OK;
}

void app_main(void) {
  const larder_status_t status = begin_node();
  if (status != LARDER_OK) ESP_LOGE("larder", "%s", larder_status_text(status));
  if (xTaskCreate(sample, "sample", 4096, NULL, 10, NULL) != pdPASS) abort();
  if (!start_wifi() || !attach_client()) ESP_LOGE("larder", "%s", "no network: readings stay on flash");

  for (uint32_t shown = 0;; vTaskDelay(pdMS_TO_TICKS(20))) {
    larder_poll(&node);
    const uint32_t pending = larder_outstanding(&node);
    if (pending == shown) continue;
    ESP_LOGI("larder", "%s, %" PRIu32 " pending", larder_health_text(larder_health(&node)), pending);
    shown = pending;
  }
}
