// `larder send --topic`, on a local mosquitto.
#include <csignal>

#include "system/send_lines.hpp"

namespace larder::test {
namespace {

class LocalRig : public TestRig {
 public:
  LocalRig() : local_(folder_.path()), local_link_(local_.port()) {
    local_.start();
    start_backend();
  }

  rig::Link& local_link() { return local_link_; }

  void restart_local_broker() {
    local_.kill();
    local_.start();
  }

  rig::Child& subscribe() {
    run_.emplace(path(), "sender", send_command({"--topic", "#", "--local-broker", local_link_.url(), "--echo"}));
    run_->await_log("subscribed to #");
    return *run_;
  }

  // Each line is a message, at QoS 1.
  void publish(const std::string& topic, const std::string& lines, const char* flag = "--quiet") {
    const std::string url = local_.url() + '/' + topic;
    REQUIRE(run({rig::find_program("mosquitto_pub"), "-L", url, "-q", "1", "-l", flag}, lines).status == 0);
  }

 private:
  Scratch folder_;
  rig::Broker local_;
  rig::Link local_link_;
  std::optional<rig::Child> run_;
};

std::string counted_payloads(size_t first, size_t last) {
  std::string lines;
  for (size_t n = first; n <= last; ++n) lines += fmt::format("{{\"n\":{}}}\n", n);
  return lines;
}

}  // namespace

TEST_CASE("a local broker's messages become readings, and those that it had queued are not called synced") {
  LocalRig rig;
  rig.publish("shed/old", "1\n", "--retain");
  rig::Child& sender = rig.subscribe();
  rig.publish("larder/other/up/link", "{}\n");
  rig.publish("shed/door", "{\"cut\":\nopen\n");
  sender.await_log("a message on shed/door refused");
  await_rows(rig, 1);
  sender.kill();
  rig.publish("shed/air", counted_payloads(1, 50));
  rig.subscribe();
  await_rows(rig, 51);
  CHECK(rig.database().run("SELECT min(payload), time_quality, count(*) FROM readings GROUP BY 2 ORDER BY 3") ==
        std::vector<rig::Database::Row>{{R"({"mqtt_topic":"shed/door","value":"open"})", "synced", "1"},
                                        {R"({"mqtt_topic":"shed/air","n":10})", "estimated", "50"}});
}

TEST_CASE("a message whose acknowledgement is lost in a kill is stored once") {
  LocalRig rig;
  rig::Child& sender = rig.subscribe();
  // The messages wait for a sender that is stopped, whose acknowledgements the link then holds.
  sender.signal(SIGSTOP);
  rig.publish("shed/air", counted_payloads(1, 5));
  REQUIRE(rig::eventually([&] { return rig.local_link().held_replies().empty(); }));
  rig.local_link().stall();
  sender.signal(SIGCONT);
  REQUIRE(rig::eventually([&] { return !rig.local_link().held_requests().empty(); }));
  sender.kill();
  rig.local_link().reset();

  rig.subscribe();
  rig.publish("shed/air", counted_payloads(6, 6));
  REQUIRE(
      rig::eventually([&] { return !rig.database().run("SELECT 1 FROM readings WHERE payload ->> 'n' = 6").empty(); }));
  REQUIRE(rig.run(rig.send_command({})).status == 0);
  require_each_number_once(rig, 6);
}

TEST_CASE("a new message is no repeat, though a broker that lost its session gives it an old one's id") {
  LocalRig rig;
  rig::Child& first = rig.subscribe();
  rig.publish("shed/door", "open\n");
  await_rows(rig, 1);
  first.kill();
  rig.restart_local_broker();
  rig::Child& second = rig.subscribe();
  second.signal(SIGSTOP);
  rig.publish("shed/door", "open\n");
  second.kill();
  rig.subscribe();
  await_rows(rig, 2);
}

TEST_CASE("a message that the journal has not taken is not acknowledged") {
  LocalRig rig;
  rig::Child& sender = rig.subscribe();
  std::filesystem::remove(rig.journal());
  rig.publish("shed/air", counted_payloads(1, 3));
  REQUIRE(sender.wait() == 74);
  rig.subscribe();
  await_rows(rig, 3);
  require_each_number_once(rig, 3);
}

TEST_CASE("a wrong option for the local broker is named") {
  TestRig rig;
  const auto [option, value, words] =
      GENERATE(table<std::string, std::string, std::string>({{"--topic", "a/#/b", "--topic must"},
                                                             {"--local-broker", "localhost", "--local-broker must"},
                                                             {"--child-key", "a\"", "--child-key must"},
                                                             {"--interval", "soon", "--interval soon"}}));
  const Finished sent = rig.run(rig.send_command({"--topic", "a", option, value}));
  CHECK(sent.status == 64);
  CHECK_THAT(sent.log, Catch::Contains(words));
  CHECK(!std::filesystem::exists(rig.journal()));
}

}  // namespace larder::test
