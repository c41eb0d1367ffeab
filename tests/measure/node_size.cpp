// The firmware whose size is measured: one lane of typed readings over PubSubClient. The client, the flash driver, the
// board and the buffer are only declared, so they are not counted.
#include <larder/larder.hpp>
#include <larder/mqtt/pubsubclient.hpp>

struct Soil {
  int16_t temp_c;
  uint16_t moisture;
  uint16_t ec;
  uint16_t battery_v;

  void describe(larder::Fields& fields) const {
    fields.fixed("temp_c", temp_c, 1);
    fields.fixed("moisture", moisture, 3);
    fields.integer("ec_us_cm", ec, larder::none_if(0xFFFF));
    fields.fixed("battery_v", battery_v, 3);
  }
};

struct Flash {
  larder::FlashGeometry geometry();
  bool read(uint32_t offset, void* out, size_t size);
  bool program(uint32_t offset, const void* data, size_t size);
  bool erase(uint32_t sector);
};

struct Board {
  uint32_t tick_ms();
  uint32_t entropy();
};

extern PubSubClient client;
extern Flash flash;
extern Board board;
extern char buffer[4096];

larder::PubSubClientAdapter adapter(client);
larder::Node<Soil> node(flash, adapter, board, buffer);

// One function for each call, so that no frame of the application's is counted as Larder's.
extern "C" {
bool firmware_begin() {
#ifdef COMPACT_WIRE
  const larder::Config config("orchard-17", larder::compact_encoder());
#else
  const larder::Config config("orchard-17");
#endif
  return static_cast<bool>(node.begin(config));
}

bool firmware_append(const Soil& soil) { return static_cast<bool>(node.append(soil)); }
void firmware_poll() { node.poll(); }
bool firmware_may_sleep() { return node.may_sleep(); }
void firmware_callback(char* topic, uint8_t* payload, unsigned int size) { node.on_message(topic, payload, size); }
}
