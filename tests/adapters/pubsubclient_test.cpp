// PubSubClient's own traps.
#include "subjects/pubsubclient.hpp"

#include <larder/testing/adapter_conformance.hpp>

#include "support/catch.hpp"

namespace larder::test {
namespace {

using PubSubBench = testing::AdapterBenchFor<PubSubSubject>;

TEST_CASE("a short write closes PubSubClient's connection, in the header or in the payload") {
  PubSubBench bench;
  bench.subject().client.quirks().is_fork = GENERATE(false, true);
  REQUIRE(bench.connect());
  bench.subject().socket.cut_next_write_at(GENERATE(10U, 150U));
  CHECK_FALSE(bench.publish(std::string(200, 'x')));
  CHECK(bench.poll() == LinkState::down);
  REQUIRE(bench.connect());
  REQUIRE((bench.publish("next") && bench.until_heard(1)));
  CHECK(bench.broker().heard().messages[0].payload == "next");
}

TEST_CASE("a batch arrives whole through a network client that cuts long writes without a word") {
  PubSubBench bench;
  bench.subject().client.quirks().is_fork = GENERATE(false, true);
  bench.subject().socket.truncate_writes_at(512);
  REQUIRE(bench.connect());
  std::string batch;
  while (batch.size() < 4000) batch += std::to_string(batch.size());
  REQUIRE((bench.publish(batch) && bench.until_heard(1)));
  CHECK(bench.broker().heard().messages[0].payload == batch);
}

TEST_CASE("a message past PubSubClient's 16-bit length is refused, and the connection goes on") {
  PubSubBench bench;
  REQUIRE(bench.connect());
  CHECK_FALSE(bench.publish(std::string(65500, 'x')));
  REQUIRE((bench.publish(std::string(65000, 'x')) && bench.until_heard(1)));
  CHECK(bench.broker().heard().messages[0].payload.size() == 65000);
}

TEST_CASE("PubSubClient's buffer grows only when a receipt would not fit it") {
  const size_t names = GENERATE(68U, 69U, 70U, 192U);  // the prefix and the device id together
  const std::string down = std::string(names - 64, 'p') + "/" + std::string(64, 'd') + "/down/";
  PubSubBench bench;
  REQUIRE(bench.connect());
  REQUIRE(bench.subject().adapter().subscribe((down + "+").c_str()));
  CHECK((bench.subject().client.getBufferSize() == 256) == (names <= 69));
  bench.broker().send({down + "receipt", testing::adapter_rules::longest_receipt()});
  REQUIRE(bench.until([&] { return !bench.subject().own_messages.empty(); }));
  CHECK(bench.subject().own_messages[0] == testing::adapter_rules::longest_receipt());
}

TEST_CASE("names that PubSubClient's buffer cannot be made to hold are refused, with the reason") {
  PubSubBench bench;
  PubSubClientAdapter& adapter = bench.subject().adapter();
  bench.subject().client.quirks().is_out_of_memory = true;
  REQUIRE(bench.connect());
  CHECK(adapter.error() == nullptr);
  CHECK_FALSE(adapter.publish({std::string(250, 't').c_str(), "{}", 2, 0, 0, false}));
  CHECK_FALSE(adapter.subscribe(std::string(110, 't').c_str()));
  CHECK(bench.publish("one that fits"));
  REQUIRE(adapter.error() != nullptr);
  CHECK(std::string(adapter.error()).find("too long for PubSubClient's buffer") != std::string::npos);
}

TEST_CASE("PubSubClient connects with the adapter's credentials, however long") {
  const std::string token(GENERATE(8U, 900U), 's');
  testing::ScriptedBroker broker;
  PubSubSubject subject(broker.port(), "orchard", token.c_str());
  subject.adapter().connect({"sensor-1", "larder/sensor-1/up/link", "{}", 0, 30});
  REQUIRE(subject.client.connected());
  CHECK(broker.heard().user == "orchard");
  CHECK(broker.heard().password == token);
}

}  // namespace
}  // namespace larder::test
