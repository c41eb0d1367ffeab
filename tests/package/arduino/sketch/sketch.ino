// A user's sketch. Arduino has to find PubSubClient through the adapter's include of it.
#include <Arduino.h>
#include <Larder.h>
#include <larder/mqtt/pubsubclient.hpp>

static_assert(larder::AdapterTraits<larder::PubSubClientAdapter>::can_connect, "the adapter must be in reach");

namespace sketch {

struct Level {
  uint16_t depth_mm;
  void describe(larder::Fields& fields) const { fields.integer("depth_mm", depth_mm); }
};

// The PubSubClient here is a header alone, so the node that gets linked has no client.
struct Offline {
  larder::LinkState poll(larder::Inbox& /*inbox*/) { return larder::LinkState::down; }
  bool subscribe(const char* /*filter*/) { return false; }
  bool publish(const larder::Message& /*message*/) { return false; }
};

struct Board {
  uint32_t tick_ms() { return millis(); }
  uint32_t entropy() { return 1; }
};

uint8_t memory[2048];
char buffer[512];
larder::RamFlash flash(memory, sizeof memory, 512);
Offline adapter;
Board board;
larder::Node<Level> node(flash, adapter, board, buffer);

}  // namespace sketch

void setup() { sketch::node.begin("tank-1"); }

void loop() {
  sketch::node.append(sketch::Level{120});
  sketch::node.poll();
}
