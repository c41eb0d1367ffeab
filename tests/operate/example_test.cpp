// examples/receiver, with the real sender.
#include <fstream>
#include <larder/server/checksums.hpp>

#include "operate/peer.hpp"

namespace larder::test {

TEST_CASE("the example receiver drains a device, and knows its readings again after a crash") {
  TestRig rig;
  rig.broker().start();
  const Words command = {FROST_RECEIVER, "127.0.0.1", std::to_string(rig.broker().port()), "batches"};
  const std::string frost = server::with_checksum("gate/up/data/main", one_reading_batch(1, "{\"temp_c\":\n-2.5}"));
  Peer peer(rig, {"larder/+/down/receipt"});
  {
    const rig::Child receiver(rig.path(), "frost", command);
    rig.deliver(100);
    peer.deliver("gate", frost);
    REQUIRE(receiver.output() == "frost at gate: -2.5 C at 1700000001000\n");
  }
  std::ofstream(rig.path() / "batches", std::ios::app) << "\n1700000000000 larder/gate/up/data/main {\"v\":1,\"str";

  const rig::Child receiver(rig.path(), "frost", command);
  peer.deliver("gate", one_reading_batch(2, R"({"temp_c":-1})"));
  REQUIRE_THAT(peer.on("larder/gate/down/receipt").back(), Contains(R"("through":2)"));
  peer.deliver("gate", frost);
  REQUIRE(receiver.output() == "frost at gate: -1 C at 1700000002000\n");
}

}  // namespace larder::test
