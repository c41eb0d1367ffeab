// An MQTT broker in virtual time that acknowledges and then drops, as real ones do: when nobody has subscribed, when a
// queue is full, and when it restarts. It has sessions, wills and expiry, but no retained messages and no QoS 2.
#pragma once

#include <map>

#include "broker_session.hpp"

namespace larder::testing {

// mosquitto's defaults, with persistence turned on.
struct BrokerOptions {
  size_t in_flight = 20;      // QoS 1 messages that a session may have unacknowledged
  size_t queue_limit = 1000;  // those that may wait behind them; later ones are dropped
  bool persistent = true;     // sessions and their queues survive a restart
};

class VirtualBroker {
 public:
  explicit VirtualBroker(Timeline& timeline, const BrokerOptions& options = BrokerOptions())
      : timeline_(timeline), options_(options) {}
  VirtualBroker(const VirtualBroker&) = delete;
  VirtualBroker& operator=(const VirtualBroker&) = delete;

  // Every connection ends, and new ones are refused for `down_ms`.
  void restart(int64_t down_ms) {
    down_until_ms_ = std::max(down_until_ms_, timeline_.now_ms() + down_ms);
    for (auto& [id, session] : sessions_) {
      if (session.is_connected()) hang_up(session);
      if (!options_.persistent) session.forget();
    }
  }

  void heal() { down_until_ms_ = 0; }

  [[nodiscard]] uint64_t overflows() const { return overflows_; }  // messages that a full queue has dropped

  // For VirtualClient. Until its CONNECT has arrived, nothing but the client keeps a connection alive.
  void accept(const detail::Wire& wire) {
    wire.up->read_with([this, up = wire.up.get(), down = std::weak_ptr(wire.down)](const Packet& packet) {
      if (const auto found = connected_.find(up); found != connected_.end()) return serve(*found->second, packet);
      greet({up->shared_from_this(), down.lock()}, packet);
    });
  }

 private:
  using Packet = detail::Packet;
  using BrokerSession = detail::BrokerSession;

  void greet(const detail::Wire& wire, const Packet& packet) {
    const bool is_open = timeline_.now_ms() >= down_until_ms_ && wire.down != nullptr;
    if (is_open && packet.type == Packet::syn) return wire.down->send(Packet(Packet::syn_ack));
    if (is_open && packet.type == Packet::connect) return admit(wire, packet);
    wire.up->count_wasted(packet);
    if (packet.type != Packet::reset && wire.down != nullptr) wire.down->abort();
  }

  // A second connection with one id takes the session from the first.
  void admit(const detail::Wire& wire, const Packet& connect) {
    const auto on_silence = [this, id = connect.client_id] { lose(sessions_.at(id)); };
    BrokerSession& session =
        sessions_.try_emplace(connect.client_id, timeline_, options_.in_flight, on_silence).first->second;
    if (session.is_connected()) lose(session);
    connected_[wire.up.get()] = &session;
    session.attach(wire, connect);
  }

  void serve(BrokerSession& session, const Packet& packet) {
    session.hear();
    switch (packet.type) {
      case Packet::publish:
        if (packet.id != 0) session.wire().down->send(Packet(Packet::puback, "", "", packet.id));
        return route(packet);
      case Packet::puback:
        return session.acknowledge(packet.id);
      case Packet::subscribe:
        return subscribe(session, packet.topic);
      case Packet::ping:
        return session.wire().down->send(Packet(Packet::pong));
      case Packet::disconnect:
        return hang_up(session);
      default:
        return lose(session);
    }
  }

  void hang_up(BrokerSession& session) {
    connected_.erase(session.wire().up.get());
    session.detach();
  }

  void lose(BrokerSession& session) {
    hang_up(session);
    const Packet& connect = session.greeting();
    if (!connect.topic.empty()) route(Packet(Packet::publish, connect.topic, connect.payload));
  }

  // Filed under the levels before the first wildcard, so that a message is not tried against a whole fleet's filters.
  void subscribe(BrokerSession& session, const std::string& filter) {
    session.subscribe(filter);
    const size_t wildcard = filter.find_first_of("+#");
    auto& filed = subscribers_[filter.substr(0, wildcard == 0 ? 0 : wildcard - 1)];
    if (std::find(filed.begin(), filed.end(), &session) == filed.end()) filed.push_back(&session);
  }

  void route(const Packet& message) {
    const std::string_view topic = message.topic;
    for (size_t end = 0; end <= topic.size(); ++end) {
      if (end != 0 && end != topic.size() && topic[end] != '/') continue;
      const auto filed = subscribers_.find(topic.substr(0, end));
      if (filed == subscribers_.end()) continue;
      for (BrokerSession* session : filed->second) {
        if (session->wants(topic)) offer(*session, message);
      }
    }
  }

  // Subscriptions are at QoS 1, so a message keeps the QoS that it was published with.
  void offer(BrokerSession& session, const Packet& message) {
    if (message.id == 0) {
      if (session.is_connected()) session.wire().down->send(message);
    } else if (session.queued() < options_.queue_limit) {
      session.enqueue(message);
    } else {
      ++overflows_;
    }
  }

  Timeline& timeline_;
  BrokerOptions options_;
  int64_t down_until_ms_ = 0;
  uint64_t overflows_ = 0;
  std::map<std::string, BrokerSession> sessions_;
  std::map<const detail::Pipe*, BrokerSession*> connected_;
  std::map<std::string, std::vector<BrokerSession*>, std::less<>> subscribers_;
};

}  // namespace larder::testing
