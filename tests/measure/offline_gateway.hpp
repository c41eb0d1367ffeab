// A node without a link, whose children report in turn every quarter of an hour.
#pragma once

#include "measure/node_rig.hpp"

namespace larder::measure {

class OfflineGateway {
 public:
  static constexpr size_t turns_a_week = size_t{4} * 24 * 7;

  OfflineGateway(const char* child_key, uint32_t sectors, const Encoder& encoder = larder_encoder())
      : flash_({4096, sectors, 1, 0xFF}) {
    Config config("barn");
    config.child_key = child_key;
    config.encoder = encoder;
    config.pace = eager_pace();
    config.run_connection = true;
    if (!node_.begin(config)) throw std::runtime_error("the gateway did not begin");
    bytes_at_begin_ = flash_.counters().bytes_programmed;
  }

  // A reading of one of so many children.
  void take(const std::string& json, size_t children) {
    if (!node_.append_json(json.c_str())) throw std::runtime_error("the gateway is full");
    board_.advance(900'000 / static_cast<int64_t>(children));
  }

  [[nodiscard]] uint64_t flash_bytes() { return flash_.counters().bytes_programmed - bytes_at_begin_; }

  // The link comes back.
  const CountingLink& deliver() {
    for (node_.poll(); node_.health() == Health::offline || !node_.may_sleep(); node_.poll()) board_.advance(10);
    return link_;
  }

 private:
  testing::StrictFlash flash_;
  testing::VirtualBoard board_;
  CountingLink link_{board_};
  std::array<char, 4096> buffer_{};
  Node<> node_{flash_, link_, board_, buffer_.data(), buffer_.size()};
  uint64_t bytes_at_begin_ = 0;
};

}  // namespace larder::measure
