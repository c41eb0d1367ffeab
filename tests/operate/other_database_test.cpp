// Receivers with databases of their own under one prefix, such as staging beside production.
#include "operate/peer.hpp"
#include "operate/ruled_rig.hpp"
#include "store/open_store.hpp"
#include "support/postgres.hpp"

namespace larder::test {
namespace {

constexpr const char* sensor_receipts = "larder/sensor-1/down/receipt";

// All that 0.1.0's documents told an operator to allow a receiver.
constexpr const char* first_release_rules = R"(user receiver
topic read larder/+/up/#
topic write larder/+/down/receipt
topic write larder/+/down/time
topic write larder/+/latest/+
topic write larder/+/stored/+
topic readwrite larder/@receiver/+
)";

class SiteReceiver : public rig::Child {
 public:
  SiteReceiver(TestRig& rig, const std::string& name, const std::string& url, const std::string& db,
               const Words& options = {})
      : Child(rig.path(), name,
              Words{LARDER_PROGRAM, "receive", "--broker", url, "--db", db, "--client-id", name, "--metrics", "off"} +
                  options) {}

  void await_other(const std::string& name) { await_log("another receiver, " + name + ", answers under this prefix"); }
};

std::string instance_of(const std::string& db) { return cli::open_store(db, cli::Access::write)->instance(); }

}  // namespace

TEST_CASE("production gets what it missed though staging answers first, and each says that the other is there") {
  TestRig rig;
  rig.broker().start();
  rig.start_receiver({"--client-id", "production"}).await_log("subscribed to");
  rig.deliver(10);
  const auto staging_db = rig.path() / "staging.db";
  rig.database().run("VACUUM INTO ?", {staging_db});
  SiteReceiver staging(rig, "staging", rig.broker().url(), staging_db);
  staging.await_log("subscribed to");
  REQUIRE(rig.receiver().terminate() == 0);
  rig.deliver(300);
  REQUIRE(rig.stored() == 10);

  rig::Link slow(rig.broker().port());
  SiteReceiver production(rig, "production", slow.url(), rig.layout().database);
  production.await_other("staging");
  staging.await_other("production");

  Peer observer(rig, {sensor_receipts});
  slow.stall_replies();
  rig.start_sender();
  CHECK_THAT(observer.await_count(sensor_receipts, 1)[0], Contains(R"("through":310)") && Contains(R"("others":1,)"));
  slow.come_up();
  rig.await_stored(310);
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(310);
  rig::Database staged(staging_db);
  CHECK(rig::audit(staged, rig.accepted(), "").exact());
}

TEST_CASE("under the first release's access rules, receipts tell of another database only while it answers") {
  RuledRig rig(first_release_rules);
  const std::string url = rig.broker().url();
  const Words member = {"--username", "receiver", "--group", "g"};
  SiteReceiver first(rig, "first", url, "larder.db", member);
  Peer device(rig, {sensor_receipts});
  const auto publish_batch = [&device] { device.publish("larder/sensor-1/up/data/main", one_reading_batch(1)); };
  // These rules deny probes, so a receiver counts as listening only from its first batch.
  const auto await_listening = [&](rig::Child& receiver) {
    device.await([&] {
      publish_batch();
      return receiver.log().find("subscribed to") != std::string::npos;
    });
  };
  await_listening(first);
  std::filesystem::create_symlink("larder.db", rig.path() / "link.db");
  SiteReceiver second(rig, "second", url, "link.db", member);
  SiteReceiver staging(rig, "staging", url, "staging.db", {"--username", "receiver"});
  await_listening(second);
  await_listening(staging);
  first.await_other("staging");
  second.await_other("staging");
  staging.await_log("another receiver");

  staging.kill();
  for (SiteReceiver* receiver : {&first, &second}) {
    receiver->await_log("the other database, that of staging, no longer answers");
    CHECK_THAT(receiver->log(), !Contains("another receiver, first") && !Contains("another receiver, second"));
  }
  Peer later(rig, {sensor_receipts});
  later.deliver("sensor-1", one_reading_batch(2));
  CHECK_THAT(later.on(sensor_receipts)[0], !Contains("others"));
}

TEST_CASE("a PostgreSQL database is the same by any URL, and differs from its copy and from another schema") {
  Postgres& server = Postgres::shared();
  const std::string url = server.new_schema();
  CHECK(instance_of(url) == instance_of(url + "&application_name=other"));
  CHECK(instance_of(url) != instance_of(server.new_schema()));

  Postgres::ask(server.url(), "CREATE DATABASE production");
  const std::string production = instance_of(server.url("production"));
  Postgres::ask(server.url(), "CREATE DATABASE staging TEMPLATE production");
  CHECK(instance_of(server.url("staging")) != production);
}

}  // namespace larder::test
