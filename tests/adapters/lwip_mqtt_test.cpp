// The traps of lwIP's MQTT client, and an application that shares it with a node.
#include "subjects/lwip_mqtt.hpp"

#include <larder/testing/adapter_conformance.hpp>

#include "support/catch.hpp"

namespace larder::test {
namespace {

using LwipBench = testing::AdapterBenchFor<LwipSubject>;
using LwipPayloads = std::vector<std::string>;

LwipPayloads heard_by(LwipBench& bench) {
  LwipPayloads payloads;
  for (const auto& message : bench.broker().heard().messages) payloads.push_back(message.payload);
  return payloads;
}

err_t publish_own(mqtt_client_t& client, const std::string& payload, u8_t qos) {
  return mqtt_publish(&client, "own", payload.data(), static_cast<u16_t>(payload.size()), qos, 0, nullptr, nullptr);
}

// As lwIP's example does, it connects again from the callback.
struct LwipApplication {
  mqtt_client_t& client;
  uint16_t port;
  int connections = 0;
  std::string received{};

  void connect() {
    const ip_addr_t address = {};
    mqtt_connect_client_info_t info = {};
    info.client_id = "own";
    const auto on_connection = [](mqtt_client_t* /*client*/, void* arg, mqtt_connection_status_t status) {
      auto& self = *static_cast<LwipApplication*>(arg);
      if (status != MQTT_CONNECT_ACCEPTED) return self.connect();
      ++self.connections;
      self.listen();
    };
    mqtt_client_connect(&client, &address, port, on_connection, this, &info);
  }

  void listen() {
    mqtt_set_inpub_callback(
        &client, [](void* arg, const char* topic, u32_t /*size*/) { *static_cast<std::string*>(arg) += topic; },
        [](void* arg, const u8_t* data, u16_t size, u8_t /*flags*/) {
          static_cast<std::string*>(arg)->append(reinterpret_cast<const char*>(data), size);
        },
        &received);
  }
};

TEST_CASE("an application keeps lwIP's callbacks, whoever connects") {
  LwipBench bench;
  LwipApplication application{bench.subject().client, bench.broker().port()};
  if (GENERATE(true, false)) {
    application.connect();
  } else {
    application.listen();
    bench.start_connecting();
  }
  REQUIRE(bench.until(LinkState::up));
  bench.broker().send({"own", std::string(300, 'a')});
  bench.broker().send({bench.topic("down/receipt"), "r"});
  REQUIRE(bench.until([&] { return !bench.received("down/receipt").empty(); }));
  CHECK(application.received == "own" + std::string(300, 'a') + bench.topic("down/receipt") + "r");
}

TEST_CASE("a connection that lwIP's application replaces between two polls is reported, and inherits nothing") {
  LwipBench bench;
  LwipApplication application{bench.subject().client, bench.broker().port()};
  application.connect();
  REQUIRE(bench.until(LinkState::up));
  doubles::lwip::set_stalled(application.client, true);
  REQUIRE((bench.publish(std::string(900, 'a')) && bench.publish(std::string(900, 'b'))));
  bench.broker().hang_up();
  for (int i = 0; i < 30000 && application.connections < 2; ++i) {
    bench.subject().pump();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  REQUIRE(application.connections == 2);
  CHECK_FALSE(bench.publish("early"));
  CHECK(bench.poll() == LinkState::connecting);
  REQUIRE(bench.until(LinkState::up));
  testing::adapter_rules::flush(bench);
  CHECK(heard_by(bench) == LwipPayloads{"end"});
}

TEST_CASE("a message never lands inside one that is half out of lwIP's ring") {
  LwipBench bench;
  mqtt_client_t& client = bench.subject().client;
  REQUIRE(bench.connect());
  const LwipPayloads sent = {std::string(880, 'a'), std::string(200, 'o'), "b"};
  doubles::lwip::set_stalled(client, true);
  REQUIRE((bench.publish(sent[0]) && publish_own(client, sent[1], 0) == ERR_OK));
  REQUIRE(detail::lwip_ring_used(client) != 0);
  doubles::lwip::set_stalled(client, false);
  altcp_output(client.conn);  // TCP has room again, and the client has yet to use it
  REQUIRE((bench.publish(sent[2]) && bench.until_heard(3)));
  CHECK(heard_by(bench) == sent);
}

TEST_CASE("lwIP is given each packet in pieces that it can parse, however TCP cuts it") {
  LwipBench bench;
  REQUIRE(bench.connect());
  doubles::lwip::set_pbuf_size(bench.subject().client, GENERATE(as<u16_t>(), 1, 128));
  LwipPayloads sent;
  // Around the ends of the first and the second piece, and where the header grows.
  for (const size_t size : {0U, 1U, 37U, 38U, 39U, 40U, 41U, 42U, 161U, 162U, 163U, 164U, 165U, 900U}) {
    sent.push_back(testing::adapter_rules::bytes(size));
    bench.broker().send({bench.topic("down/command"), sent.back(), 1});
    bench.broker().send({"own", std::string(1500, 'a')});
    REQUIRE(bench.until([&] { return bench.received("down/command") == sent || bench.state() != LinkState::up; }));
    REQUIRE(bench.state() == LinkState::up);
  }
}

TEST_CASE("a message for which lwIP has no memory does not hold up smaller ones") {
  LwipBench bench;
  REQUIRE(bench.connect());
  doubles::lwip::set_heap(bench.subject().client, 500);
  CHECK(bench.publish(std::string(800, 'a')));  // a refusal would not teach the node to send less
  REQUIRE((bench.publish("b") && bench.until_heard(1)));
  CHECK(heard_by(bench) == LwipPayloads{"b"});
}

TEST_CASE("a node leaves lwIP's requests to the application, and takes no time-out for a PUBACK") {
  LwipBench bench;
  mqtt_client_t& client = bench.subject().client;
  bench.broker().follow({true, false, 0, {}});
  REQUIRE((bench.connect() && publish_own(client, "own", 1) == ERR_OK));
  doubles::lwip::pass_seconds(client, 10);
  for (uint32_t tag = 1; tag <= bench.limits().max_unanswered; ++tag) REQUIRE(bench.publish("batch", tag));
  for (int i = 1; i < MQTT_REQ_MAX_IN_FLIGHT; ++i) REQUIRE(publish_own(client, "own", 1) == ERR_OK);
  doubles::lwip::pass_seconds(client, MQTT_REQ_TIMEOUT - 1);
  CHECK_FALSE(bench.publish("one too many", 98));
  doubles::lwip::pass_seconds(client, 1);
  bench.broker().follow({});
  REQUIRE((bench.publish("fresh", 99) && bench.until([&] { return !bench.pubacks().empty(); })));
  CHECK(bench.pubacks().back() == 99);
  CHECK(bench.pubacks().size() == 1);
}

TEST_CASE("the adapter names the option of lwIP's that is too small") {
  LwipBench bench;
  auto& adapter = bench.subject().adapter();
  const auto error = [&] { return std::string(adapter.error() != nullptr ? adapter.error() : ""); };
  const auto log_in = [&](const std::string& user) {
    mqtt_connect_client_info_t login = {};
    login.client_user = user.c_str();
    login.client_pass = "";
    adapter.set_broker(ip_addr_t(), bench.broker().port(), login);
    bench.start_connecting(false);
  };
  log_in(std::string(175, 'u'));  // with the device id, exactly the 256 bytes of the ring
  CHECK(bench.poll() == LinkState::down);
  CHECK_THAT(error(), Catch::Matchers::EndsWith("raise MQTT_OUTPUT_RINGBUF_SIZE"));
  log_in(std::string(174, 'u'));
  REQUIRE(bench.until(LinkState::up));
  CHECK_FALSE(bench.broker().heard().clean_session);

  const std::string prefix(108, 'p');
  CHECK(adapter.subscribe((prefix + "/down/+").c_str()));
  bench.broker().send({prefix + "/down/command", std::string(200, 'c'), 1});
  bench.broker().send({bench.topic("down/time"), "t"});
  REQUIRE(bench.until([&] { return !bench.received("down/time").empty(); }));
  CHECK(error().empty());
  CHECK_FALSE(adapter.subscribe((prefix + "p/down/+").c_str()));
  CHECK_THAT(error(), Catch::Matchers::EndsWith("raise MQTT_VAR_HEADER_BUFFER_LEN"));
}

TEST_CASE("the adapter states no larger message than lwIP's heap can hold") {
  mqtt_client_t client = {};
  CHECK(LwipMqttAdapter<>(client).limits().max_message == 1024);
  CHECK(LwipMqttAdapter<1024, 8192>(client).limits().max_message == 1066);
}

struct CountingGuard {
  CountingGuard() { ++entries; }
  static inline int entries = 0;
};

TEST_CASE("each call that reaches lwIP is made under the firmware's guard") {
  mqtt_client_t client = {};
  testing::ScriptedBroker broker;
  LwipMqttAdapter<1024, 1024, CountingGuard> adapter(client);
  adapter.set_broker(ip_addr_t(), broker.port());
  adapter.connect(Session("sensor-1", nullptr, nullptr, 0, 60));
  CHECK_FALSE(adapter.subscribe("down"));
  CHECK_FALSE(adapter.publish(Message{"up", "", 0, 0, 0, false}));
  adapter.disconnect();
  CHECK(CountingGuard::entries == 4);
}

TEST_CASE("the adapter for lwIP says that it has no broker") {
  mqtt_client_t client = {};
  LwipMqttAdapter<> adapter(client);
  adapter.connect(Session("sensor-1", nullptr, nullptr, 0, 60));
  REQUIRE(adapter.error() != nullptr);
  CHECK_THAT(adapter.error(), Catch::Matchers::EndsWith("call set_broker()"));
}

}  // namespace
}  // namespace larder::test
