// The link from one client to the broker. It has a delay and a bandwidth, and can stall, go down, reset or damage
// bytes.
#pragma once

#include "wire.hpp"

namespace larder::testing {

struct LinkOptions {
  uint32_t round_trip_ms = 200;
  uint32_t jitter_ms = 0;       // each packet takes up to this much longer
  Channel* uplink = nullptr;    // give several links one channel, and they share it; null for no limit
  Channel* downlink = nullptr;  // likewise
};

class FaultyLink {
 public:
  explicit FaultyLink(Timeline& timeline, const LinkOptions& options = LinkOptions(), uint64_t seed = 1)
      : path_{timeline, Dice(seed), std::max<int64_t>(options.round_trip_ms / 2, 1), options.jitter_ms},
        uplink_(options.uplink != nullptr ? *options.uplink : unlimited_),
        downlink_(options.downlink != nullptr ? *options.downlink : unlimited_),
        resumption_(timeline, [this] { for_each_pipe(&detail::Pipe::resume); }) {}

  [[nodiscard]] Timeline& timeline() const { return path_.timeline; }
  [[nodiscard]] bool is_passing() const { return path_.is_passing(); }

  // Holds back all traffic for `ms`, without telling either end. A connection goes on if neither end has timed out.
  void stall(int64_t ms) {
    path_.blocked_until_ms = std::max(path_.blocked_until_ms, timeline().now_ms() + ms);
    resumption_.set_after(path_.blocked_until_ms - timeline().now_ms());
  }

  // Stalls for `ms` and ends all open connections. Each end finds out by its keep-alive, or when the link is back.
  void go_down(int64_t ms) {
    stall(ms);
    reset();
  }

  // Ends all open connections, and drops what is on its way.
  void reset() { for_each_pipe(&detail::Pipe::sever); }

  // For `ms`, damages this share of the messages in each direction, in their topics or their payloads.
  void be_noisy(int64_t ms, double share, Damage how = Damage::any) {
    path_.noisy_until_ms = timeline().now_ms() + ms;
    path_.damaged_share = share;
    path_.damage = how;
  }

  [[nodiscard]] uint64_t damaged() const { return path_.damaged; }  // messages

  // Ends a stall, an outage or noise now.
  void heal() {
    path_.blocked_until_ms = path_.noisy_until_ms = 0;
    resumption_.set_after(0);
  }

  // Opens a connection. Only VirtualClient and VirtualSocket call this.
  detail::Wire open() {
    pipes_.erase(std::remove_if(pipes_.begin(), pipes_.end(), [](const auto& pipe) { return pipe.expired(); }),
                 pipes_.end());
    detail::Wire wire = {std::make_shared<detail::Pipe>(path_, uplink_),
                         std::make_shared<detail::Pipe>(path_, downlink_)};
    pipes_.insert(pipes_.end(), {wire.up, wire.down});
    return wire;
  }

 private:
  void for_each_pipe(void (detail::Pipe::*act)()) {
    for (const auto& weak : std::vector(pipes_)) {
      if (const auto pipe = weak.lock()) ((*pipe).*act)();
    }
  }

  detail::Path path_;
  Channel unlimited_;
  Channel& uplink_;
  Channel& downlink_;
  Alarm resumption_;
  std::vector<std::weak_ptr<detail::Pipe>> pipes_;
};

}  // namespace larder::testing
