// coreMQTT's own traps.
#include "subjects/coremqtt.hpp"

#include <larder/testing/adapter_bench.hpp>

#include "support/catch.hpp"

namespace larder::test {
namespace {

TEST_CASE("a PUBACK that refuses, or is the application's, frees nothing under coreMQTT") {
  testing::AdapterBenchFor<CoreSubject> bench;
  bench.broker().follow({true, false, 0, {}});
  REQUIRE((bench.connect() && bench.publish("a", 1) && bench.publish("b", 2) && bench.until_heard(2)));
  const auto acknowledge = [&](uint16_t id, uint8_t code) {
    MQTTReasonCodeInfo_t reason{&code, 1};
    bench.subject().parts().callback({MQTT_PACKET_TYPE_PUBACK}, {id, nullptr, &reason});
  };
  acknowledge(999, 0);
  acknowledge(bench.broker().heard().messages[0].id, 0x87);  // not authorized
  acknowledge(bench.broker().heard().messages[1].id, 0);
  CHECK(bench.pubacks() == std::vector<uint32_t>{2});
}

TEST_CASE("coreMQTT hands over a receipt on a topic that a service has added its properties to") {
  testing::AdapterBenchFor<CoreSubject> bench;
  const std::string levels = "messages/devicebound/" + std::string(256, 'p');
  REQUIRE(bench.connect());
  bench.broker().send({bench.topic(levels), "{}"});
  CHECK(bench.until([&] { return !bench.received(levels).empty(); }, std::chrono::seconds(10)));
}

TEST_CASE("coreMQTT 5's adapter has the broker's packet limit") {
  CoreSubject subject(0);
  subject.context().connectionProperties.serverMaxPacketSize = 1024;
  CHECK(subject.adapter().limits().max_message == 1024);
}

TEST_CASE("coreMQTT 5 is given the session's and each message's expiry") {
  testing::AdapterBenchFor<CoreSubject> bench;
  REQUIRE(bench.connect());
  CHECK(bench.subject().parts().last_expiry_s == 1800);
  for (const uint32_t expiry_s : {60U, 0U}) {
    REQUIRE(bench.subject().adapter().publish({"t", "{}", 2, expiry_s, 0, false}));
    CHECK(bench.subject().parts().last_expiry_s == expiry_s);
  }
}

}  // namespace
}  // namespace larder::test
