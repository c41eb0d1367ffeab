// An adapter with its client, facing a ScriptedBroker, and driven as a node would drive it.
//
// A `Subject` holds the client and the adapter, wired as firmware would wire them:
//
//   explicit Subject(uint16_t port);  the broker is at 127.0.0.1:port
//   Adapter& adapter();
//   void listen(Inbox& node);         for a client whose callback has to call the node
//   void pump();                      whatever else the firmware's loop does for the client
//   void connect();                   only if the adapter cannot
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <type_traits>

#include "../detail/crc32.hpp"
#include "../forward/topics.hpp"
#include "../mqtt/port.hpp"
#include "scripted_broker.hpp"

namespace larder::testing {

class AdapterBench : private Inbox {
 public:
  using Publication = ScriptedBroker::Publication;

  static constexpr const char* will_payload = R"({"state":"offline","crc":"0a1b2c3d"})";
  static constexpr uint16_t keep_alive_s = 45;

  AdapterBench(const AdapterBench&) = delete;
  AdapterBench& operator=(const AdapterBench&) = delete;
  virtual ~AdapterBench() = default;

  ScriptedBroker& broker() { return broker_; }
  [[nodiscard]] const std::string& device() const { return device_; }
  [[nodiscard]] std::string topic(const std::string& levels) const { return "larder/" + device_ + "/" + levels; }

  // What the adapter has handed over.
  [[nodiscard]] const std::vector<uint32_t>& pubacks() const { return pubacks_; }
  [[nodiscard]] std::vector<std::string> received(const std::string& levels) const {
    std::vector<std::string> payloads;
    for (const Publication& message : received_) {
      if (message.topic == topic(levels)) payloads.push_back(message.payload);
    }
    return payloads;
  }

  // An adapter may hand over an echo whole, or as its checksum.
  [[nodiscard]] size_t echoes_of(const std::string& payload) const {
    const std::string text = topic("up/data/main") + payload;
    const std::vector<std::string> whole = received("up/data/main");
    return static_cast<size_t>(
        std::count(whole.begin(), whole.end(), payload) +
        std::count(echoes_.begin(), echoes_.end(), larder::detail::crc32(0, text.data(), text.size())));
  }

  // `size`, or the largest payload that a node would publish within the adapter's limit if that is less.
  size_t within_limit(size_t size) {
    const size_t limit = limits().max_message;
    const size_t overhead = topic("up/data/main").size() + larder::detail::max_publish_overhead;
    return limit == 0 ? size : std::min(size, limit - std::min(limit, overhead));
  }

  // The adapter's calls. What they are given is spoilt as soon as they return.
  void start_connecting(bool with_will = true, bool retain_will = true) {
    std::string texts[] = {device_, topic("up/link"), will_payload};
    call_connect(
        {texts[0].c_str(), with_will ? texts[1].c_str() : nullptr, texts[2].c_str(), 1800, keep_alive_s, retain_will});
    for (std::string& text : texts) spoil(text);
  }
  bool subscribe() {
    std::string filter = topic("down/+");
    const bool taken = call_subscribe(filter.c_str());
    spoil(filter);
    return taken;
  }
  bool publish(const std::string& payload, uint32_t tag = 0, bool retain = false) {
    std::string texts[] = {topic("up/data/main"), payload + "past the end"};
    const bool taken = call_publish({texts[0].c_str(), texts[1].data(), payload.size(), 0, tag, retain});
    for (std::string& text : texts) spoil(text);
    return taken;
  }
  virtual void disconnect() = 0;
  virtual LinkState poll() = 0;
  virtual AdapterLimits limits() = 0;

  // Polls until the condition holds. False if it has not within `limit`.
  bool until(const std::function<bool()>& condition, std::chrono::milliseconds limit = std::chrono::seconds(30)) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    for (state_ = poll(); !condition(); state_ = poll()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
  }
  bool until(LinkState state) {
    return until([&] { return state_ == state; });
  }
  bool until_heard(size_t messages) {
    return until([&] { return broker_.heard().messages.size() >= messages; });
  }
  [[nodiscard]] LinkState state() const { return state_; }

  bool connect(bool with_will = true) {
    start_connecting(with_will);
    return until(LinkState::up);
  }

 protected:
  AdapterBench() = default;
  Inbox& inbox() { return *this; }

  static Needs echo_needs() {
    const auto kind_of = [](const void* /*context*/, const char* /*topic*/, size_t /*size*/) {
      return MessageKind::echo;
    };
    return Needs{kind_of, nullptr, 0, true};
  }

 private:
  virtual void call_connect(const Session& session) = 0;
  virtual bool call_subscribe(const char* filter) = 0;
  virtual bool call_publish(const Message& message) = 0;

  static void spoil(std::string& text) { std::fill(text.begin(), text.end(), '?'); }

  bool on_message(const char* its_topic, const void* payload, size_t size) override {
    received_.push_back({its_topic, size != 0 ? std::string(static_cast<const char*>(payload), size) : ""});
    return received_.back().topic.rfind(topic("down/"), 0) == 0;
  }
  void on_puback(uint32_t tag) override { pubacks_.push_back(tag); }
  void on_echo(uint32_t checksum) override { echoes_.push_back(checksum); }

  ScriptedBroker broker_;
  std::string device_ = std::string(64, 'd');  // the longest that is allowed
  std::vector<Publication> received_;
  std::vector<uint32_t> pubacks_;
  std::vector<uint32_t> echoes_;
  LinkState state_ = LinkState::down;
};

template <class Subject>
class AdapterBenchFor final : public AdapterBench {
 public:
  using Traits = AdapterTraits<std::remove_reference_t<decltype(std::declval<Subject>().adapter())>>;

  // `has_echoes` is as for a node under free_on_echo().
  explicit AdapterBenchFor(bool has_echoes = false) : subject_(broker().port()) {
    subject_.listen(inbox());
    const AdapterPort port = adapter_port(subject_.adapter());
    const Needs needs = has_echoes ? echo_needs() : larder::detail::protocol_needs();
    if (port.ops->set_needs != nullptr) port.ops->set_needs(port.adapter, needs);
  }

  Subject& subject() { return subject_; }

  void disconnect() override {
    if constexpr (Traits::can_connect) subject_.adapter().disconnect();
  }
  LinkState poll() override {
    subject_.pump();
    return subject_.adapter().poll(inbox());
  }
  AdapterLimits limits() override {
    const AdapterPort port = adapter_port(subject_.adapter());
    return port.ops->limits != nullptr ? port.ops->limits(port.adapter) : AdapterLimits();
  }

 private:
  void call_connect([[maybe_unused]] const Session& session) override {
    if constexpr (Traits::can_connect) {
      subject_.adapter().connect(session);
    } else {
      subject_.connect();
    }
  }
  bool call_subscribe(const char* filter) override { return subject_.adapter().subscribe(filter); }
  bool call_publish(const Message& message) override { return subject_.adapter().publish(message); }

  Subject subject_;
};

}  // namespace larder::testing
