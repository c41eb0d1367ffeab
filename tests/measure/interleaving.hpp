// What it costs in flash that a gateway's children take turns in one lane, on real readings.
#pragma once

#include "measure/offline_gateway.hpp"

namespace larder::measure {

using ChildReadings = std::vector<std::string>;

// The bytes that a node without a link programs, when these children report in turn every quarter of an hour.
inline uint64_t flash_bytes_in_one_lane(const std::vector<ChildReadings>& children) {
  OfflineGateway gateway("id", 1024);
  for (size_t turn = 0; turn < children.front().size(); ++turn) {
    for (const ChildReadings& child : children) gateway.take(child.at(turn), children.size());
  }
  return gateway.flash_bytes();
}

// Thirty children for a week, of the given kinds in turn. Each replays its kind's readings from a start of its own.
inline Json together_and_apart(const std::vector<std::vector<std::string>>& kinds) {
  constexpr size_t count = 30;
  constexpr size_t week = OfflineGateway::turns_a_week;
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
