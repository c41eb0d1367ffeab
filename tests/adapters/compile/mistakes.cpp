// Firmware that compiles, until one of these mistakes is defined.
#include <larder/larder.hpp>
#include <larder/mqtt/esp_mqtt.hpp>
#include <larder/mqtt/pubsubclient.hpp>

struct Flash {
  larder::FlashGeometry geometry() const;
  bool read(uint32_t offset, void* out, size_t size);
  bool program(uint32_t offset, const void* data, size_t size);
#ifndef FLASH_WITHOUT_ERASE
  bool erase(uint32_t sector);
#endif
};

struct Board {
  uint32_t tick_ms();
#ifndef BOARD_WITHOUT_ENTROPY
  uint32_t entropy();
#endif
};

#if defined(CLIENT_FOR_ADAPTER)
using Adapter = PubSubClient;
#elif defined(PUBACK_FROM_PUBSUBCLIENT)
using Adapter = larder::PubSubClientAdapter;
#elif defined(PUBACK_AS_FIELD)
struct Adapter : larder::PubSubClientAdapter {
  bool shows_puback;
};
#else
using Adapter = larder::EspMqttAdapter<>;
#endif

bool start(Flash& flash, Adapter& adapter, Board& board) {
  char buffer[1024];
  larder::Node<> node(flash, adapter, board, buffer);
#ifndef CLIENT_FOR_ADAPTER
  node.free_on_puback(adapter);
#endif
  return static_cast<bool>(node.begin("sensor-1"));
}
