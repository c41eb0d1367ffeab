// The receiver's metrics, over HTTP.
#include <larder/server/checksums.hpp>

#include "operate/peer.hpp"
#include "operate/scrape.hpp"

namespace larder::test {

TEST_CASE("metrics count what became of each record, and no device adds a series") {
  TestRig rig;
  const rig::Port reserved;
  const int port = reserved.number();
  REQUIRE(announced_metrics_port(rig.start_receiver({"--metrics", std::to_string(port), "--client-id", "a\"b"})) ==
          port);
  await_metric(port, "larder_broker_connected 0");
  await_metric(port, R"(larder_fleet_devices{presence="online"} 0)");
  const std::string before = scrape(port);
  rig.broker().start();
  await_metric(port, "larder_broker_connected 1");
  // Until then, the receiver cannot tell a live message from a queued one.
  REQUIRE(rig::eventually([&] { return rig.database().number("SELECT until_at FROM listening") != 0; }));

  Peer peer(rig, {"larder/+/down/receipt"});
  peer.publish("larder/gate/up/data/main", "not JSON");
  peer.deliver("gate", one_reading_batch(5));
  peer.deliver("gate", one_reading_batch(5));
  peer.deliver("gate", one_reading_batch(5, R"({"a":1})"));
  peer.deliver("gate", one_reading_batch(1, "[]"));
  peer.deliver("probe", one_reading_batch(1));
  // Both devices need attention, as their newest readings are years old.
  for (const char* line :
       {R"(larder_receiver_info{client_id="a\"b"} 1)", "larder_messages_total 6", "larder_malformed_messages_total 1",
        "larder_batches_total 5", R"(larder_readings_total{result="stored"} 2)",
        R"(larder_readings_total{result="duplicate"} 1)", R"(larder_readings_total{result="conflict"} 1)",
        R"(larder_readings_total{result="rejected"} 1)", R"(larder_reading_delay_seconds_bucket{le="604800"} 0)",
        R"(larder_reading_delay_seconds_bucket{le="+Inf"} 2)", R"(larder_fleet_readings{state="pending"} 3)",
        R"(larder_fleet_readings{state="lost"} 1)", R"(larder_fleet_devices{presence="online"} 2)",
        "larder_fleet_devices_needing_attention 2"}) {
    await_metric(port, line);
  }
  const std::string after = scrape(port);
  REQUIRE(std::count(after.begin(), after.end(), '\n') == std::count(before.begin(), before.end(), '\n'));

  rig::Database locker = rig.database();
  locker.run("PRAGMA busy_timeout = 60000");
  locker.run("BEGIN IMMEDIATE");
  peer.publish("larder/gate/up/data/main", one_reading_batch(6));
  await_metric(port, "larder_database_writable 0");
  locker.run("ROLLBACK");
  peer.deliver("gate", one_reading_batch(6));
  await_metric(port, "larder_database_writable 1");

  // A client that says nothing does not hold up a stop.
  const auto idler = rig::connect_to_loopback(port);
  REQUIRE(rig.receiver().terminate() == 0);
}

TEST_CASE("receivers on one host find a loopback port each, and never share one that is named") {
  TestRig rig;
  const Words receive = {LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", "larder.db", "--client-id"};
  rig::Child first(rig.path(), "first", receive + Words{"first"});
  const int first_port = announced_metrics_port(first);
  rig::Child second(rig.path(), "second", receive + Words{"second"});
  await_metric(announced_metrics_port(second), R"(larder_receiver_info{client_id="second"} 1)");
  await_metric(first_port, R"(larder_receiver_info{client_id="first"} 1)");
  REQUIRE_THAT(rig::read_file("/proc/net/tcp"), Contains(fmt::format("0100007F:{:04X} 00000000:0000 0A", first_port)));

  const Finished third = rig.run(receive + Words{"third", "--metrics", std::to_string(first_port)});
  REQUIRE(third.status == 69);
  REQUIRE_THAT(third.log, Contains("in use"));
  REQUIRE(rig.run(receive + Words{"third", "--metrics", "127.0.0.1"}).status == 64);
}

TEST_CASE("damaged messages are all counted, and logged only now and then") {
  TestRig rig;
  rig.broker().start();
  const rig::Port reserved;
  const int port = reserved.number();
  rig::Child& receiver = rig.start_receiver({"--metrics", std::to_string(port)});
  receiver.await_log("subscribed to");
  Peer peer(rig, {"larder/+/down/receipt"});
  for (int n = 1; n <= 3; ++n) {
    peer.publish("larder/gate/up/data/main", server::with_checksum("gatf/up/data/main", one_reading_batch(9)));
    peer.deliver("gate", one_reading_batch(n));
  }
  await_metric(port, "larder_damaged_messages_total 3");
  const std::string log = receiver.log();
  REQUIRE_THAT(log, Contains("\"gate\" failed its checksum"));
  CHECK(log.find("checksum") == log.rfind("checksum"));
}

}  // namespace larder::test
