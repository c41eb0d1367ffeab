// Losses and corrections past the database, and a device that outlives its erasure, with the real programs.
#include <nlohmann/json.hpp>

#include "operate/peer.hpp"

namespace larder::test {
namespace {

std::string one_loss_batch(int seq) {
  return fmt::format(
      R"({{"v":1,"stream":"s1","first":{0},"last":{0},"token":"t","lost":[{{"first":{0},"last":{0},"why":"torn"}}]}})",
      seq);
}

}  // namespace

TEST_CASE("losses are republished on their own topic, and a restart breaks neither chain of cursors") {
  TestRig rig;
  rig.broker().start();
  Peer peer(rig, {"larder/#"});
  rig.start_receiver({"--republish"}).await_log("subscribed to");
  peer.deliver("gate", one_loss_batch(1));
  peer.await_count("larder/gate/missing/main", 1);
  std::string guessed = one_reading_batch(2);
  guessed.replace(guessed.find("1700000002000"), 13, R"(1700000009000,"time":"estimated")");
  peer.deliver("gate", guessed);
  peer.deliver("gate", one_loss_batch(3));
  peer.await_count("larder/gate/missing/main", 2);
  REQUIRE(rig.receiver().terminate() == 0);
  rig.start_receiver({"--republish"}).await_log("subscribed to");
  peer.deliver("gate", one_reading_batch(2));

  const Words stored = peer.await_count("larder/gate/stored/main", 2);
  const auto correction = nlohmann::json::parse(stored.at(1));
  CHECK(correction.at("larder_after") == nlohmann::json::parse(stored.at(0)).at("larder_cursor"));
  CHECK(correction.at("larder_replaced_ts.0") == 1'700'000'009'000);
  const Words missing = peer.on("larder/gate/missing/main");
  CHECK(nlohmann::json::parse(missing.back()).at("id") == "loss/3");
  CHECK(nlohmann::json::parse(missing.back()).at("larder_after") ==
        nlohmann::json::parse(missing.front()).at("larder_cursor"));
}

TEST_CASE("the manual's first script for a consumer gives it each reading once, and again if it fails") {
  TestRig rig;
  rig.start_backend();
  Peer peer(rig, {"larder/+/down/receipt"});
  const std::string page = rig::read_file(LARDER_SOURCE_DIR "/docs/operators/feeds.md");
  const size_t start = page.find("```sh\n") + 6;
  const auto run_with = [&](const std::string& loader) {
    return rig.run({rig::find_program("bash"), "-c",
                    fmt::format(R"(larder() {{ "$0" "$@"; }}; your-loader() {{ {}; }}; {})", loader,
                                page.substr(start, page.find("```", start) - start)),
                    LARDER_PROGRAM});
  };
  const auto loaded = [&] {
    const Finished finished = run_with(R"(jq -j '.seq // .id' "$1")");
    REQUIRE(finished.status == 0);
    return finished.output;
  };
  CHECK(loaded().empty());
  peer.deliver("gate", one_reading_batch(1));
  CHECK(run_with("false").status != 0);
  CHECK(loaded() == "1");
  peer.deliver("gate", one_loss_batch(2));
  CHECK(loaded() == "loss/2");
  CHECK(loaded().empty());
}

TEST_CASE("a device that was erased and sends again brings back what its journal holds") {
  TestRig rig;
  rig.start_backend();
  rig.deliver(3);
  const Finished erased = rig.run({LARDER_PROGRAM, "prune", "--db", rig.layout().database, "--device", "sensor-1"});
  CHECK_THAT(erased.output, Contains("Erased 3 readings of sensor-1") && Contains("was not retired"));
  REQUIRE(rig.stored() == 0);
  rig.deliver(1);
  rig.require_exactly_once(4);
}

TEST_CASE("a command warns of a sleep that outlasts it, and its result is recorded after it has gone") {
  TestRig rig;
  rig.start_backend();
  Peer valve(rig, {"larder/valve/down/command"});
  valve.publish("larder/valve/up/link", R"({"state":"sleeping","wake_in_s":600})", true);
  const Words command{LARDER_PROGRAM, "command", "open",      "--broker", rig.broker().url(), "--device", "valve",
                      "--id",         "c1",      "--timeout", "1"};
  rig::Child patient(rig.path(), "patient", command + Words{"--expires-in", "700"});
  CHECK_THAT(rig.run(command).log, Contains("announced a sleep of 600 s"));
  CHECK(patient.wait() == 75);
  CHECK_THAT(patient.log(), Contains("was last sleeping") && !Contains("announced a sleep"));

  valve.publish("larder/valve/up/result", R"({"id":"c1","outcome":"done"})");
  CHECK(rig::eventually([&] {
    return rig.database().run("SELECT device, id, outcome FROM command_results") ==
           std::vector<Words>{{"valve", "c1", "done"}};
  }));
}

}  // namespace larder::test
