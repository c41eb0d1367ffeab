// A user's component, which sees Larder only through REQUIRES.
#include <larder/board/esp32.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/esp_mqtt.hpp>

extern "C" void app_main() {
  static char buffer[1024];
  static larder::Esp32Flash flash;
  static larder::EspMqttAdapter<> adapter;
  static larder::Esp32Board board;
  static larder::Node<> node(flash, adapter, board, buffer);
  if (node.begin("sensor-1")) node.poll();
}
