// The test as an MQTT client: a device, a dashboard or an operator.
#pragma once

#include "common/mqtt_connection.hpp"
#include "support/test_rig.hpp"

namespace larder::test {

using Catch::Matchers::Contains;
using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// One reading, dated by its seq.
inline std::string one_reading_batch(int seq, const std::string& values = "{}", const std::string& stream = "s1") {
  return fmt::format(R"({{"v":1,"stream":"{0}","first":{1},"last":{1},"token":"t",)"
                     R"("records":[{{"seq":{1},"ts":{2},"values":{3}}}]}})",
                     stream, seq, 1'700'000'000'000 + int64_t{seq} * 1000, values);
}

class Peer {
 public:
  Peer(cli::BrokerAccess broker, Words subscriptions, const std::string& client_id = next_id())
      : connection_({std::move(broker), client_id, false, std::move(subscriptions)}) {
    connection_.connect();
    await([this] { return connection_.state() == cli::MqttConnection::State::ready; });
  }
  Peer(TestRig& rig, Words subscriptions) : Peer({"127.0.0.1", rig.broker().port()}, std::move(subscriptions)) {}

  // Returns once the broker has dealt with it.
  void publish(const std::string& topic, const std::string& payload, bool retained = false) {
    const int id = connection_.publish_for_ack({topic, payload, retained});
    await([&] { return !connection_.awaits_ack(id); });
  }

  // Publishes a batch and waits for a receipt, to which it must have subscribed.
  void deliver(const std::string& device, const std::string& batch, const std::string& lane = "main") {
    const std::string receipts = "larder/" + device + "/down/receipt";
    const size_t before = on(receipts).size();
    publish("larder/" + device + "/up/data/" + lane, batch);
    await_count(receipts, before + 1);
  }

  // All that has arrived on that topic, oldest first.
  Words on(const std::string& topic) const {
    Words payloads;
    for (const cli::MqttMessage& message : heard_) {
      if (message.topic == topic) payloads.push_back(message.payload);
    }
    return payloads;
  }

  Words await_count(const std::string& topic, size_t count) {
    await([&] { return on(topic).size() >= count; });
    return on(topic);
  }

  // The connection must last until the condition holds.
  template <typename Condition>
  void await(const Condition& condition) {
    REQUIRE(rig::eventually([&] { return !poll() || condition(); }));
    INFO(connection_.error());
    REQUIRE(condition());
  }

  // False once the connection has ended.
  bool poll() {
    for (cli::MqttMessage& message : connection_.poll(std::chrono::milliseconds(1))) {
      heard_.push_back(std::move(message));
    }
    return connection_.state() != cli::MqttConnection::State::closed;
  }

  [[nodiscard]] const std::vector<cli::MqttMessage>& heard() const { return heard_; }
  cli::MqttConnection& connection() { return connection_; }

 private:
  static std::string next_id() {
    static int count = 0;
    return "peer-" + std::to_string(++count);
  }

  cli::MqttConnection connection_;
  std::vector<cli::MqttMessage> heard_;
};

// The topics under the prefix that the broker retains just now, with their payloads.
inline std::map<std::string, std::string> retained_on(TestRig& rig) {
  Peer peer(rig, {"larder/#", "end"});
  peer.publish("end", "of the retained messages");
  peer.await_count("end", 1);
  std::map<std::string, std::string> retained;
  for (const cli::MqttMessage& message : peer.heard()) {
    if (message.retained) retained[message.topic] = message.payload;
  }
  return retained;
}

}  // namespace larder::test
