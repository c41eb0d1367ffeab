// The functions of larder/esp_idf.h.
#include <larder/esp_idf.h>

#include <larder/board.hpp>
#include <larder/board/esp32.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/flash/port.hpp>

#ifdef LARDER_HAS_ESP_MQTT
#include <larder/mqtt/esp_mqtt.hpp>
#include <larder/mqtt/port.hpp>
#endif

#include "memory.hpp"

using larder::c::object_in;
using larder::c::place_for;

namespace {

template <class Port>
Port built_in(void* context, const void* ops) {
  Port port = Port();
  port.context = context;
  port.built_in = ops;
  return port;
}

// A board is only read, so one constant serves every node.
template <class Board>
larder_board_t constant_board() {
  static constexpr Board board{};
  return built_in<larder_board_t>(const_cast<Board*>(&board), larder::board_port(const_cast<Board&>(board)).ops);
}

}  // namespace

larder_flash_t larder_esp32_flash(larder_esp32_flash_t* flash, const char* label) {
  auto* const driver = new (place_for<larder::Esp32Flash>(flash)) larder::Esp32Flash(label);
  return built_in<larder_flash_t>(driver, larder::flash_port(*driver).ops);
}

larder_board_t larder_esp32_awake_board() { return constant_board<larder::Esp32AwakeBoard>(); }
uint32_t larder_esp32_awake_tick_ms() { return larder::Esp32AwakeBoard().tick_ms(); }
larder_board_t larder_esp32_board() { return constant_board<larder::Esp32Board>(); }
uint32_t larder_esp32_tick_ms() { return larder::Esp32Board().tick_ms(); }
bool larder_esp32_woke_from_deep_sleep() { return larder::Esp32Board().woke_from_deep_sleep(); }

#ifdef LARDER_HAS_ESP_MQTT

using EspAdapter = larder::EspMqttAdapter<>;

larder_adapter_t larder_esp_mqtt(larder_esp_mqtt_t* adapter) {
  auto* const made = new (place_for<EspAdapter>(adapter)) EspAdapter();
  return built_in<larder_adapter_t>(made, larder::adapter_port(*made).ops);
}

esp_err_t larder_esp_mqtt_attach(larder_esp_mqtt_t* adapter, esp_mqtt_client_handle_t client,
                                 const esp_mqtt_client_config_t* config) {
  return object_in<EspAdapter>(adapter).attach(client, *config);
}

uint32_t larder_esp_mqtt_dropped(const larder_esp_mqtt_t* adapter) {
  return object_in<const EspAdapter>(adapter).dropped();
}

#endif
