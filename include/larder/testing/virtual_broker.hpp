// An MQTT broker in virtual time that acknowledges and then drops, as real ones do: when nobody has subscribed, when a
// queue is full, when a message is over a limit, and when it restarts. It has sessions, wills and expiry, but no
// retained messages and no QoS 2.
#pragma once

#include <map>
#include <optional>

#include "broker_session.hpp"
#include "rate_limit.hpp"

namespace larder::testing {

// The defaults are mosquitto's, with persistence turned on.
struct BrokerOptions {
  size_t in_flight = 20;      // QoS 1 messages that a session may have unacknowledged
  size_t queue_limit = 1000;  // those that may wait behind them; later ones are dropped
  bool persistent = true;     // sessions and their queues survive a restart
  size_t max_packet = 0;      // bytes of a PUBLISH: its topic, its payload and 6 more; 0 for no limit
  double messages_per_s = 0;  // from each client; 0 for no limit
  bool hangs_up = false;      // disconnect a client that exceeds a limit; if false, acknowledge and drop its message
};

enum class BrokerLimit { size, rate };

class VirtualBroker {
 public:
  using Watcher = std::function<void(BrokerLimit limit, const std::string& topic, const std::string& payload)>;
  using Tap = std::function<void(const std::string& topic, const std::string& payload)>;

  explicit VirtualBroker(Timeline& timeline, const BrokerOptions& options = BrokerOptions())
      : timeline_(timeline), options_(options) {}
  VirtualBroker(const VirtualBroker&) = delete;
  VirtualBroker& operator=(const VirtualBroker&) = delete;

  // Ends every connection, and refuses new ones for `down_ms`.
  void restart(int64_t down_ms) {
    down_until_ms_ = std::max(down_until_ms_, timeline_.now_ms() + down_ms);
    for (auto& [id, session] : sessions_) {
      if (session.is_connected()) hang_up(session);
      if (!options_.persistent) session.forget();
    }
  }

  void heal() { down_until_ms_ = 0; }

  void set_max_packet(size_t bytes) { options_.max_packet = bytes; }

  // Lifts the limits on size and rate for this client, as is usual for a backend. A VirtualReceiver exempts itself.
  void exempt(const std::string& client_id) { exempt_.insert(client_id); }

  // `watcher` is called for each message that exceeds a limit.
  void watch_limits(Watcher watcher) { watcher_ = std::move(watcher); }

  // `tap` is called for each message that the broker passes on, like a subscriber that never misses one.
  void tap(Tap tap) { tap_ = std::move(tap); }

  [[nodiscard]] uint64_t overflows() const { return overflows_; }  // messages that a full queue has dropped

  // Accepts a connection. Only VirtualClient and VirtualSocket call this, and they must keep the wire alive until
  // CONNECT has arrived.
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
        return take(session, packet);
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

  void take(BrokerSession& session, const Packet& message) {
    const std::optional<BrokerLimit> limit = limit_exceeded(session.greeting().client_id, message);
    if (limit && watcher_) watcher_(*limit, message.topic, message.payload);
    if (limit) session.wire().up->count_wasted(message);
    if (limit && options_.hangs_up) return lose(session);
    if (message.id != 0) session.wire().down->send(Packet(Packet::puback, "", "", message.id));
    if (!limit) route(message);
  }

  std::optional<BrokerLimit> limit_exceeded(const std::string& client_id, const Packet& message) {
    if (exempt_.count(client_id) != 0) return std::nullopt;
    if (options_.max_packet != 0 && message.size() > options_.max_packet) return BrokerLimit::size;
    if (options_.messages_per_s <= 0) return std::nullopt;
    detail::RateLimit& rate = rates_.try_emplace(client_id, options_.messages_per_s).first->second;
    return rate.admits(timeline_.now_ms()) ? std::nullopt : std::optional(BrokerLimit::rate);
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
    if (tap_) tap_(message.topic, message.payload);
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
  Watcher watcher_;
  Tap tap_;
  std::set<std::string> exempt_;
  std::map<std::string, detail::RateLimit> rates_;
  std::map<std::string, BrokerSession> sessions_;
  std::map<const detail::Pipe*, BrokerSession*> connected_;
  std::map<std::string, std::vector<BrokerSession*>, std::less<>> subscribers_;
};

}  // namespace larder::testing
