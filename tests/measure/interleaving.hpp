// What it costs in flash that a gateway's children take turns in one lane, on real readings.
#pragma once

#include "measure/node_rig.hpp"

namespace larder::measure {

using ChildReadings = std::vector<std::string>;

// The bytes that a node without a link programs, when these children report in turn every quarter of an hour.
inline uint64_t flash_bytes_in_one_lane(const std::vector<ChildReadings>& children) {
  testing::StrictFlash flash({4096, 1024, 1, 0xFF});
  testing::VirtualBoard board;
  CountingLink link(board);
  std::array<char, 4096> buffer{};
  Node<> node(flash, link, board, buffer.data(), buffer.size());
  Config config("barn");
  config.child_key = "id";
  if (!node.begin(config)) throw std::runtime_error("the gateway did not begin");
  const uint64_t before = flash.counters().bytes_programmed;
  for (size_t turn = 0; turn < children.front().size(); ++turn) {
    for (const ChildReadings& child : children) {
      if (!node.append_json(child.at(turn).c_str())) throw std::runtime_error("the gateway is full");
      board.advance(900'000 / static_cast<int64_t>(children.size()));
    }
  }
  return flash.counters().bytes_programmed - before;
}

// Thirty children for a week, of the given kinds in turn. Each replays its kind's readings from a start of its own.
inline Json together_and_apart(const std::vector<std::vector<std::string>>& kinds) {
  constexpr size_t count = 30;
  constexpr size_t week = size_t{4} * 24 * 7;
  std::vector<ChildReadings> children(count);
  uint64_t apart = 0;
  for (size_t child = 0; child < count; ++child) {
    const std::vector<std::string>& texts = kinds[child % kinds.size()];
    const size_t start = (texts.size() - week) * child / count;
    for (size_t i = 0; i < week; ++i)
      children[child].push_back(R"({"id":)" + std::to_string(1000 + 137 * child) + ',' + texts.at(start + i).substr(1));
    apart += flash_bytes_in_one_lane({children[child]});
  }
  return {{"interleaved_flash_bytes", each(flash_bytes_in_one_lane(children), count * week)},
          {"apart_flash_bytes", each(apart, count * week)}};
}

inline Json interleaving(const std::vector<std::string>& teros, const std::vector<std::string>& hobo) {
  return {{"teros", together_and_apart({teros})},
          {"hobo", together_and_apart({hobo})},
          {"both", together_and_apart({teros, hobo})}};
}

}  // namespace larder::measure
