// The library as firmware uses it, so that the cross compilers see its templates instantiated. It is never linked.
#include <larder/larder.hpp>

struct Soil {
  int16_t temp_c;
  uint16_t ec;
  float battery_v;

  void describe(larder::Fields& fields) const {
    fields.fixed("temp_c", temp_c, 1);
    fields.integer("ec_us_cm", ec, larder::none_if(0xFFFF));
    fields.real("battery_v", battery_v);
  }
};

struct Board {
  uint32_t tick_ms();
  uint32_t entropy();
};

struct Adapter {
  larder::LinkState poll(larder::Inbox& inbox);
  bool subscribe(const char* filter);
  bool publish(const larder::Message& message);
  void connect(const larder::Session& session);
  void disconnect();
};

bool wake(larder::RamFlash& flash, Adapter& adapter, Board& board, const Soil& soil) {
  char buffer[1024];
  larder::Node<Soil> node(flash, adapter, board, buffer);
  if (!node.begin("sensor-1") || !node.append(soil) || !node.append_json(R"({"awake":true})")) return false;
  while (!node.may_sleep()) node.poll();
  node.sleep(300);
  return true;
}
