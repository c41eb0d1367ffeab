// Plain readings that are freed on their echo, through real mosquitto to the consumer in examples/.
#include <nlohmann/json.hpp>

#include "device.hpp"
#include "rig/probe.hpp"
#include "subjects/bertmelis_mqtt.hpp"
#include "subjects/coremqtt.hpp"
#include "subjects/esp_mqtt.hpp"
#include "subjects/pubsubclient.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

class Farm : public TestRig {
 public:
  Farm() {
    broker().start();
    consumer_.emplace(path(), "consumer",
                      Options{PLAIN_CONSUMER, "127.0.0.1", std::to_string(broker().port()), "farm/#"});
    consumer_->await_log("subscribed");
  }

  // All that the consumer has printed of what the broker has had so far.
  std::string printed(rig::Probe& probe) {
    const std::string end = "farm/end .\n";
    REQUIRE(probe.publish("farm/end", "."));
    REQUIRE(rig::eventually([&] { return consumer_->output().find(end) != std::string::npos; }));
    const std::string output = consumer_->output();
    return output.substr(0, output.find(end));
  }

 private:
  std::optional<rig::Child> consumer_;
};

TEMPLATE_TEST_CASE("plain readings pass a lost message and a lost echo, and the consumer prints each once", "",
                   PubSubSubject, EspSubject, BertmelisSubject, CoreSubject) {
  Farm farm;
  rig::Probe probe(farm.broker().port(), {"farm/17"});
  probe.await_ready();
  Hardware hardware;
  Device<TestType> device(hardware, farm.link().port());
  Config config = hasty_config(true);
  config.encoder = plain_encoder("farm/17", {nullptr, "seq", "stream"});
  device.node.free_on_echo();
  REQUIRE((device.node.begin(config) && device.node.set_time(unix_now_ms()) && device.take(20) && device.drain()));

  farm.link().stall();
  REQUIRE((device.take() &&
           device.until([&] { return farm.link().held_requests().find("\"n\":21") != std::string::npos; })));
  farm.link().reset();
  REQUIRE(device.drain());
  farm.link().stall_replies();
  REQUIRE((device.take() &&
           device.until([&] { return farm.link().held_replies().find("\"n\":22") != std::string::npos; })));
  farm.link().reset();
  REQUIRE((device.take(8) && device.drain()));

  REQUIRE(rig::eventually([&] { return probe.payloads("farm/17").size() > 30; }));  // so there were repeats
  const auto stream = nlohmann::json::parse(probe.payloads("farm/17")[0]).at("stream").get<std::string>();
  std::string expected;
  for (int n = 1; n <= 30; ++n)
    expected += fmt::format("farm/17 {{\"stream\":\"{}\",\"seq\":{},\"n\":{}}}\n", stream, n, n);
  CHECK(farm.printed(probe) == expected);
}

TEST_CASE("the consumer drops only what is surely a repeat") {
  struct Case {
    const char* topic;
    const char* payload;
    bool is_kept;
  };
  const Case cases[] = {
      {"farm/a", R"({"ts":10,"seq":1})", true},
      {"farm/a", R"({"ts":20,"seq":2,"seq":1,"ts":5})", true},  // the reading's own keys
      {"farm/a", R"({"ts":10,"seq":1})", false},
      {"farm/b", R"({"ts":10,"seq":1})", true},
      {"farm/a", R"({"seq":1})", true},
      {"farm/a", R"({"ts":30,"seq":1})", true},  // its flash was erased
      {"farm/a", R"({"ts":30,"seq":2})", true},
      {"farm/a", R"({"ts":30,"seq":1})", false},
      {"farm/c", R"({"stream":"01","seq":1})", true},
      {"farm/c", R"({"stream":"02","seq":1})", true},
      {"farm/c", R"({"stream":"01","ts":40,"seq":1})", false},
      {"farm/c", R"({"seq":"1"})", true},
      {"farm/c", "not JSON", true},
  };
  Farm farm;
  rig::Probe probe(farm.broker().port());
  probe.await_ready();
  std::string expected;
  for (const Case& each : cases) {
    REQUIRE(probe.publish(each.topic, each.payload));
    if (each.is_kept) expected += fmt::format("{} {}\n", each.topic, each.payload);
  }
  CHECK(farm.printed(probe) == expected);
}

}  // namespace
}  // namespace larder::test
