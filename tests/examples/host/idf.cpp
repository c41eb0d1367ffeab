// Runs an ESP-IDF application:  APP BROKER_PORT wifi|no-wifi|brownout. Deep sleep ends the process, and the
// next run wakes from it.
#include <esp_netif.h>
#include <esp_sleep.h>
#include <esp_system.h>
#include <esp_timer.h>
#include <esp_wifi.h>
#include <freertos/task.h>

#include <algorithm>
#include <map>
#include <thread>

#include "chip.hpp"

extern "C" void app_main();

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-misplaced-const): given names
extern "C" [[gnu::weak]] char __start_rtc_data[];  // both null if the application retains nothing
extern "C" [[gnu::weak]] char __stop_rtc_data[];
const esp_event_base_t WIFI_EVENT = "WIFI_EVENT";
const esp_event_base_t IP_EVENT = "IP_EVENT";
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-misplaced-const)

namespace {

struct Retained {
  uint64_t slept_us;
  char rtc_data[8192];
};

Retained* retained = nullptr;
bool has_network = false;
std::map<std::pair<esp_event_base_t, int32_t>, esp_event_handler_t> handlers;

esp_err_t post(esp_event_base_t base, int32_t id) {
  const auto handler = handlers.find({base, id});
  if (handler != handlers.end()) handler->second(nullptr, base, id, nullptr);
  return ESP_OK;
}

}  // namespace

esp_err_t esp_event_loop_create_default() { return ESP_OK; }

esp_err_t esp_event_handler_register(esp_event_base_t base, int32_t id, esp_event_handler_t handler,
                                     void* /*argument*/) {
  handlers[{base, id}] = handler;
  return ESP_OK;
}

esp_err_t esp_wifi_init(const wifi_init_config_t* /*config*/) { return ESP_OK; }
esp_err_t esp_wifi_set_storage(wifi_storage_t /*storage*/) { return ESP_OK; }
esp_err_t esp_wifi_set_mode(wifi_mode_t /*mode*/) { return ESP_OK; }
esp_err_t esp_wifi_set_config(wifi_interface_t /*interface*/, wifi_config_t* /*config*/) { return ESP_OK; }

esp_err_t esp_wifi_start() {
  host::show("radio on");
  return post(WIFI_EVENT, WIFI_EVENT_STA_START);
}

esp_err_t esp_wifi_connect() { return has_network ? post(IP_EVENT, IP_EVENT_STA_GOT_IP) : ESP_OK; }

esp_err_t esp_wifi_stop() {
  host::show("radio off");
  return ESP_OK;
}

int xTaskCreate(void (*run)(void*), const char* /*name*/, uint32_t /*stack_bytes*/, void* argument,
                unsigned /*priority*/, void** /*task*/) {
  std::thread(run, argument).detach();
  return pdPASS;
}

int64_t esp_timer_get_time() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}
uint32_t esp_get_free_heap_size() { return 180000; }

void vTaskDelay(uint32_t ticks) { std::this_thread::sleep_for(std::chrono::milliseconds(ticks)); }

void esp_deep_sleep(uint64_t time_us) {
  retained->slept_us += time_us;
  std::copy(&__start_rtc_data[0], &__stop_rtc_data[0], retained->rtc_data);
  std::_Exit(0);
}

int main(int argc, char** argv) {
  if (argc != 3) return 64;
  retained = static_cast<Retained*>(host::map_file("rtc.bin", sizeof(Retained)));
  host::chip = {static_cast<uint16_t>(std::stoi(argv[1])), retained->slept_us, argv[2] == std::string("brownout")};
  has_network = argv[2] == std::string("wifi");
  std::copy_n(retained->rtc_data, &__stop_rtc_data[0] - &__start_rtc_data[0], &__start_rtc_data[0]);
  app_main();
  return 1;
}
