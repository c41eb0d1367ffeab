// A node and a receiver of whichever release is on the include path. RELEASE names the function that gives them.
#include <larder/commands/commands.hpp>
#include <larder/larder.hpp>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <larder/testing/strict_flash.hpp>
#include <random>

#include "../ends.hpp"

namespace compat {
namespace {

// The node's adapter and its board.
class Ports {
 public:
  explicit Ports(Surroundings& world) : world_(world) {}

  larder::LinkState poll(larder::Inbox& inbox) {
    for (const Packet& packet : std::exchange(world_.arrived, {})) {
      inbox.on_message(packet.topic.c_str(), packet.payload.data(), packet.payload.size());
    }
    return world_.is_online ? larder::LinkState::up : larder::LinkState::down;
  }

  bool subscribe(const char* /*filter*/) { return world_.is_online; }

  bool publish(const larder::Message& message) {
    if (world_.is_online) world_.sent.push_back({message.topic, std::string(message.payload, message.size)});
    return world_.is_online;
  }

  [[nodiscard]] uint32_t tick_ms() const { return world_.tick_ms; }
  uint32_t entropy() { return static_cast<uint32_t>(random_()); }

 private:
  Surroundings& world_;
  std::mt19937 random_;
};

class ReleasedFirmware final : public Firmware {
 public:
  ReleasedFirmware(Surroundings& world, [[maybe_unused]] Wire wire) : ports_(world) {
    larder::Config config("probe");
    config.tick = larder::crystal_tick();
#if __has_include(<larder/forward/compact.hpp>)
    if (wire == Wire::compact) config.encoder = larder::compact_encoder();
#endif
    if (const larder::Status status = node_.begin(config); !status) throw std::runtime_error(status.c_str());
  }

  bool append(const std::string& json) override { return static_cast<bool>(node_.append_json(json.c_str())); }
  void poll() override { node_.poll(); }
  [[nodiscard]] uint32_t pending() const override { return node_.pending(); }

 private:
  larder::testing::StrictFlash flash_{{4096, 32, 1, 0xFF}};
  Ports ports_;
  char buffer_[2048] = {};
  larder::Node<> node_{flash_, ports_, ports_, buffer_};
};

struct Level {
  uint32_t number = 0;
  void describe(larder::Fields& fields) const { fields.integer("number", number); }
};

class ReleasedController final : public Controller {
 public:
  ReleasedController(Surroundings& world, const Flash& flash) : world_(world), ports_(world), driver_{flash} {
    node_.add(log_, 4);
  }

  std::string begin() override {
    larder::Config config("probe");
    config.pace = larder::eager_pace();
    return node_.begin(config).c_str();
  }

  bool append(uint32_t number) override { return static_cast<bool>(node_.append(Level{number})); }
  bool append_to_log(const std::string& json) override { return static_cast<bool>(log_.append_json(json.c_str())); }
  void poll() override { node_.poll(); }

  larder::CommandResult operator()(const larder::Command& /*command*/) {
    ++world_.commands_run;
    return larder::CommandResult::done;
  }

 private:
  struct Driver : Flash {
    [[nodiscard]] larder::FlashGeometry geometry() const { return {4096, 32, unit, 0xFF}; }
  };

  Surroundings& world_;
  Ports ports_;
  Driver driver_;
  char buffer_[2048] = {};
  larder::Node<Level> node_{driver_, ports_, ports_, buffer_};
  larder::Lane<> log_{larder::droppable_lane("log")};
  larder::Commands<> commands_{node_, *this};
};

class ReleasedReceiver final : public Backend {
 public:
  Packets handle(const Packet& packet, int64_t unix_ms) override {
    const larder::server::Outcome outcome = receiver_.handle({{packet.topic, packet.payload}}, unix_ms);
    malformed_ += static_cast<int64_t>(outcome.malformed);
    Packets replies;
    for (const larder::server::Message& reply : outcome.replies) replies.push_back({reply.topic, reply.payload});
    return replies;
  }

  [[nodiscard]] Contents contents() const override {
    Contents contents{{}, 0, malformed_};
    for (const auto& [key, rows] : store_.streams()) {
      contents.conflicts += rows.stream.conflicts;
      for (const auto& [seq, reading] : rows.readings) {
        contents.rows[seq] = {reading.payload, reading.ts, reading.time_quality == larder::server::TimeQuality::synced};
      }
    }
    return contents;
  }

 private:
  larder::server::MemoryStore store_;
  larder::server::Receiver receiver_{store_};
  int64_t malformed_ = 0;
};

}  // namespace

Release RELEASE() {
  return {[](Surroundings& world, Wire wire) -> std::unique_ptr<Firmware> {
            return std::make_unique<ReleasedFirmware>(world, wire);
          },
          []() -> std::unique_ptr<Backend> { return std::make_unique<ReleasedReceiver>(); },
          [](Surroundings& world, const Flash& flash) -> std::unique_ptr<Controller> {
            return std::make_unique<ReleasedController>(world, flash);
          }};
}

}  // namespace compat
