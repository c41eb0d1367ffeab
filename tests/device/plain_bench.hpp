// A bench for a node on a team's own topics.
#pragma once

#include "bench.hpp"

namespace device_bench {

// The broker hands each message to a consumer, and back to the device.
struct Plain : Bench<> {
  explicit Plain(bool by_echo = true) {
    config.encoder = larder::plain_encoder("farm/17");
    before_begin = [this, by_echo](larder::Node<Soil>& it) { by_echo ? it.free_on_echo() : it.free_on_puback(wire); };
    on_up = [this](Packet& packet) {
      if (passes && !passes(packet)) return false;
      heard.push_back(packet);
      if (packet.tag == 0) wire.down.push_back({board.unix_ms() + wire.down_ms, packet.topic, packet.payload});
      return false;
    };
  }

  void start() {
    boot();
    REQUIRE(node->set_time(board.unix_ms()));
  }

  // In the order of their first arrival.
  [[nodiscard]] std::vector<int> seqs() const {
    std::vector<int> found;
    for (const Packet& packet : heard) {
      const int seq = packet.body()["seq"];
      if (std::find(found.begin(), found.end(), seq) == found.end()) found.push_back(seq);
    }
    return found;
  }

  Filter passes;
  std::vector<Packet> heard;
};

}  // namespace device_bench
