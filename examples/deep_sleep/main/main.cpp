// A battery soil sensor on ESP-IDF and esp-mqtt, over TLS. Each wake journals a reading; every third turns the radio on
// and delivers what is pending. While the link is down, the tries grow rarer and the readings go on.
#include <freertos/FreeRTOS.h>
#include <freertos/task.h>

#include <esp_attr.h>
#include <esp_crt_bundle.h>
#include <esp_log.h>
#include <esp_sleep.h>
#include <esp_system.h>
#include <mqtt_client.h>

#include <larder/board/esp32.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/esp_mqtt.hpp>

#include "probe.hpp"
#include "settings.hpp"
#include "wifi.hpp"

namespace {

struct Soil {
  uint16_t moisture_raw;

  void describe(larder::Fields& fields) const {
    fields.integer("moisture_raw", moisture_raw, larder::none_if(probe_failed));
  }
};

larder::Esp32Flash flash("larder");
larder::EspMqttAdapter<> adapter;
larder::Esp32Board board;
char buffer[4096];
larder::Node<Soil> node(flash, adapter, board, buffer);
RTC_DATA_ATTR larder::Carry carry;

bool check(larder::Status status) {
  if (!status) ESP_LOGE("larder", "%s", status.c_str());
  return static_cast<bool>(status);
}

larder::Config node_config() {
  larder::Config config(device_id);
  config.run_connection = true;
  config.pace = larder::eager_pace();
  config.tick_ran_on = board.woke_from_deep_sleep();
  return config;
}

larder::WakePlan wake_plan() {
  larder::WakePlan plan;
  plan.period_s = 300;
  plan.connect_every_s = 900;
  plan.budget_ms = 30000;
  return plan;
}

// The node starts the client, and adds its id, session and will.
bool attach_client() {
  esp_mqtt_client_config_t config = {};
  config.broker.address.uri = broker_url;
  config.broker.verification.crt_bundle_attach = esp_crt_bundle_attach;
  config.credentials.username = device_id;
  config.credentials.authentication.password = broker_password;
  esp_mqtt_client_handle_t client = esp_mqtt_client_init(&config);
  return client != nullptr && adapter.attach(client, config) == ESP_OK;
}

}  // namespace

extern "C" void app_main() {
  const bool has_begun = check(node.begin(node_config()));
  larder::Wake wake(node, carry, wake_plan());
  check(node.append(Soil{read_probe()}));

  // A start after a reset is always due. On a weak battery the radio would brown the chip out again, without end.
  const bool is_due = has_begun && wake.is_due() && esp_reset_reason() != ESP_RST_BROWNOUT;
  if (is_due) {
    const bool is_online = join_wifi(10000) && attach_client();
    // Without a network it polls once, which counts this wake as a failed try.
    while (wake.poll() && is_online) vTaskDelay(pdMS_TO_TICKS(10));
  }
  const uint32_t sleep_ms = wake.finish();
  if (is_due) leave_wifi();
  esp_deep_sleep(uint64_t{sleep_ms} * 1000);
}
