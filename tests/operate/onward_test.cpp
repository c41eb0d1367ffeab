// The promise past the database: `larder export --after` and --republish, with real consumers that stop and crash.
#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "feeds/topic_template.hpp"
#include "operate/peer.hpp"
#include "operate/scrape.hpp"
#include "support/crowd.hpp"
#include "support/databases.hpp"

namespace larder::test {
namespace {

// What a consumer has written so far, without a last line that is not whole yet.
std::vector<nlohmann::json> consumed_by(const rig::Child& consumer) {
  const std::string output = consumer.output();
  std::istringstream lines(output.substr(0, output.rfind('\n') + 1));
  std::vector<nlohmann::json> readings;
  for (std::string line; std::getline(lines, line);) readings.push_back(nlohmann::json::parse(line));
  return readings;
}

std::vector<nlohmann::json> await_consumed(const rig::Child& consumer, std::ptrdiff_t count) {
  REQUIRE(rig::eventually([&] {
    const std::string output = consumer.output();
    return std::count(output.begin(), output.end(), '\n') >= count;
  }));
  return consumed_by(consumer);
}

size_t distinct_readings(std::vector<nlohmann::json> some, const std::vector<nlohmann::json>& more) {
  some.insert(some.end(), more.begin(), more.end());
  std::set<std::pair<std::string, int>> identities;
  for (const nlohmann::json& reading : some) identities.emplace(reading.at("device"), reading.at("seq"));
  return identities.size();
}

std::string database_of_kind(TestRig& rig, const std::string& kind) {
  return kind == "sqlite" ? rig.layout().database.string() : Postgres::shared().new_schema();
}

Words republisher(const std::string& broker, const std::string& db, const Words& options = {}) {
  return Words{LARDER_PROGRAM, "receive", "--broker", broker, "--db", db, "--republish", "--no-latest"} + options;
}

nlohmann::json feed_in_status(TestRig& rig, const std::string& db) {
  return nlohmann::json::parse(rig.run({LARDER_PROGRAM, "status", "--json", "--db", db}).output).at("feeds").at(0);
}

}  // namespace

TEST_CASE("6,240 of 6,240 readings reach consumers that were stopped meanwhile") {
  TestRig rig("max_queued_messages 5000");
  rig.broker().start();
  const std::string db = database_of_kind(rig, GENERATE("sqlite", "postgres"));
  std::optional<rig::Child> receiver(std::in_place, rig.path(), "receiver", republisher(rig.broker().url(), db));
  receiver->await_log("subscribed to");
  const Words subscribe{rig::find_program("mosquitto_sub"),
                        "-h",
                        "127.0.0.1",
                        "-p",
                        std::to_string(rig.broker().port()),
                        "-c",
                        "-i",
                        "consumer",
                        "-q",
                        "1",
                        "-t",
                        "larder/+/stored/+"};
  const Words follow{LARDER_PROGRAM, "export", "--db", db, "--format", "jsonl", "--follow", "--after"};

  REQUIRE(rig.run(subscribe + Words{"-E"}).status == 0);
  rig::Child follower(rig.path(), "follower", follow + Words{"0"});
  Peer(rig, {"larder/+/down/receipt"}).deliver("gate", one_reading_batch(1));
  const std::string followed_to = await_consumed(follower, 1).back().at("cursor").dump();
  REQUIRE(follower.terminate() == 0);
  Crowd(rig.broker().port(), {26, 8}).run();
  REQUIRE(rig::eventually([&] { return feed_in_status(rig, db).at("waiting") == 0; }));

  rig::Child resumed(rig.path(), "resumed", follow + Words{followed_to});
  const std::vector<nlohmann::json> exported = await_consumed(resumed, 6240);
  CHECK(exported.size() == 6240);
  CHECK(distinct_readings(exported, consumed_by(follower)) == 6241);

  // The broker has kept 5,000. The next message shows the consumer that it lacks some, and it has them replayed.
  rig::Child subscriber(rig.path(), "subscriber", subscribe);
  await_consumed(subscriber, 5000);
  Peer(rig, {"larder/+/down/receipt"}).deliver("gate", one_reading_batch(2));
  const std::vector<nlohmann::json> heard = await_consumed(subscriber, 5001);
  const auto gap = std::adjacent_find(heard.begin(), heard.end(), [](const auto& one, const auto& next) {
    return one.at("larder_cursor") != next.at("larder_after");
  });
  REQUIRE(gap != heard.end());
  REQUIRE(receiver->terminate() == 0);
  receiver.emplace(rig.path(), "receiver",
                   republisher(rig.broker().url(), db, {"--republish-after", gap->at("larder_cursor").dump()}));
  CHECK(rig::eventually([&] { return distinct_readings(consumed_by(subscriber), {}) == 6242; }));
}

TEST_CASE("export --follow waits for a database that has crashed, and goes on where it was") {
  Postgres server;
  TestRig rig;
  rig.broker().start();
  rig::Child receiver(rig.path(), "receiver",
                      {LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", server.url()});
  receiver.await_log("subscribed to");
  rig::Child follower(rig.path(), "follower",
                      {LARDER_PROGRAM, "export", "--db", server.url(), "--format", "jsonl", "--follow"});
  Peer peer(rig, {"larder/+/down/receipt"});
  peer.deliver("gate", one_reading_batch(1));
  await_consumed(follower, 1);
  server.crash();
  follower.await_log("waiting for the database");
  server.start();
  peer.deliver("gate", one_reading_batch(2));
  CHECK(await_consumed(follower, 2).at(1).at("seq") == 2);
}

TEST_CASE("what a killed receiver had stored and not republished shows as lag, and goes at its next start") {
  TestRig rig;
  rig.broker().start();
  const std::string db = rig.layout().database;
  Peer peer(rig, {"larder/#"});
  rig.start_receiver({"--republish"}).await_log("subscribed to");
  peer.deliver("gate", one_reading_batch(1));
  REQUIRE(rig::eventually([&] { return feed_in_status(rig, db).at("waiting") == 0; }));
  rig.receiver().kill();

  // These are committed, and no feed has seen them: all that a crash after the commit leaves.
  rig.start_receiver().await_log("subscribed to");
  for (const int seq : {3, 2}) peer.deliver("gate", one_reading_batch(seq));
  await_metric(announced_metrics_port(rig.receiver()), "larder_republish_waiting_readings 2");
  CHECK(feed_in_status(rig, db).at("lag_ms") > 0);

  rig.start_receiver({"--republish"});
  std::string seqs;
  for (const std::string& message : peer.await_count("larder/gate/stored/main", 3))
    seqs += nlohmann::json::parse(message).at("seq").dump();
  CHECK(seqs == "132");
}

TEST_CASE("export fails for readings that are pruned while it waits for a slow consumer, and for no others") {
  TestRig rig;
  rig.broker().start();
  rig.start_receiver().await_log("subscribed to");
  const std::string db = rig.layout().database;
  Crowd(rig.broker().port(), {26, 4}).run();
  const Words follow{LARDER_PROGRAM, "export", "--db", db, "--format", "jsonl", "--follow"};
  rig::Child quick(rig.path(), "quick", follow);
  await_consumed(quick, 3120);
  // This consumer takes one line, and the rest only after the pruning. A pipe holds less than a page of lines.
  const std::string pipeline = R"({ "$0" export --db "$1" --format jsonl --after 0; echo "exit $?" >&2; } | )"
                               R"({ read -r _; "$0" prune --db "$1" --before $(date +%s%3N); wc -l; })";
  rig::Child slow(rig.path(), "slow", {rig::find_program("sh"), "-c", pipeline, LARDER_PROGRAM, db});
  slow.await_log("exit 65");
  CHECK_THAT(slow.log(), Contains("have been pruned"));
  CHECK_THAT(slow.output(), Contains("Pruned 3120 readings"));
  Peer(rig, {"larder/+/down/receipt"}).deliver("gate", one_reading_batch(1));
  await_consumed(quick, 3121);
  CHECK(quick.log().empty());
}

TEST_CASE("a replay is not begun again by a restart with the same options") {
  TestRig rig;
  rig.broker().start();
  const std::string db = database_of_kind(rig, GENERATE("sqlite", "postgres"));
  Peer peer(rig, {"larder/#"});
  int seq = 0;
  const auto seqs_after_a_run_with = [&](const Words& options, size_t count) {
    rig::Child receiver(rig.path(), "receiver", republisher(rig.broker().url(), db, options));
    receiver.await_log("subscribed to");
    peer.deliver("gate", one_reading_batch(++seq));
    std::string seqs;
    for (const std::string& message : peer.await_count("larder/gate/stored/main", count))
      seqs += nlohmann::json::parse(message).at("seq").dump();
    REQUIRE(receiver.terminate() == 0);
    return seqs;
  };
  const Words replay{"--republish-after", "0"};
  CHECK(seqs_after_a_run_with({}, 1) == "1");
  CHECK(seqs_after_a_run_with(replay, 3) == "112");
  CHECK(seqs_after_a_run_with(replay, 4) == "1123");
  CHECK(seqs_after_a_run_with({}, 5) == "11234");
  CHECK(seqs_after_a_run_with(replay, 10) == "1123412345");
}

TEST_CASE("a feed whose row is lost under a running receiver goes on where it was") {
  TestRig rig;
  rig.broker().start();
  const std::string db = database_of_kind(rig, GENERATE("sqlite", "postgres"));
  Peer peer(rig, {"larder/#"});
  rig::Child receiver(rig.path(), "receiver", republisher(rig.broker().url(), db));
  receiver.await_log("republishing on");
  ask(db, "DELETE FROM larder_feeds");
  peer.deliver("gate", one_reading_batch(1));
  REQUIRE(rig::eventually([&] { return ask(db, "SELECT count(*) FROM larder_feeds") == "1"; }));
  peer.deliver("gate", one_reading_batch(2));
  CHECK_THAT(peer.await_count("larder/gate/stored/main", 2).at(1), Contains(R"("seq":2,)"));
  CHECK_THAT(receiver.log(), !Contains("another receiver now"));
}

TEST_CASE("a member of a group goes on with the feed of one that has stopped or died") {
  TestRig rig;
  rig.broker().start();
  const std::string db = Postgres::shared().new_schema();
  const auto member = [&](const std::string& id) {
    return republisher(rig.broker().url(), db, {"--group", "g", "--client-id", id});
  };
  rig::Child first(rig.path(), "first", member("first"));
  first.await_log("republishing on");
  rig::Child second(rig.path(), "second", member("second"));
  second.await_log("subscribed to");
  if (GENERATE(true, false)) {
    REQUIRE(first.terminate() == 0);
  } else {
    first.kill();
    ask(db, "UPDATE larder_feeds SET held_until = held_until - 9000");  // spares the test most of the wait
  }
  CHECK_THAT(second.log(), !Contains("another receiver now"));
  Peer peer(rig, {"larder/#"});
  peer.deliver("gate", one_reading_batch(1));
  CHECK_THAT(peer.await_count("larder/gate/stored/main", 1).front(), Contains(R"("seq":1,)"));
}

TEST_CASE("a device's own JSON goes out on a template's topic, and again when its time is corrected") {
  TestRig rig;
  rig.broker().start();
  rig.start_receiver({"--republish", "--republish-format", "values", "--republish-topic", "farm/{device}/{lane}/{ts}"})
      .await_log("subscribed to");
  Peer peer(rig, {"larder/+/down/receipt", "farm/#"});
  const std::string values = R"({ "ts":55.0, "gps":{"lat":1}})";
  std::string guessed = one_reading_batch(1, values);
  guessed.replace(guessed.find("1700000001000"), 13, R"(1700000009000,"time":"estimated")");
  peer.deliver("gate", guessed);
  CHECK(peer.await_count("farm/gate/main/1700000009000", 1) == Words{values});
  peer.deliver("gate", one_reading_batch(1, values));
  CHECK(peer.await_count("farm/gate/main/1700000001000", 1) == Words{values});
}

TEST_CASE("a template is refused if it is no topic, or could give one of Larder's own") {
  const auto refusal = [](const std::string& text) { return cli::TopicTemplate(text, "larder").text(); };
  for (const char* text : {"", "a/+", "a/#", "$SYS/{device}", "a\n"})
    CHECK_THROWS_WITH(refusal(text), Contains("must be a topic"));
  for (const char* text : {"a/{devise}", "a/{device", "a}"})
    CHECK_THROWS_WITH(refusal(text), Contains("no other braces"));
  for (const char* text :
       {"larder/{device}/up/data/{lane}", "larder/{device}/{lane}/receipt", "l{lane}/x/down/command"}) {
    CHECK_THROWS_WITH(refusal(text), Contains("Larder's own"));
  }
  for (const char* text : {"{device}/{lane}", "larder/{device}/json/{lane}", "site/{device}/up/{lane}"})
    CHECK(refusal(text) == text);
  CHECK(cli::TopicTemplate(std::nullopt, "a{0}").topic_of({1, {"d", "main", "s"}, {}}) == "a{0}/d/stored/main");
}

}  // namespace larder::test
