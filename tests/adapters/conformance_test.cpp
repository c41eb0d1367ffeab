// Every adapter passes the public conformance suite, and the suite catches adapters that are wrong.
#include <larder/testing/adapter_conformance.hpp>

#include "subjects/bertmelis_mqtt.hpp"
#include "subjects/coremqtt.hpp"
#include "subjects/esp_mqtt.hpp"
#include "subjects/lwip_mqtt.hpp"
#include "subjects/modem.hpp"
#include "subjects/mosquitto.hpp"
#include "subjects/pubsubclient.hpp"
#include "support/catch.hpp"

namespace larder::test {
namespace {

using Faults = std::vector<std::string>;

struct PubSubClient3Subject : PubSubSubject {
  explicit PubSubClient3Subject(uint16_t port) : PubSubSubject(port) { client.quirks().is_fork = true; }
};

// The adapter that comes to mind first, with no connect() of its own.
class NaiveSubject : public PubSubSubject {
 public:
  using PubSubSubject::PubSubSubject;

  NaiveSubject& adapter() { return *this; }
  void connect() { client.connect("naive"); }

  LinkState poll(Inbox& /*inbox*/) { return client.loop() ? LinkState::up : LinkState::down; }
  bool subscribe(const char* filter) { return client.subscribe(filter); }
  bool publish(const Message& message) {
    return client.publish(message.topic, std::string(message.payload, message.size).c_str(), message.retain);
  }
};

// Its connect() is the subject's, which takes no session.
static_assert(!AdapterTraits<NaiveSubject>::can_connect);

TEMPLATE_TEST_CASE("the adapter passes the conformance suite", "", PubSubSubject, PubSubClient3Subject, EspSubject,
                   BertmelisSubject, CoreSubject, LwipSubject, MosquittoSubject, ModemSubject<1024>) {
  CHECK(testing::check_adapter<TestType>() == Faults{});
}

TEMPLATE_TEST_CASE("the will suits a broker without retained messages or QoS 1", "", PubSubSubject, EspSubject,
                   BertmelisSubject, CoreSubject, LwipSubject, MosquittoSubject) {
  testing::AdapterBenchFor<TestType> bench;
  bench.start_connecting(true, false);
  REQUIRE(bench.until(LinkState::up));
  const auto will = bench.broker().heard().will;
  CHECK(will.topic == bench.topic("up/link"));
  CHECK(will.qos == 0);
  CHECK_FALSE(will.retain);
}

TEST_CASE("the conformance suite names what a naive adapter gets wrong") {
  CHECK(testing::check_adapter<NaiveSubject>() ==
        Faults{"a message arrives altered", "the filter is not taken at QoS 1"});
}

TEMPLATE_TEST_CASE("the conformance suite holds a modem to the limit that it declares", "", ModemSubject<0>,
                   ModemSubject<2048>) {
  CHECK(testing::check_adapter<TestType>() ==
        Faults{"publish() refuses a message within 16 KiB and limits() on an idle connection"});
}

TEST_CASE("the conformance suite names a limit that no batch would fit") {
  testing::AdapterBenchFor<ModemSubject<256>> bench;
  CHECK_THROWS_WITH(testing::adapter_rules::publishes_whole(bench),
                    "limits() leaves no room for a batch of 250 bytes with its topic");
}

TEST_CASE("the conformance suite names an adapter that has no room for an echo") {
  testing::AdapterBenchFor<PubSubSubject> bench(false);  // it is not told of echoes, so its buffer stays small
  CHECK_THROWS_WITH(testing::adapter_rules::hands_over_an_echo(bench),
                    "the echo of a message of 900 bytes is not handed over, whole and once");
}

}  // namespace
}  // namespace larder::test
