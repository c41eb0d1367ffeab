// A node on each client, through a bad link and real mosquitto to `larder receive`.
#include "device.hpp"
#include "rig/files.hpp"
#include "rig/probe.hpp"
#include "subjects/bertmelis_mqtt.hpp"
#include "subjects/coremqtt.hpp"
#include "subjects/esp_mqtt.hpp"
#include "subjects/lwip_mqtt.hpp"
#include "subjects/modem.hpp"
#include "subjects/pubsubclient.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

template <class Subject>
void require_none_lost_in_stalls(bool run_connection) {
  TestRig rig;
  rig.start_backend();
  Hardware hardware;
  Device<Subject> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(run_connection)));
  CHECK(take_through_stalls(device, rig.link(), 1000) > 0);
  CHECK(tally(rig) == exactly(1000));
}

TEMPLATE_TEST_CASE("a link that stalls and resets loses no reading", "", PubSubSubject, EspSubject, BertmelisSubject,
                   CoreSubject) {
  require_none_lost_in_stalls<TestType>(true);
}

TEMPLATE_TEST_CASE("a link that stalls and resets loses no reading when the application connects", "", PubSubSketch,
                   EspApplication) {
  require_none_lost_in_stalls<TestType>(false);
}

TEST_CASE("a sketch keeps its own topics and callback, and full batches pass its 256-byte buffer") {
  TestRig rig;
  rig.start_backend();
  rig::Probe probe(rig.broker().port(), {"larder/sensor-1/up/data/main", "own/up"});
  probe.await_ready();
  Hardware hardware;
  Device<PubSubSketch> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(false)));
  REQUIRE(device.take(300));
  REQUIRE(device.drain());
  CHECK(tally(rig) == exactly(300));

  REQUIRE((probe.publish("own/down", "hello") && device.subject.client.publish("own/up", "hi")));
  REQUIRE(device.until([&] { return !probe.payloads("own/up").empty() && !device.subject.own_messages.empty(); }));
  CHECK(device.subject.own_messages == std::vector<std::string>{"hello"});
  size_t largest = 0;
  for (const std::string& batch : probe.payloads("larder/sensor-1/up/data/main"))
    largest = std::max(largest, batch.size());
  CHECK(largest > 1000);
  CHECK(device.subject.client.getBufferSize() == 256);
}

TEST_CASE("a backlog passes a modem, which is never offered more than it has declared") {
  TestRig rig;
  rig.start_backend();
  Hardware hardware;
  Device<ModemSubject<1024>> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(true)));
  REQUIRE((device.take(300) && device.drain()));
  CHECK(tally(rig) == exactly(300));
  CHECK(device.subject.largest_offered > 800);
  CHECK(device.subject.largest_offered <= 1024);
}

TEST_CASE("lwIP's default options carry readings through stalls, and one that is larger than TCP's buffer") {
  TestRig rig;
  rig.start_backend();
  Hardware hardware;
  Device<LwipSubject> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(true)));
  CHECK(take_through_stalls(device, rig.link(), 200) > 0);
  const std::string large = R"({"n":201,"text":")" + std::string(1500, 'x') + R"("})";
  REQUIRE((device.node.append_json(large.c_str()) && device.drain()));
  CHECK(tally(rig) == exactly(201));
}

TEST_CASE("readings stay pending, and the node says so, when the broker's access rules deny the topic") {
  const Scratch rules;
  rig::write_file(rules.path() / "acl",
                  "topic readwrite larder/+/up/time\ntopic readwrite larder/+/down/#\ntopic read larder/#\n"
                  "topic write larder/@receiver/+\ntopic write larder/@probe/#\n");
  TestRig rig("acl_file " + (rules.path() / "acl").string() + "\n");
  rig.start_backend();
  Hardware hardware;
  Device<PubSubSubject> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(true)));
  REQUIRE(device.take(3));
  REQUIRE(device.until([&] { return device.node.health() == Health::no_receipts; }));
  CHECK(device.node.time().quality == TimeQuality::synced);  // so the receiver is there
  CHECK(device.node.pending() == 3);
  CHECK(rig.stored() == 0);
}

TEMPLATE_TEST_CASE("a reading that was published just before sleep arrives after the next wake", "", PubSubSubject,
                   EspSubject) {
  TestRig rig;
  rig.start_backend();
  Hardware hardware;
  for (const bool is_first_wake : {true, false}) {
    Device<TestType> device(hardware, rig.link().port());
    REQUIRE(device.node.begin(hasty_config(true)));
    REQUIRE((device.take() && device.drain()));
    if (!is_first_wake) break;
    rig.link().stall();
    REQUIRE(device.take());
    REQUIRE(device.until([&] { return rig.link().held_requests().find("\"n\":2") != std::string::npos; }));
    rig.link().reset();
  }
  CHECK(tally(rig) == exactly(3));
}

TEST_CASE("a backlog puts nothing in esp-mqtt's outbox, offline or online") {
  TestRig rig;
  rig.start_backend();
  rig.link().go_down();
  Hardware hardware;
  Device<EspApplication> device(hardware, rig.link().port());
  REQUIRE(device.node.begin(hasty_config(false)));
  REQUIRE((device.take(864) && device.run_for(std::chrono::milliseconds(200))));
  CHECK(esp_mqtt_client_get_outbox_size(device.subject.client()) == 0);
  rig.link().come_up();
  int most = 0;
  REQUIRE(device.until([&] {
    most = std::max(most, esp_mqtt_client_get_outbox_size(device.subject.client()));
    return device.node.may_sleep();
  }));
  CHECK(most < 100);  // the SUBSCRIBE, until it is acknowledged
  CHECK(tally(rig) == exactly(864));
}

}  // namespace
}  // namespace larder::test
