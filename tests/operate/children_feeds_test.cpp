// A gateway's children in `latest`, --republish and `larder forget`, through real mosquitto.
#include <nlohmann/json.hpp>

#include "operate/peer.hpp"
#include "support/databases.hpp"
#include "support/gateway.hpp"

namespace larder::test {
namespace {

void await_retained_children(TestRig& rig, const Words& levels) {
  Words found;
  const bool are_right = rig::eventually([&] {
    constexpr std::string_view root = "larder/gw/latest/main/";
    found.clear();
    for (const auto& [topic, payload] : retained_on(rig)) {
      if (topic.rfind(root, 0) == 0) found.push_back(topic.substr(root.size()));
    }
    return found == levels;
  });
  CAPTURE(found, levels);
  REQUIRE(are_right);
}

}  // namespace

TEST_CASE("each child has its own latest, until it has gone or is forgotten") {
  constexpr int64_t day_ms = 86'400'000;
  TestRig rig;
  const std::string db = GENERATE(false, true) ? Postgres::shared().new_schema() : rig.layout().database.string();
  rig.broker().start();
  const Words receive{LARDER_PROGRAM, "receive",           "--broker",   rig.broker().url(), "--db", db,
                      "--republish",  "--republish-topic", "out/{child}"};
  std::optional<rig::Child> receiver(std::in_place, rig.path(), "receiver", receive);
  receiver->await_log("subscribed to");
  Peer peer(rig, {"larder/gw/down/receipt", "larder/gw/latest/main/+", "out/+"});
  const auto forget = [&](const Words& options) {
    return rig.run(Words{LARDER_PROGRAM, "forget", "--broker", rig.broker().url(), "--device", "gw"} + options);
  };

  Gateway gateway;
  const int64_t start = unix_now_ms() - 4 * day_ms;
  gateway.hear("Car", "9", start);
  gateway.hear("$+#", R"("\uffff")", start);
  gateway.take(R"({"child":1})", start);
  peer.deliver("gw", gateway.news());
  const std::string odd = "%24%2B%23%2F%EF%BF%BF";
  await_retained_children(rig, {odd, "Car%2F9"});
  CHECK_THAT(peer.await_count("out/Car%2F9", 1).front(), Contains(R"("child":"Car/9")"));
  CHECK(nlohmann::json::parse(peer.await_count("out/@none", 1).front()).at("child") == 1);

  for (int64_t day = 1; day <= 4; ++day) {
    for (const char* id : {"1", "2", "3"}) gateway.hear("Tower", id, start + day * day_ms, static_cast<double>(day));
  }
  peer.deliver("gw", gateway.batch(13, 15));
  peer.await_count("larder/gw/latest/main/Tower%2F1", 1);
  peer.deliver("gw", gateway.batch(4, 12));
  await_retained_children(rig, {"Tower%2F1", "Tower%2F2", "Tower%2F3"});
  CHECK_THAT(retained_on(rig).at("larder/gw/latest/main/Tower%2F1"), Contains(R"("id":1,"temp_c":4})"));

  CHECK(forget({"--child", "Tower/2"}).output == "cleared larder/gw/latest/main/Tower%2F2\n");
  CHECK(forget({"--child", "Tower/3", "--ignore"}).status == 0);
  CHECK(forget({"--child", ""}).status == 64);
  REQUIRE(rig::eventually([&] { return ask(db, "SELECT sum(is_ignored) FROM children") == "1"; }));
  CHECK(ask(db, "SELECT link FROM devices").empty());

  // A new connection puts back what the broker lacks, and nothing else.
  REQUIRE(receiver->terminate() == 0);
  peer.publish("larder/gw/latest/main/Tower%2F1", "", true);
  peer.publish("larder/gw/latest/main/Car%2F9", "{}", true);
  receiver.emplace(rig.path(), "restarted", receive).await_log("subscribed to");
  await_retained_children(rig, {"Tower%2F1"});

  for (const char* id : {"2", "3"}) gateway.hear("Tower", id, unix_now_ms());
  peer.deliver("gw", gateway.batch(16, 17));
  await_retained_children(rig, {"Tower%2F1", "Tower%2F2"});
  CHECK(forget({}).status == 0);
  await_retained_children(rig, {});
}

}  // namespace larder::test
