// The least that a backend must do: a broker rule or a flow that echoes four keys, and answers nothing else.
#include <nlohmann/json.hpp>

#include "rig/probe.hpp"
#include "support/test_rig.hpp"

namespace larder::test {

TEST_CASE("a receiver that sends only the four-key receipt drains a device") {
  TestRig rig;
  rig.broker().start();
  rig::Probe backend(rig.broker().port(), {"larder/+/up/data/+"});
  backend.await_ready();
  rig.start_sender();
  rig.take(300);
  rig.sender().close_input();

  std::map<uint64_t, nlohmann::json> received;
  size_t answered = 0;
  REQUIRE(rig::eventually([&] {
    const auto& batches = backend.payloads("larder/sensor-1/up/data/main");
    for (; answered < batches.size(); ++answered) {
      const auto batch = nlohmann::json::parse(batches[answered]);
      for (const auto& record : batch.at("records")) {
        received[record.at("seq")] = {{"ts", record.at("ts")}, {"values", record.at("values")}};
      }
      nlohmann::json receipt;
      for (const char* key : {"stream", "first", "last", "token"}) receipt[key] = batch.at(key);
      backend.publish("larder/sensor-1/down/receipt", receipt.dump());
    }
    return !rig.sender().running();
  }));

  REQUIRE(rig.sender().wait() == 0);
  REQUIRE(received.size() == 300);
  for (const auto& [seq, line] : rig.accepted()) REQUIRE(received[seq] == nlohmann::json::parse(line));
  rig.start_sender().await_log("pending 0");
}

}  // namespace larder::test
