#include <fmt/core.h>

#include <larder/node/config.hpp>
#include <larder/pacing/backoff.hpp>

#include "simulate/firmware.hpp"

namespace larder::sim {
namespace {

// It is given the true time and Larder's way of reconnecting, so that all it lacks is the queue.
class NoQueueFirmware final : public Firmware, private Inbox {
 public:
  explicit NoQueueFirmware(Build& build)
      : scenario_(build.scenario), hardware_(build.hardware), counters_(build.counters) {}

  Status begin(bool /*tick_ran_on*/) override { return Status::ok; }
  void set_time(int64_t /*unix_ms*/) override {}

  Status append(size_t lane, const Sample& sample) override {
    unsent_.push_back({fmt::format("larder/{}/up/data/{}", hardware_.name, scenario_.device.lanes[lane].name),
                       fmt::format(R"({{"v":1,"stream":"{0:016x}","first":{1},"last":{1},"token":"",)"
                                   R"("records":[{{"seq":{1},"ts":{2},"values":{3}}}]}})",
                                   stream, ++counters_[lane], hardware_.board.unix_ms(), sample.json)});
    return Status::ok;
  }

  uint32_t poll() override {
    const uint32_t now_ms = hardware_.board.tick_ms();
    follow(hardware_.client.poll(*this), now_ms);
    for (const server::Message& one : unsent_) {
      hardware_.client.publish({one.topic.c_str(), one.payload.data(), one.payload.size(), 0, 0, false});
    }
    // A device that woke for a reading waits with it for the connection.
    if (state_ == LinkState::up || scenario_.device.awake_ms == 0) unsent_.clear();
    if (state_ == LinkState::up) return 3'600'000;
    return state_ == LinkState::down ? backoff_.wait_ms(now_ms) : timer_.remaining_ms(now_ms);
  }

  bool may_sleep() override { return unsent_.empty(); }
  void sleep() override { hardware_.client.disconnect(); }

  [[nodiscard]] std::optional<LaneView> view(size_t lane) const override {
    return LaneView{stream, counters_[lane], counters_[lane]};
  }

 private:
  static constexpr uint64_t stream = 1;

  bool on_message(const char* /*topic*/, const void* /*payload*/, size_t /*size*/) override { return false; }
  void on_puback(uint32_t /*tag*/) override {}

  void follow(LinkState seen, uint32_t now_ms) {
    const bool was_up = state_ == LinkState::up;
    if (seen == LinkState::up) {
      if (!was_up) timer_.start(now_ms, 0);
    } else if (state_ == LinkState::down) {
      if (backoff_.may_connect(now_ms)) connect(now_ms);
    } else if (seen == LinkState::down || timer_.is_due(now_ms)) {
      hardware_.client.disconnect();
      backoff_.on_failure(scenario_.pace, now_ms, was_up ? timer_.elapsed_ms(now_ms) : 0, hardware_.board.entropy());
    }
    state_ = hardware_.client.state();
  }

  void connect(uint32_t now_ms) {
    const Config config;
    hardware_.client.connect({hardware_.name.c_str(), nullptr, nullptr, config.session_expiry_s, config.keep_alive_s});
    timer_.start(now_ms, config.connect_timeout_ms);
  }

  const Scenario& scenario_;
  Hardware& hardware_;
  std::vector<uint32_t>& counters_;
  std::vector<server::Message> unsent_;
  LinkState state_ = LinkState::down;
  Backoff backoff_;
  Timer timer_;  // the connect time-out, and then the connection's age
};

}  // namespace

std::unique_ptr<Firmware> no_queue_firmware(Build& build) { return std::make_unique<NoQueueFirmware>(build); }

}  // namespace larder::sim
