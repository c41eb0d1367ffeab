// The front class: a main lane and a node on one flash region. Its calls are in lane.hpp, lane_base.hpp and
// node_base.hpp.
#pragma once

#include "../mqtt/port.hpp"
#include "lane.hpp"
#include "node_base.hpp"

namespace larder {

// A node is its own main lane; `Types` are as for Lane. It keeps references to all that it is given.
template <class... Types>
class Node final : public Lane<Types...>, public NodeBase {
 public:
  // Each message is composed in `buffer`, so its size limits a batch. A reading over half of it goes in parts.
  template <class Flash, class Adapter, class Board>
  Node(Flash& flash, Adapter& adapter, Board& board, char* buffer, size_t size, const LaneOptions& main = LaneOptions())
      : Lane<Types...>(main),
        NodeBase(flash_port(flash), adapter_port(adapter), board_port(board), buffer, size, *this) {}

  template <class Flash, class Adapter, class Board, size_t Size>
  Node(Flash& flash, Adapter& adapter, Board& board, char (&buffer)[Size], const LaneOptions& main = LaneOptions())
      : Node(flash, adapter, board, buffer, Size, main) {}

  // Before begin(), for a backend that cannot send receipts. It holds for the node's life. A broker can drop a message
  // that it has acknowledged, so readings can be lost. `adapter` is the one that the node was made with.
  template <class Adapter>
  void free_on_puback(const Adapter& /*adapter*/) {
    static_assert(AdapterTraits<Adapter>::shows_puback,
                  "This MQTT client never shows a PUBACK, so no reading would ever be freed: "
                  "run a receiver that sends receipts, or use a client that reports PUBACKs");
    free_on_broker_answer(false);
  }

  // Before begin(), for an encoder with a topic of its own. The node subscribes to it, and frees a reading when the
  // broker sends that back. This shows that the broker passed it on, and not that anyone stored it.
  void free_on_echo() { free_on_broker_answer(true); }

  // free_on_puback() for a port that was filled by hand. Its poll has to report PUBACKs.
  void free_on_puback(const AdapterPort& /*port*/) { free_on_broker_answer(false); }
};

}  // namespace larder
