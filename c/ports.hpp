// Turns ports that C has filled into those that a node takes.
#pragma once

#include <larder/larder.h>

#include <larder/board.hpp>
#include <larder/flash/contract.hpp>
#include <larder/mqtt/adapter.hpp>

namespace larder {
namespace c {

class Ports {
 public:
  explicit Ports(const larder_ports_t& given) : given_(given) {
    flash_ops_.geometry = &geometry;
    flash_ops_.read = &read_flash;
    flash_ops_.program = &program;
    flash_ops_.erase = &erase;
    if (given.flash.is_blank != nullptr) flash_ops_.is_blank = &is_blank;
    if (given.flash.sync != nullptr) flash_ops_.sync = &sync;
    adapter_ops_.poll = &poll_client;
    adapter_ops_.subscribe = &subscribe;
    adapter_ops_.publish = &publish;
    if (given.adapter.connect != nullptr) adapter_ops_.connect = &connect_client;
    if (given.adapter.disconnect != nullptr) adapter_ops_.disconnect = &disconnect;
    if (given.adapter.max_message != nullptr) adapter_ops_.limits = &limits;
    board_ops_.tick_ms = &tick_ms;
    board_ops_.entropy = &entropy;
    if (given.board.tick_id != nullptr) board_ops_.tick_facts = &tick_facts;
    flash = port_of<FlashPort>(given_.flash, flash_ops_);
    adapter = port_of<AdapterPort>(given_.adapter, adapter_ops_);
    board = port_of<BoardPort>(given_.board, board_ops_);
  }
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  bool are_whole() const { return is_whole(given_.flash) && is_whole(given_.adapter) && is_whole(given_.board); }

  FlashPort flash;
  AdapterPort adapter;
  BoardPort board;

 private:
  template <class Port, class Given, class Ops>
  static Port port_of(Given& given, const Ops& ops) {
    return given.built_in != nullptr ? Port{given.context, static_cast<const Ops*>(given.built_in)}
                                     : Port{&given, &ops};
  }

  static bool is_whole(const larder_flash_t& port) {
    return port.built_in != nullptr ||
           (port.geometry != nullptr && port.read != nullptr && port.program != nullptr && port.erase != nullptr);
  }
  static bool is_whole(const larder_adapter_t& port) {
    return port.built_in != nullptr || (port.poll != nullptr && port.subscribe != nullptr && port.publish != nullptr);
  }
  static bool is_whole(const larder_board_t& port) {
    return port.built_in != nullptr || (port.tick_ms != nullptr && port.entropy != nullptr);
  }

  static const larder_flash_t& chip(void* port) { return *static_cast<larder_flash_t*>(port); }
  static const larder_adapter_t& client(void* port) { return *static_cast<larder_adapter_t*>(port); }
  static const larder_board_t& host(void* port) { return *static_cast<larder_board_t*>(port); }

  static FlashGeometry geometry(void* port) {
    const larder_geometry_t its = chip(port).geometry(chip(port).context);
    return FlashGeometry{its.sector_size, its.sector_count, its.program_size, its.erased_value};
  }
  static bool read_flash(void* port, uint32_t offset, void* out, size_t size) {
    return (chip(port).read)(chip(port).context, offset, out, size);
  }
  static bool program(void* port, uint32_t offset, const void* data, size_t size) {
    return chip(port).program(chip(port).context, offset, data, size);
  }
  static bool erase(void* port, uint32_t sector) { return chip(port).erase(chip(port).context, sector); }
  static bool is_blank(void* port, uint32_t offset, size_t size) {
    return chip(port).is_blank(chip(port).context, offset, size);
  }
  static bool sync(void* port) { return chip(port).sync(chip(port).context); }

  static LinkState poll_client(void* port, Inbox& inbox) {
    const larder_link_t link = (client(port).poll)(client(port).context, reinterpret_cast<larder_inbox_t*>(&inbox));
    if (link == LARDER_LINK_UP) return LinkState::up;
    return link == LARDER_LINK_CONNECTING ? LinkState::connecting : LinkState::down;
  }
  static bool subscribe(void* port, const char* filter) { return client(port).subscribe(client(port).context, filter); }
  static bool publish(void* port, const Message& message) {
    const larder_message_t copy = {message.topic,    message.payload, message.size,
                                   message.expiry_s, message.tag,     message.retain};
    return client(port).publish(client(port).context, &copy);
  }
  static void connect_client(void* port, const Session& session) {
    const larder_session_t copy = {session.client_id, session.will_topic,   session.will_payload,
                                   session.expiry_s,  session.keep_alive_s, session.retain_will};
    (client(port).connect)(client(port).context, &copy);
  }
  static void disconnect(void* port) { client(port).disconnect(client(port).context); }
  static AdapterLimits limits(void* port) {
    AdapterLimits its = AdapterLimits();
    its.max_message = client(port).max_message(client(port).context);
    return its;
  }

  // A wake reads the tick even if begin() has refused the ports.
  static uint32_t tick_ms(void* port) { return is_whole(host(port)) ? host(port).tick_ms(host(port).context) : 0; }
  static uint32_t entropy(void* port) { return host(port).entropy(host(port).context); }
  static TickFacts tick_facts(void* port, TickQuality claimed) {
    return TickFacts{detail::settle_tick(claimed, rc_tick(), board_tick()), host(port).tick_id(host(port).context)};
  }

  larder_ports_t given_;
  FlashOps flash_ops_ = FlashOps();
  AdapterOps adapter_ops_ = AdapterOps();
  BoardOps board_ops_ = BoardOps();
};

}  // namespace c
}  // namespace larder
