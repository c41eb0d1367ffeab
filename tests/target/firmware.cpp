// All of the device library as firmware uses it, so that the cross compilers see every template instantiated. It is
// never linked.
#include <larder/forward/thingsboard.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/pubsubclient.hpp>
#include <larder/testing/flash_conformance.hpp>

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

struct Meter {
  uint64_t pulses;
  int32_t flow;
  int8_t rssi;
  bool is_open;

  void describe(larder::Fields& fields) const {
    fields.integer("pulses", pulses);
    fields.fixed("flow", flow, 3, larder::none_if(-1));
    fields.integer("rssi", rssi);
    fields.flag("is_open", is_open);
  }
};

struct Flash {
  larder::FlashGeometry geometry();
  bool read(uint32_t offset, void* out, size_t size);
  bool program(uint32_t offset, const void* data, size_t size);
  bool erase(uint32_t sector);
  bool is_blank(uint32_t offset, size_t size);
  bool sync();
};

struct Board {
  uint32_t tick_ms();
  uint32_t entropy();
  bool woke_from_deep_sleep();
  void wait(uint32_t ms);
};

struct AckingAdapter {
  static constexpr bool shows_puback = true;
  larder::LinkState poll(larder::Inbox& inbox);
  bool subscribe(const char* filter);
  bool publish(const larder::Message& message);
};

using SoilNode = larder::Node<Soil, Meter>;

larder::CommandResult on_command(const larder::Command& command) {
  uint16_t seconds = 0;
  int64_t total = 0;
  const bool known = command.is("open") && command.get("seconds", seconds) && command.get("total", total);
  return known ? larder::CommandResult::done : larder::CommandResult::failed;
}

bool append_every_form(SoilNode& node, larder::Lane<Meter>& lane, const Soil& soil, const Meter& meter) {
  larder::Bundle<Soil, 4> bundle;
  bundle.add(soil, node.stamp());
  return node.append(soil) && node.append(meter, larder::at_unix_ms(1767225600000)) && node.append_all(bundle) &&
         node.append_json(R"({"awake":true})") && node.append_bytes(&soil, sizeof soil) && lane.append(meter);
}

uint32_t hand_over(SoilNode& node, const Soil& soil, uint32_t tick_ms) {
  larder::Handover<Soil, 4> handover(node);
  return handover.put(soil, tick_ms) && handover.drain() ? 0 : handover.turned_away();
}

uint32_t run_one_wake(PubSubClient& client, larder::Carry& carry, const Soil& soil, const Meter& meter) {
  Flash flash;
  Board board;
  larder::PubSubClientAdapter adapter(client);
  char buffer[1024];
  SoilNode node(flash, adapter, board, buffer);
  larder::Lane<Meter> diagnostics(larder::droppable_lane("diagnostics"));
  larder::Lane<> state(larder::state_lane("state", 600));
  node.add(diagnostics, 2);
  node.add(state, 2);
  larder::Commands<> commands(node, on_command);

  larder::Config config("sensor-1");
  config.run_connection = true;
  config.tick_ran_on = board.woke_from_deep_sleep();
  if (!node.begin(config) && !node.format(config)) return 0;
  larder::Wake wake(node, carry);
  append_every_form(node, diagnostics, soil, meter);
  while (wake.is_due() && wake.poll()) board.wait(node.quiet_ms());
  return wake.finish();
}

const char* run_without_receipts(larder::RamFlash& flash, AckingAdapter& adapter, int64_t unix_ms) {
  Board board;
  char buffer[1024];
  larder::Node<> node(flash, adapter, board, buffer);
  node.free_on_puback(adapter);
  larder::Config config("sensor-1");
  config.encoder = larder::thingsboard_encoder();
  const larder::Status status = node.begin(config);
  if (!status) return status.c_str();
  node.set_time(unix_ms);
  if (node.suggest_time(unix_ms) && node.clock().disagreement_ms() != 0) node.count_refused();
  while (!node.may_sleep() && node.totals().pending > 0 && node.time().unix_ms > 0) node.poll();
  node.sleep(300);
  return larder::describe(node.health());
}

bool is_first_showing(larder::DedupWindow<>& window, uint64_t stream, uint32_t seq) {
  if (window.check(stream, seq) == larder::Novelty::seen) return false;
  window.add(stream, seq);
  return true;
}

uint32_t days_of_room(larder::RamFlash& flash, uint32_t period_s) {
  if (larder::testing::check_flash_driver(flash) != nullptr) return 0;
  return larder::days_offline(flash.geometry(), larder::Workload{sizeof(Soil), period_s, true});
}
