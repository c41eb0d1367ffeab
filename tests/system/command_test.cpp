// `larder command`, real mosquitto and `larder receive`, with a device on the libmosquitto adapter in this process.
#include <larder/larder.hpp>
#include <larder/mqtt/mosquitto.hpp>
#include <larder/server/checksums.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "rig/probe.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

struct ValveBoard {
  static uint32_t tick_ms() {
    return static_cast<uint32_t>(std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1));
  }
  uint32_t entropy() { return random(); }

  std::random_device random;
};

// What outlasts a reboot.
struct ValveHistory {
  std::vector<uint8_t> memory = std::vector<uint8_t>(size_t{16} * 4096, 0xFF);
  std::vector<std::string> runs;
  std::vector<uint8_t> memory_during_run;
};

class ValveFirmware {
 public:
  ValveFirmware(ValveHistory& history, int port) : history_(history), adapter_({"127.0.0.1", port, false, {}, {}}) {
    Config config("valve-1");
    config.run_connection = true;
    config.pace = eager_pace();
    REQUIRE(node_.begin(config) == Status::ok);
  }

  CommandResult operator()(const Command& command) {
    history_.runs.push_back(command.name() + std::string(command.args().data, command.args().size));
    history_.memory_during_run = history_.memory;
    return command.is("jam") ? CommandResult::failed : CommandResult::done;
  }

  void run_until(const std::function<bool()>& done) {
    REQUIRE(rig::eventually([&] {
      node_.poll();
      return done();
    }));
  }

  int serve(rig::Child& sender) {
    run_until([&] { return !sender.running(); });
    return sender.wait();
  }

  Node<>& node() { return node_; }

 private:
  ValveHistory& history_;
  RamFlash flash_{history_.memory.data(), history_.memory.size()};
  MosquittoAdapter adapter_;
  ValveBoard board_;
  char buffer_[1024] = {};
  Node<> node_{flash_, adapter_, board_, buffer_};
  Commands<> commands_{node_, *this};
};

class CommandRig : public TestRig {
 public:
  std::unique_ptr<rig::Child> command(const std::vector<std::string>& words, const std::string& device = "valve-1") {
    std::vector<std::string> line = {LARDER_PROGRAM, "command", "--broker", broker().url(), "--device", device};
    line.insert(line.end(), words.begin(), words.end());
    return std::make_unique<rig::Child>(path(), fmt::format("command-{}", ++count_), line);
  }

  void boot() { valve.emplace(history, broker().port()); }

  // The exit status and what was printed.
  std::string outcome(const std::vector<std::string>& words) {
    const auto sender = command(words);
    const int status = valve->serve(*sender);
    return fmt::format("{} {}", status, sender->output());
  }

  ValveHistory history;
  std::optional<ValveFirmware> valve;

 private:
  int count_ = 0;
};

constexpr const char* valve_command_topic = "larder/valve-1/down/command";

}  // namespace

TEST_CASE("larder command reports each outcome by its exit status, and a repeat runs nothing") {
  CommandRig rig;
  rig.start_backend();
  rig.boot();
  const std::vector<std::string> open = {"--id", "it's \"één\"", "open", R"({ "seconds": 30, "who": "灌漑" })"};
  REQUIRE(rig.outcome(open) == "0 done\n");
  rig.boot();
  REQUIRE(rig.outcome(open) == "0 done\n");
  REQUIRE(rig.outcome({"jam"}) == "1 failed\n");
  REQUIRE(rig.outcome({"--expires-at", std::to_string(unix_now_ms() - 1000), "--timeout", "90", "late"}) ==
          "2 expired\n");

  REQUIRE(rig.outcome({"--id", "cut", "close"}) == "0 done\n");
  rig.valve.reset();
  rig.history.memory = rig.history.memory_during_run;
  rig.boot();
  REQUIRE(rig.outcome({"--id", "cut", "close"}) == "3 unknown\n");
  REQUIRE(rig.history.runs == std::vector<std::string>{R"(open{"seconds":30,"who":"灌漑"})", "jam{}", "close{}"});
}

TEST_CASE("larder command waits for the broker, outlasts its restart, and retains nothing") {
  CommandRig rig;
  const auto sender = rig.command({"open"});
  sender->await_log("waiting for the broker");
  rig.broker().start();
  sender->await_log("sending");
  rig.broker().kill();
  rig.start_backend();
  rig.boot();
  REQUIRE(rig.valve->serve(*sender) == 0);
  REQUIRE(rig.history.runs.size() == 1);

  // A retained message would come before the probe's own.
  rig::Probe probe(rig.broker().port(), {valve_command_topic, "marker"});
  probe.await_ready();
  REQUIRE(probe.publish("marker", "1"));
  REQUIRE(rig::eventually([&] { return !probe.payloads("marker").empty(); }));
  REQUIRE(probe.payloads(valve_command_topic).empty());
}

TEST_CASE("commands sent to a sleeping device run once each, in order, when it wakes with no clock") {
  CommandRig rig;
  rig.start_backend();
  rig.boot();
  REQUIRE(rig.outcome({"first"}) == "0 done\n");
  rig.valve->node().sleep(60);
  rig.valve.reset();

  rig::Probe probe(rig.broker().port(), {valve_command_topic});
  probe.await_ready();
  const auto await_copies = [&](const std::string& name, int count) {
    REQUIRE(rig::eventually([&] {
      const auto& copies = probe.payloads(valve_command_topic);
      return std::count_if(copies.begin(), copies.end(), [&](const std::string& copy) {
               return nlohmann::json::parse(copy)["name"] == name;
             }) >= count;
    }));
  };
  const auto open = rig.command({"open"});
  await_copies("open", 1);
  const auto close = rig.command({"--id", "it's", "close"});
  await_copies("close", 2);
  // Only the broker's queue can deliver this one now.
  REQUIRE(close->terminate() == 75);
  REQUIRE_THAT(close->log(), Catch::Matchers::Contains("was last sleeping") &&
                                 Catch::Matchers::Contains("may start in the next") &&
                                 Catch::Matchers::Contains(R"(--id='it'\''s' --expires-at=)"));

  rig.boot();
  REQUIRE(rig.valve->serve(*open) == 0);
  rig.valve->run_until([&] { return rig.history.runs.size() >= 3 && rig.valve->node().may_sleep(); });
  REQUIRE(rig.history.runs == std::vector<std::string>{"first{}", "open{}", "close{}"});
}

TEST_CASE("larder command goes on through busy and others' results, and says what it last heard") {
  CommandRig rig;
  rig.broker().start();
  rig::Probe device(rig.broker().port(), {valve_command_topic});
  device.await_ready();
  const auto sender = rig.command({"--id", "a", "open"});
  REQUIRE(rig::eventually([&] { return !device.payloads(valve_command_topic).empty(); }));
  for (const char* result : {"not JSON", "[]", R"({"id":"b","outcome":"done"})", R"({"id":"a","outcome":7})",
                             R"({"id":"a","outcome":"busy","why":"no_clock"})"}) {
    REQUIRE(device.publish("larder/valve-1/up/result", result));
  }
  sender->await_log("busy");
  REQUIRE(sender->terminate() == 75);
  REQUIRE_THAT(sender->log(), Catch::Matchers::Contains("last answered busy (its clock is not synced"));
  REQUIRE(sender->output().empty());
}

TEST_CASE("larder command sends a checksum, and believes no result or link state that fails its own") {
  CommandRig rig;
  rig.broker().start();
  rig::Probe device(rig.broker().port(), {valve_command_topic});
  device.await_ready();
  const auto sender = rig.command({"--id", "a", "open"});
  REQUIRE(rig::eventually([&] { return !device.payloads(valve_command_topic).empty(); }));
  const std::string command = device.payloads(valve_command_topic).front();
  CHECK(server::check("valve-1/down/command", command) == server::Checksum::sound);
  CHECK_THAT(command, Catch::Matchers::Contains(R"(,"id":"a","crc":)"));

  const auto publish = [&](const std::string& leaf, const std::string& signed_for, const char* json) {
    REQUIRE(device.publish("larder/valve-1/up/" + leaf, server::with_checksum(signed_for + "/up/" + leaf, json)));
  };
  publish("link", "valve-1", R"({"state":"sleeping"})");
  publish("link", "valve-3", R"({"state":"offline"})");
  publish("result", "valve-3", R"({"id":"a","outcome":"done"})");
  sender->await_log("failed its checksum");
  SECTION("a sound result counts") {
    publish("result", "valve-1", R"({"id":"a","outcome":"failed"})");
    CHECK(sender->wait() == 1);
  }
  SECTION("and so does a sound link state") {
    CHECK(sender->terminate() == 75);
    CHECK_THAT(sender->log(), Catch::Matchers::Contains("was last sleeping"));
  }
}

TEST_CASE("larder command says when a command is one byte too large for PubSubClient, and when it was never sent") {
  CommandRig rig;
  // 3 bytes of header, 2 + 27 of topic, 2 of packet id, and 80 of JSON around the text.
  for (const size_t size : {size_t{142}, size_t{143}}) {
    const auto sender =
        rig.command({"--id", "a", "--timeout", "1", "say", R"({"t":")" + std::string(size, 't') + "\"}"});
    REQUIRE(sender->wait() == 69);
    REQUIRE_THAT(sender->log(), Catch::Matchers::Contains("was not sent"));
    REQUIRE((sender->log().find("257 bytes: PubSubClient") != std::string::npos) == (size == 143));
    REQUIRE((sender->log().find("PubSubClient") != std::string::npos) == (size == 143));
  }
}

TEST_CASE("larder command refuses what no device would take, and names the cause") {
  CommandRig rig;
  const auto refuses = [&](const std::vector<std::string>& words, int status, const std::string& cause,
                           const std::string& device = "valve-1") {
    const auto sender = rig.command(words, device);
    REQUIRE(sender->wait() == status);
    REQUIRE_THAT(sender->log(), Catch::Matchers::Contains(cause));
  };
  refuses({"open", "{seconds:1}"}, 65, "ARGS is not JSON");
  refuses({"open", "30"}, 65, "must be a JSON object");
  refuses({"open", R"({"a":)" + std::string(15, '[') + std::string(15, ']') + "}"}, 65, "deeper than 15");
  refuses({"\xFF"}, 64, "NAME is not UTF-8");
  refuses({"--id", "", "open"}, 64, "--id is empty");
  refuses({"--id", std::string(65, 'i'), "open"}, 64, "--id is longer");
  refuses({"--expires-in", "0", "open"}, 64, "--expires-in");
  refuses({"--expires-in", "2592001", "open"}, 64, "30 days");
  refuses({"--expires-at", "1767225600", "open"}, 64, "milliseconds");
  refuses({"--prefix", "a/#", "open"}, 64, "--prefix");
  refuses({"open"}, 64, "--device", "+");
}

}  // namespace larder::test
