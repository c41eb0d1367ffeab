// A second receiver with its own database, which answers `lag_ms` after the bench's. It restarts for each message.
#pragma once

#include <larder/testing/faulty_store.hpp>

#include "bench.hpp"

namespace device_bench {

struct Production {
  Production(Bench<>& bench, int64_t lag_ms) {
    bench.on_up = [this, &bench, lag_ms, passes = bench.on_up](Packet& packet) {
      if (passes && !passes(packet)) return false;
      if (!is_up) return true;
      const int64_t due_ms = bench.board.unix_ms() + bench.wire.down_ms + lag_ms;
      for (const auto& reply :
           larder::server::Receiver(store).handle({{packet.topic, packet.payload}}, packet.at_ms).replies) {
        bench.wire.late.push_back({due_ms, reply.topic, reply.payload});
      }
      return true;
    };
  }

  [[nodiscard]] int64_t stored() { return larder::server::read_ledger(store).total.stored; }

  larder::testing::FaultyStore store;
  bool is_up = true;
};

}  // namespace device_bench
