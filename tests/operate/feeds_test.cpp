// `latest`, --republish and `larder forget`, through real mosquitto.
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "operate/peer.hpp"
#include "support/postgres.hpp"

namespace larder::test {
namespace {

constexpr const char* gate_latest = "larder/gate/latest/main";
constexpr const char* gate_stored = "larder/gate/stored/main";

std::vector<int> seqs_in(const Words& payloads) {
  std::vector<int> seqs;
  for (const std::string& payload : payloads) seqs.push_back(nlohmann::json::parse(payload).at("seq"));
  return seqs;
}

void await_retained_seq(TestRig& rig, const std::string& topic, int seq) {
  REQUIRE(rig::eventually([&] {
    const auto retained = retained_on(rig);
    return retained.count(topic) != 0 && seqs_in({retained.at(topic)}).front() == seq;
  }));
}

// A second way to the broker, which the test can stall.
Words receiver_behind_link(TestRig& rig, const Words& options) {
  return Words{LARDER_PROGRAM, "receive", "--broker", rig.link().url(), "--db", "larder.db"} + options;
}

// The receiver behind the link gets this batch, and then the link is stalled: all that it says in answer is held.
void publish_and_hold_answers(TestRig& rig, rig::Child& receiver, Peer& device, const std::string& batch) {
  rig.link().stall();
  device.publish("larder/gate/up/data/main", batch);
  REQUIRE(rig::eventually([&] { return rig.link().held_replies().find(batch) != std::string::npos; }));
  receiver.signal(SIGSTOP);
  rig::checked(::waitpid(receiver.pid(), nullptr, WUNTRACED), "waitpid");
  rig.link().come_up();
  REQUIRE(rig::eventually([&] { return rig.link().held_replies().empty(); }));
  rig.link().stall();
  receiver.signal(SIGCONT);
}

void await_held(TestRig& rig, const std::string& text) {
  REQUIRE(rig::eventually([&] { return rig.link().held_requests().find(text) != std::string::npos; }));
}

}  // namespace

TEST_CASE("latest holds each lane's newest reading, and a backlog does not displace it even after a restart") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/#"});
  peer.deliver("gate", one_reading_batch(100, R"({"temp_c":55.0})"));
  REQUIRE_THAT(peer.await_count(gate_latest, 1).front(),
               Contains(R"("stream":"s1","seq":100,"ts":1700000100000,)") && Contains(R"("values":{"temp_c":55.0})"));
  peer.deliver("gate", one_reading_batch(1));
  peer.deliver("gate", one_reading_batch(5, "{}", "s2"), "health");
  await_retained_seq(rig, "larder/gate/latest/health", 5);

  rig.start_receiver().await_log("subscribed to");
  peer.await_count(gate_latest, 2);
  peer.deliver("gate", one_reading_batch(2));
  peer.deliver("gate", one_reading_batch(101));
  REQUIRE(seqs_in(peer.await_count(gate_latest, 3)) == std::vector{100, 100, 101});
  await_retained_seq(rig, gate_latest, 101);
  REQUIRE(peer.on(gate_stored).empty());
}

TEST_CASE("a receiver whose latest was overtaken on its way to the broker puts the newer one back") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/#"});
  peer.deliver("gate", one_reading_batch(1));
  peer.await_count(gate_latest, 1);

  rig::Child slow(rig.path(), "slow", receiver_behind_link(rig, {"--client-id", "slow"}));
  peer.await_count(gate_latest, 2);
  // It looks at the gate again when that is acknowledged, which it has done once it publishes for another device.
  peer.deliver("pump", one_reading_batch(1));
  peer.await_count("larder/pump/latest/main", 2);
  publish_and_hold_answers(rig, slow, peer, one_reading_batch(2));
  await_held(rig, R"("seq":2)");
  // As in a group, the slow receiver is not given the next batch. Only the database can tell it.
  REQUIRE(rig.receiver().terminate() == 0);
  rig.start_receiver({"--prefix", "elsewhere", "--no-latest"}).await_log("subscribed to");
  peer.publish("elsewhere/gate/up/data/main", one_reading_batch(3));
  REQUIRE(rig::eventually([&] { return rig.stored() == 4; }));
  peer.publish(gate_latest, R"({"seq":3})", true);

  rig.link().stall_replies();
  await_retained_seq(rig, gate_latest, 2);
  rig.link().come_up();
  await_retained_seq(rig, gate_latest, 3);
}

TEST_CASE("a broker that lost its retained messages gets them back, except those of a forgotten device") {
  TestRig rig;
  rig.start_backend();
  constexpr size_t fleet = 600;
  {
    Peer peer(rig, {"larder/+/down/receipt"});
    for (size_t n = 0; n < fleet; ++n) {
      peer.connection().publish_for_ack({fmt::format("larder/soil-{}/up/data/main", n), one_reading_batch(1)});
    }
    peer.deliver("gate", one_reading_batch(1));
    peer.deliver("gate", one_reading_batch(1), "health");
    peer.publish("larder/gate/up/link", R"({"state":"offline"})", true);
    peer.publish("larder/gate-2/up/link", R"({"state":"offline"})", true);
  }
  REQUIRE(rig::eventually([&] { return retained_on(rig).size() == fleet + 4; }));

  const Words forget = {LARDER_PROGRAM, "forget", "--broker", rig.broker().url(), "--device", "gate"};
  const Finished run = rig.run(forget);
  REQUIRE(run.status == 0);
  REQUIRE(run.output ==
          "cleared larder/gate/latest/health\ncleared larder/gate/latest/main\ncleared larder/gate/up/link\n");
  REQUIRE(retained_on(rig).size() == fleet + 1);
  REQUIRE(rig.run(forget).output == "nothing was retained for gate\n");
  REQUIRE(
      rig::eventually([&] { return rig.database().number("SELECT count(*) FROM devices WHERE link = 'retired'"); }));
  REQUIRE(rig.stored() == fleet + 2);

  rig.broker().kill();
  rig.broker().start();
  await_retained_seq(rig, "larder/soil-99/latest/main", 1);  // the last in order
  REQUIRE(retained_on(rig).size() == fleet);

  Peer(rig, {"larder/+/down/receipt"}).deliver("gate", one_reading_batch(2));
  await_retained_seq(rig, gate_latest, 2);
}

TEST_CASE("a group on PostgreSQL keeps latest, and republishes each reading once between its members") {
  TestRig rig;
  rig.broker().start();
  const Words receive = {
      LARDER_PROGRAM, "receive", "--broker",    rig.broker().url(), "--db", Postgres::shared().new_schema(),
      "--group",      "g",       "--republish", "--client-id"};
  rig::Child first(rig.path(), "first", receive + Words{"first"});
  rig::Child second(rig.path(), "second", receive + Words{"second"});
  first.await_log("subscribed to");
  second.await_log("subscribed to");
  {
    Peer peer(rig, {"larder/#"});
    for (const int seq : {50, 1, 2, 50, 3, 2}) peer.deliver("gate", one_reading_batch(seq));
    peer.deliver("gate", one_reading_batch(51));
    await_retained_seq(rig, gate_latest, 51);
    REQUIRE_THAT(seqs_in(peer.await_count(gate_stored, 5)), Catch::Matchers::UnorderedEquals<int>({50, 1, 2, 3, 51}));
    for (const int seq : seqs_in(peer.on(gate_latest))) REQUIRE(seq >= 50);
  }
  rig.broker().kill();
  rig.broker().start();
  await_retained_seq(rig, gate_latest, 51);
}

TEST_CASE("a device forgotten while the receiver was away stays forgotten") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/#"});
  peer.deliver("gate", one_reading_batch(1));
  REQUIRE(rig.receiver().terminate() == 0);
  REQUIRE(retained_on(rig).count(gate_latest) == 1);
  REQUIRE(rig.run({LARDER_PROGRAM, "forget", "--broker", rig.broker().url(), "--device", "gate"}).status == 0);

  rig.start_receiver().await_log("subscribed to");
  peer.deliver("probe", one_reading_batch(1));
  REQUIRE(rig.receiver().terminate() == 0);
  const auto retained = retained_on(rig);
  REQUIRE(retained.size() == 1);
  REQUIRE(retained.count("larder/probe/latest/main") == 1);
}

TEST_CASE("republishing sends each new reading once, and no duplicate or conflict") {
  TestRig rig;
  rig.broker().start();
  rig.start_receiver({"--republish", "--no-latest"}).await_log("subscribed to");
  Peer peer(rig, {"larder/#"});
  for (const int seq : {9, 1, 9, 1}) peer.deliver("gate", one_reading_batch(seq, R"({"device":"other","a":1})"));
  peer.deliver("gate", one_reading_batch(1, R"({"a":2})"));
  peer.deliver("gate", one_reading_batch(2));
  const Words messages = peer.await_count(gate_stored, 3);
  REQUIRE(seqs_in(messages) == std::vector{9, 1, 2});
  const auto first = nlohmann::json::parse(messages.front());
  REQUIRE(first.at("device") == "gate");
  REQUIRE(first.at("_device") == "other");
  REQUIRE(retained_on(rig).empty());
}

TEST_CASE("republishing sends again what a broken connection swallowed") {
  TestRig rig;
  rig.broker().start();
  rig::Child receiver(rig.path(), "receiver", receiver_behind_link(rig, {"--republish"}));
  receiver.await_log("subscribed to");
  Peer peer(rig, {"larder/#"});
  publish_and_hold_answers(rig, receiver, peer, one_reading_batch(1));
  await_held(rig, gate_stored);
  rig.link().reset();
  REQUIRE(seqs_in(peer.await_count(gate_stored, 1)) == std::vector{1});
}

TEST_CASE("a feed's message that the broker will not take does not jam the receiver") {
  const size_t limit = GENERATE(400U, 2000U);
  TestRig rig(fmt::format("max_packet_size {}", limit));
  rig.broker().start();
  rig.start_receiver({"--republish"}).await_log("subscribed to");
  Peer peer(rig, {"larder/#"});
  peer.publish("larder/gate/up/data/main", one_reading_batch(1, R"({"a":")" + std::string(limit - 150, 'x') + "\"}"));
  REQUIRE_THAT(peer.await_count(gate_stored, 1).front(), Contains(R"("too_large":true)"));
  rig.receiver().await_log("hangs up on large messages");
  peer.publish("larder/gate/up/data/main", one_reading_batch(2));
  await_retained_seq(rig, gate_latest, 2);
}

TEST_CASE("the limits on size and nesting hold at their edges, behind a broker that has none") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/+/down/receipt"});
  const auto nested = [](size_t levels) {
    return R"({"a":)" + std::string(levels - 1, '[') + std::string(levels - 1, ']') + "}";
  };
  const auto padded = [](std::string batch, size_t size) { return batch.append(size - batch.size(), ' '); };
  peer.deliver("gate", one_reading_batch(1, nested(16)));
  peer.deliver("gate", one_reading_batch(2, nested(17)));
  peer.deliver("gate", one_reading_batch(3, nested(1'000'000)));
  peer.publish("larder/gate/up/data/main", padded(one_reading_batch(4), (size_t{4} << 20) + 1));
  peer.deliver("gate", padded(one_reading_batch(5), size_t{4} << 20));
  REQUIRE(rig.database().run("SELECT seq FROM readings ORDER BY seq") == std::vector<Words>{{"1"}, {"5"}});
  REQUIRE(rig.database().run("SELECT first_seq, last_seq, reason FROM losses") ==
          std::vector<Words>{{"2", "3", "rejected"}});
  rig.receiver().await_log("over the limit");
}

TEST_CASE("every lane gets its latest topic, though they take several pages and windows") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/+/latest/#"});
  constexpr size_t lanes = 150;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const std::string values = R"({"text":")" + std::string(lane < 50 ? 60'000 : 1, 'x') + "\"}";
    peer.connection().publish(fmt::format("larder/wide/up/data/lane-{:03}", lane), one_reading_batch(1, values), 1);
  }
  peer.await([&peer] { return peer.heard().size() >= lanes; });
  for (size_t lane = 0; lane < lanes; ++lane)
    CHECK(peer.on(fmt::format("larder/wide/latest/lane-{:03}", lane)).size() == 1);
}

}  // namespace larder::test
