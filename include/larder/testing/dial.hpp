// Opens a TCP connection from a device to the broker.
#pragma once

#include "faulty_link.hpp"
#include "virtual_broker.hpp"

namespace larder::testing::detail {

// `receive` gets each packet that comes down, for as long as `wire` is this connection.
template <class Receive>
void dial(FaultyLink& link, VirtualBroker& broker, Wire& wire, Receive receive) {
  wire = link.open();
  wire.down->read_with([&wire, receive, from = wire.down.get()](const Packet& packet) {
    if (from == wire.down.get()) receive(packet);
  });
  broker.accept(wire);
  wire.up->send(Packet(Packet::syn));
}

}  // namespace larder::testing::detail
