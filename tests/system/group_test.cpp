// Several receivers, and one PostgreSQL, through kills, crashes and locks.
#include <list>

#include "rig/probe.hpp"
#include "store/snapshot.hpp"
#include "support/crowd.hpp"
#include "support/postgres.hpp"
#include "support/test_rig.hpp"
#include "support/usage.hpp"

namespace larder::test {
namespace {

class Group {
 public:
  Group() {
    rig_.broker().start();
    for (int i = 0; i < 3; ++i) start_member();  // together, on an empty database
    for (rig::Child& member : members) member.await_log("subscribed to $share/fleet/larder/+/up/#");
  }

  rig::Child& start_member() {
    return members.emplace_back(rig_.path(), fmt::format("member-{}", members.size()),
                                Postgres::Command{LARDER_PROGRAM, "receive", "--broker", rig_.broker().url(), "--db",
                                                  database.url("postgres", "admin:hush-hush"), "--group", "fleet"});
  }

  int port() { return rig_.broker().port(); }
  [[nodiscard]] std::string ask(const std::string& sql) const { return Postgres::ask(database.url(), sql); }

  // The database holds all that any `through` has vouched for.
  void require_vouched(const Crowd& crowd, int64_t devices) const {
    for (int64_t device = 0; device < devices; ++device) {
      REQUIRE(std::stoll(ask(fmt::format("SELECT count(*) FROM readings WHERE device = '{}' AND seq <= {}",
                                         crowd_device(device), crowd.through(device)))) == crowd.through(device));
    }
    REQUIRE(crowd.wrong_throughs() == 0);
  }

 private:
  TestRig rig_;

 public:
  Postgres database{"shared_buffers = 16MB\nsynchronous_commit = off"};
  std::list<rig::Child> members;
};

std::string client_id_of(const rig::Child& receiver) {
  const std::string log = receiver.log();
  return log.substr(log.find(" as larder-") + 4, 23);
}

server::UnixMs heard_at_of(TestRig& rig, const std::string& device) {
  return rig.database().number("SELECT coalesce(max(heard_at), -1) FROM devices WHERE device = '" + device + "'");
}

}  // namespace

TEST_CASE("with one of three receivers killed and PostgreSQL crashed in mid-run, each reading is stored once") {
  const CrowdShape shape{20, 50, 5, 500, std::chrono::milliseconds(1500)};
  Group group;
  Crowd crowd(group.port(), shape);

  crowd.run_until(200);
  group.members.front().kill();
  crowd.run_until(400);
  group.database.crash();
  group.database.start();
  group.require_vouched(crowd, shape.devices);
  crowd.run_until(700);
  group.start_member().await_log("subscribed to");
  crowd.run();

  group.require_vouched(crowd, shape.devices);
  CHECK(group.ask("SELECT count(*), count(DISTINCT (device, seq)) FROM readings "
                  "WHERE (payload::json ->> 'n')::int = seq AND ts = 1700000000000 + seq * 300000") == "5000|5000");
  CHECK(group.ask("SELECT (SELECT count(*) FROM losses), (SELECT count(*) FROM conflicts)") == "0|0");

  std::set<std::string> ids;
  for (const rig::Child& member : group.members) {
    ids.insert(client_id_of(member));
    CHECK_THAT(member.log(), !Catch::Contains("hush") && !Catch::Contains("deadlock"));
  }
  CHECK(ids.size() == 3);
  CHECK(client_id_of(group.members.back()) == client_id_of(group.members.front()));
}

TEST_CASE("a group shares the batches, and a dead member is dealt none") {
  Group group;
  group.members.front().kill();
  // The broker answers this only after it has seen that connection close.
  rig::Probe(group.port()).await_ready();
  Crowd crowd(group.port(), {10, 6, 5, 500, rig::patience / 2});
  crowd.run();
  CHECK(crowd.resent() == 0);
  CHECK(group.ask("SELECT sum(duplicates) FROM streams") == "0");
}

TEST_CASE("a receiver waits for PostgreSQL to start, and stops on SIGTERM while a lock holds it up") {
  Postgres database;
  database.crash();
  TestRig rig;
  rig.broker().start();
  rig::Child receiver(rig.path(), "receiver",
                      {LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", database.url()});
  receiver.await_log("waiting for the database");
  database.start();
  receiver.await_log("subscribed to");

  const std::unique_ptr<PGconn, void (*)(PGconn*)> other(PQconnectdb(database.url().c_str()), PQfinish);
  PQclear(PQexec(other.get(), "BEGIN; LOCK devices"));
  rig::Probe device(rig.broker().port());
  device.await_ready();
  REQUIRE(device.publish("larder/gate/up/status", "{}"));
  REQUIRE(rig::eventually(
      [&] { return Postgres::ask(database.url(), "SELECT count(*) FROM pg_locks WHERE NOT granted") == "1"; }));
  CHECK(receiver.terminate() == 0);
}

TEST_CASE("a flood that the database cannot take does not pile up in the receiver") {
  TestRig rig("max_queued_messages 0");
  rig::Child receiver(rig.path(), "receiver",
                      {rig::find_program("env"), "ASAN_OPTIONS=quarantine_size_mb=1", LARDER_PROGRAM, "receive",
                       "--broker", rig.broker().url(), "--db", "larder.db"});
  rig.broker().start();
  receiver.await_log("subscribed to");
  rig::Probe device(rig.broker().port(), {"larder/gate/down/#"});
  device.await_ready();
  const double before_mib = peak_memory_mib(receiver.pid());

  rig::Database other_program = rig.database();
  other_program.run("BEGIN EXCLUSIVE");
  const std::string batch = R"({"v":1,"stream":"aa","first":1,"last":9000000000000000000,"token":"t",)"
                            R"("lost":[{"first":2,"last":9000000000000000000,"why":"evicted"}],)"
                            R"("records":[{"seq":1,"values":{"text":")" +
                            std::string(100'000, 'x') + R"("}}]})";
  constexpr int flood_mib = 100;
  for (int i = 0; i < flood_mib * 10; ++i) REQUIRE(device.publish("larder/gate/up/data/main", batch));
  REQUIRE(device.publish("larder/gate/up/time", R"({"token":"the end"})"));
  REQUIRE(rig::eventually([&] {
    device.poll();
    return receiver.log().find("locked") != std::string::npos;
  }));
  other_program.run("ROLLBACK");

  REQUIRE(rig::eventually([&] { return !device.payloads("larder/gate/down/time").empty(); }));
  CHECK(peak_memory_mib(receiver.pid()) - before_mib < flood_mib / 2.0);
}

TEST_CASE("what the broker retained or queued while the receiver was away makes no device look alive") {
  TestRig rig;
  rig.start_backend();
  REQUIRE(rig.receiver().terminate() == 0);
  const int64_t stopped_at = unix_now_ms();

  cli::MqttConnection devices({{"127.0.0.1", rig.broker().port()}, "devices", false, {}});
  devices.connect();
  const auto say = [&devices](const cli::MqttMessage& message) {
    int id = 0;
    REQUIRE(rig::eventually([&] {
      devices.poll({});
      if (id == 0 && devices.state() == cli::MqttConnection::State::ready) id = devices.publish_for_ack(message);
      return id != 0 && !devices.awaits_ack(id);
    }));
  };
  say({"larder/retained/up/link", R"({"state":"online"})", true});
  say({"larder/queued/up/status", R"({"every_s":60})"});
  // A wait shorter than this is not told from none.
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));

  rig.start_receiver().await_log("subscribed to");
  REQUIRE(rig::eventually([&] {
    say({"larder/live/up/status", R"({"every_s":60})"});
    return heard_at_of(rig, "live") > stopped_at;
  }));
  for (const char* device : {"retained", "queued"}) {
    CHECK(heard_at_of(rig, device) >= 0);
    CHECK(heard_at_of(rig, device) <= stopped_at);
  }
  CHECK(cli::Snapshot(rig.layout().database).listening().until != 0);
}

}  // namespace larder::test
