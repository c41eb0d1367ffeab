// What VirtualBroker keeps for one client id: its connection, its filters, and the messages that it is owed.
#pragma once

#include <set>
#include <string_view>

#include "wire.hpp"

namespace larder::testing::detail {

inline bool topic_matches(std::string_view filter, std::string_view topic) {
  for (;;) {
    const size_t filter_end = filter.find('/');
    const size_t topic_end = topic.find('/');
    const std::string_view level = filter.substr(0, filter_end);
    if (level == "#") return true;
    if (level != "+" && level != topic.substr(0, topic_end)) return false;
    if (filter_end == std::string_view::npos) return topic_end == std::string_view::npos;
    filter.remove_prefix(filter_end + 1);
    if (topic_end == std::string_view::npos) return filter == "#";
    topic.remove_prefix(topic_end + 1);
  }
}

class BrokerSession {
 public:
  // `on_silence` is called when the keep-alive runs out.
  BrokerSession(Timeline& timeline, size_t window, Timeline::Action on_silence)
      : timeline_(timeline), window_(window), silence_(timeline, std::move(on_silence)) {}

  [[nodiscard]] const Wire& wire() const { return wire_; }
  [[nodiscard]] bool is_connected() const { return wire_.up != nullptr; }
  [[nodiscard]] const Packet& greeting() const { return greeting_; }
  [[nodiscard]] size_t queued() const { return queue_.size(); }

  // What was in flight when the last connection ended goes again.
  void attach(const Wire& wire, const Packet& connect) {
    if (has_expired()) forget();
    wire_ = wire;
    greeting_ = connect;
    hear();
    wire_.down->send(Packet(Packet::connack));
    for (const Packet& message : in_flight_) wire_.down->send(message);
    fill_window();
  }

  void detach() {
    wire_.down->abort();
    wire_ = Wire();
    silence_.cancel();
    left_ms_ = timeline_.now_ms();
  }

  void forget() {
    filters_.clear();
    queue_.clear();
    in_flight_.clear();
  }

  void hear() {
    if (greeting_.keep_alive_s != 0) silence_.set_after(int64_t{greeting_.keep_alive_s} * 1500);
  }

  void subscribe(const std::string& filter) { filters_.insert(filter); }

  [[nodiscard]] bool wants(std::string_view topic) const {
    return !has_expired() && std::any_of(filters_.begin(), filters_.end(),
                                         [topic](const std::string& filter) { return topic_matches(filter, topic); });
  }

  void enqueue(const Packet& message) {
    queue_.push_back({message, timeline_.now_ms()});
    fill_window();
  }

  void acknowledge(uint32_t id) {
    const auto found =
        std::find_if(in_flight_.begin(), in_flight_.end(), [id](const Packet& message) { return message.id == id; });
    if (found != in_flight_.end()) in_flight_.erase(found);
    fill_window();
  }

 private:
  struct Queued {
    Packet message;
    int64_t since_ms;
  };

  [[nodiscard]] bool has_expired() const {
    return !is_connected() && timeline_.now_ms() - left_ms_ >= int64_t{greeting_.expiry_s} * 1000;
  }

  void fill_window() {
    for (; is_connected() && !queue_.empty() && in_flight_.size() < window_; queue_.pop_front()) {
      auto& [message, since_ms] = queue_.front();
      if (message.expiry_s != 0 && timeline_.now_ms() - since_ms >= int64_t{message.expiry_s} * 1000) continue;
      message.id = ++last_id_;
      wire_.down->send(message);
      in_flight_.push_back(std::move(message));
    }
  }

  Timeline& timeline_;
  size_t window_;
  Alarm silence_;
  Wire wire_;
  Packet greeting_{Packet::connect};
  int64_t left_ms_ = 0;
  uint32_t last_id_ = 0;
  std::set<std::string> filters_;
  std::deque<Queued> queue_;
  std::deque<Packet> in_flight_;
};

}  // namespace larder::testing::detail
