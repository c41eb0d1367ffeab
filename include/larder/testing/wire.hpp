// One TCP connection in virtual time: packets arrive in order or not at all, and whole unless the link is noisy.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "channel.hpp"
#include "noise.hpp"
#include "timeline.hpp"

namespace larder::testing::detail {

// MQTT's packets, and the three things that TCP says for itself.
struct Packet {
  enum Type { syn, syn_ack, reset, connect, connack, subscribe, publish, puback, ping, pong, disconnect };

  explicit Packet(Type its_type, std::string its_topic = "", std::string its_payload = "", uint32_t its_id = 0)
      : type(its_type), topic(std::move(its_topic)), payload(std::move(its_payload)), id(its_id) {}

  [[nodiscard]] size_t size() const { return 6 + client_id.size() + topic.size() + payload.size(); }

  Type type;
  std::string topic;  // of a connect: the will's, with its payload
  std::string payload;
  uint32_t id;            // of a publish: 0 for QoS 0
  uint32_t expiry_s = 0;  // the message's, or the session's
  uint16_t keep_alive_s = 0;
  std::string client_id;
};

// What all the connections of one link have in common.
struct Path {
  [[nodiscard]] bool is_passing() const { return timeline.now_ms() >= blocked_until_ms; }
  int64_t delay_ms() { return one_way_ms + (jitter_ms == 0 ? 0 : dice.below(jitter_ms + 1)); }

  Timeline& timeline;
  Dice dice;
  int64_t one_way_ms;
  uint32_t jitter_ms;
  int64_t blocked_until_ms = 0;
  int64_t noisy_until_ms = 0;
  double damaged_share = 0;
  Damage damage = Damage::any;
  uint64_t damaged = 0;
};

// One direction of a connection.
class Pipe : public std::enable_shared_from_this<Pipe> {
 public:
  using Reader = std::function<void(const Packet&)>;

  Pipe(Path& path, Channel& channel) : path_(path), channel_(channel) {}

  void read_with(Reader reader) { reader_ = std::move(reader); }
  [[nodiscard]] size_t unsent_bytes() const { return unsent_bytes_; }
  void count_wasted(const Packet& packet) { channel_.count_wasted(with_headers(packet.size())); }

  void send(Packet packet) {
    if (packet.type == Packet::publish && path_.timeline.now_ms() < path_.noisy_until_ms) add_noise(packet);
    unsent_bytes_ += packet.size();
    unsent_.push_back(std::move(packet));
    transmit();
  }

  // TCP does not repeat a reset, so one that is sent into a dead link is never heard.
  void abort() {
    drop_unsent();
    if (path_.is_passing()) send(Packet(Packet::reset));
  }

  void drop_unsent() {
    channel_.count_wasted(with_headers(begun_bytes_));
    unsent_.clear();
    unsent_bytes_ = begun_bytes_ = 0;
  }

  // All that is on its way is lost, and the reader gets a reset as soon as the link passes anything.
  void sever() {
    drop_unsent();
    for (const Flying& flying : flying_) count_wasted(flying.packet);
    flying_.clear();
    send(Packet(Packet::reset));
  }

  void resume() {
    transmit();
    deliver();
  }

 private:
  static constexpr size_t segment_size = 1460;
  static constexpr size_t header_size = 40;

  struct Flying {
    int64_t arrival_ms;
    Packet packet;
  };

  static size_t with_headers(size_t size) { return size + (size + segment_size - 1) / segment_size * header_size; }

  void add_noise(Packet& packet) {
    std::string sound = packet.topic + packet.payload;
    if (path_.dice.chance(path_.damaged_share)) {
      noise_.damage(path_.damage, path_.dice, packet.topic, packet.payload);
      ++path_.damaged;
    }
    noise_.on_passed(std::move(sound));
  }

  void transmit() {
    if (is_transmitting_ || unsent_.empty() || !path_.is_passing()) return;
    const size_t size = std::min(segment_size, unsent_.front().size() - begun_bytes_);
    begun_bytes_ += size;
    is_transmitting_ = true;
    path_.timeline.at(channel_.carry(with_headers(size), path_.timeline.now_ms()),
                      [self = shared_from_this()] { self->end_segment(); });
  }

  void end_segment() {
    is_transmitting_ = false;
    if (!unsent_.empty() && begun_bytes_ == unsent_.front().size()) {
      unsent_bytes_ -= std::exchange(begun_bytes_, 0);
      flying_.push_back({path_.timeline.now_ms() + path_.delay_ms(), std::move(unsent_.front())});
      unsent_.pop_front();
      path_.timeline.at(flying_.back().arrival_ms, [self = shared_from_this()] { self->deliver(); });
    }
    transmit();
  }

  void deliver() {
    while (!flying_.empty() && flying_.front().arrival_ms <= path_.timeline.now_ms() && path_.is_passing()) {
      const Packet packet = std::move(flying_.front().packet);
      flying_.pop_front();
      reader_(packet);
    }
  }

  Path& path_;
  Channel& channel_;
  Reader reader_;
  Noise noise_;
  std::deque<Packet> unsent_;
  std::deque<Flying> flying_;
  size_t unsent_bytes_ = 0;
  size_t begun_bytes_ = 0;  // of the first unsent packet
  bool is_transmitting_ = false;
};

struct Wire {
  std::shared_ptr<Pipe> up;  // to the broker
  std::shared_ptr<Pipe> down;
};

}  // namespace larder::testing::detail
