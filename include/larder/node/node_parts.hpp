// The parts of a node. NodeBase runs them; Wake and Commands use them too.
#pragma once

#include "announcer.hpp"
#include "connection.hpp"
#include "dropped_lanes.hpp"
#include "retained_wait.hpp"
#include "time_request.hpp"

namespace larder {
namespace detail {

struct NodeParts {
  NodeParts(FlashPort flash, AdapterPort adapter, BoardPort board, char* buffer, size_t capacity, LaneParts& main)
      : sender(uplink, timebase),
        announcer(uplink, timebase, sender),
        time_request(uplink, timebase, sender),
        uplink(adapter, buffer, capacity, main.store.options().name),
        timebase(board),
        partitions(flash, timebase.clock().journal(), main.partition),
        dropped(main.store.decoder()) {
    sender.add(main);
  }
  NodeParts(const NodeParts&) = delete;
  NodeParts& operator=(const NodeParts&) = delete;

  // True if it answers a batch of readings in time.
  bool on_receipt(const Reply& reply) {
    time_request.learn(reply.now, sender.round_trip_ms(reply));
    return sender.on_receipt(reply);
  }

  Connection connection;
  Sender sender;
  Announcer announcer;
  TimeRequest time_request;
  Uplink uplink;
  Timebase timebase;
  Partitions partitions;
  RetainedWait retained;
  IfBuilt<DroppedLanes, has_more_lanes> dropped;
};

}  // namespace detail
}  // namespace larder
