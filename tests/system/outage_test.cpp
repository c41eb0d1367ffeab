// A link that fails, and a backend that is not there.
#include "rig/probe.hpp"
#include "support/test_rig.hpp"

namespace larder::test {

TEST_CASE("batches that a stalled link took and a reset dropped are sent again") {
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  rig.take(50);
  rig.await_stored(50);

  rig.link().stall();
  rig.take(100);
  REQUIRE(rig::eventually([&] { return rig.link().held_requests().find("\"records\"") != std::string::npos; }));
  REQUIRE(rig.stored() == 50);
  rig.link().reset();

  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(150);
}

TEST_CASE("a batch whose receipt was lost is stored once") {
  TestRig rig;
  rig.start_backend();
  rig::Probe wire(rig.broker().port(), {"larder/sensor-1/up/data/main"});
  wire.await_ready();
  rig.start_sender();
  rig.take(1);
  rig.await_stored(1);

  rig.link().stall_replies();
  rig.take(1);
  REQUIRE(rig::eventually([&] { return rig.link().held_replies().find("\"last\":2,") != std::string::npos; }));
  rig.link().reset();
  REQUIRE(rig.sender().finish() == 0);

  const auto copies_of_second = [&] {
    const auto& batches = wire.payloads("larder/sensor-1/up/data/main");
    return std::count_if(batches.begin(), batches.end(),
                         [](const std::string& batch) { return batch.find("\"n\":2,") != std::string::npos; });
  };
  REQUIRE(rig::eventually([&] { return copies_of_second() >= 2; }));
  rig.require_exactly_once(2);
}

TEST_CASE("readings wait in the journal for a receiver that was absent for the whole send") {
  TestRig rig;
  rig.broker().start();
  rig::Probe wire(rig.broker().port(), {"larder/sensor-1/up/data/main"});
  wire.await_ready();

  rig.start_sender();
  rig.take(200);
  // The broker takes the batch, and that frees nothing.
  REQUIRE(rig::eventually([&] { return !wire.payloads("larder/sensor-1/up/data/main").empty(); }));
  rig.start_sender({"--timeout", "1"});
  REQUIRE(rig.sender().finish() == 75);

  rig.start_receiver().await_log("subscribed to");
  rig.deliver(0);
  rig.require_exactly_once(200);
}

}  // namespace larder::test
