// The files in deploy/mosquitto, under real mosquitto. Only their paths and ports are changed.
#include <regex>

#include "operate/authority.hpp"
#include "operate/peer.hpp"

namespace larder::test {
namespace {

class ShippedBroker : public TestRig {
 public:
  // With `by_certificate`, the lines for client certificates are uncommented.
  explicit ShippedBroker(bool by_certificate = false) {
    std::string config = "user root\n" + rig::read_file(LARDER_SOURCE_DIR "/deploy/mosquitto/mosquitto.conf");
    const auto replace = [&config](const std::string& from, const std::string& to) {
      config = std::regex_replace(config, std::regex(from), to);
    };
    if (by_certificate) replace("\n#(?=[a-z])", "\n");
    replace("/(etc|var/lib)/mosquitto/(certs/)?", "./");
    replace("listener 8883", fmt::format("listener {} 127.0.0.1", devices_.number()));
    replace("listener 8884", fmt::format("listener {} 127.0.0.1", services_.number()));
    rig::write_file(path() / "shipped.conf", config);
    for (const std::string name : {"devices.acl", "services.acl"}) {
      std::filesystem::copy(LARDER_SOURCE_DIR "/deploy/mosquitto/" + name, path());
    }
    ca_.issue("broker", "IP:127.0.0.1");
    if (by_certificate) Authority(path(), "devices-ca").issue("a4:cf:12", "DNS:unused");
    write_users("devices.passwd", {"gate", "probe"});
    write_users("services.passwd", {"receiver", "operator", "reader"});
    start();
  }

  void restart() {
    REQUIRE(process_->terminate() == 0);
    start();
  }

  cli::BrokerAccess as(const std::string& user) const {
    return cli::resolve_broker({url_for(user), {ca_.file(), "", ""}, user, path() / (user + ".password")});
  }

  [[nodiscard]] Words options(const std::string& user) const {
    return {"--broker",   url_for(user), "--ca-file",       "ca.pem",
            "--username", user,          "--password-file", user + ".password"};
  }

  [[nodiscard]] std::string url_for(const std::string& user) const {
    return fmt::format("mqtts://127.0.0.1:{}", (user == "gate" || user == "probe" ? devices_ : services_).number());
  }

  rig::Child& receive(const Words& more = {}) {
    const Words command = {LARDER_PROGRAM, "receive", "--db", "larder.db", "--client-id", "the-receiver"};
    receiver_.emplace(path(), "receiver", command + options("receiver") + more);
    receiver_->await_log("subscribed to");
    return *receiver_;
  }

 private:
  void write_users(const std::string& file, const Words& users) {
    std::string lines;
    for (const std::string& user : users) {
      lines += fmt::format("{0}:secret of {0}\n", user);
      rig::write_file(path() / (user + ".password"), fmt::format("\xEF\xBB\xBFsecret of {}\r\n", user));
    }
    rig::write_file(path() / file, lines);
    REQUIRE(run({rig::find_program("mosquitto_passwd"), "-U", file}).status == 0);
  }

  void start() {
    process_.emplace(path(), "broker", Words{rig::find_program("mosquitto"), "-c", "shipped.conf"});
    process_->await_log(" running");
  }

  rig::Port devices_;
  rig::Port services_;
  Authority ca_{path(), "ca"};
  std::optional<rig::Child> process_;
  std::optional<rig::Child> receiver_;
};

// Connects with this will, and vanishes.
void die_with_will(const cli::BrokerAccess& access, const std::string& topic, const std::string& payload) {
  bool is_accepted = false;
  const std::unique_ptr<mosquitto, void (*)(mosquitto*)> client(mosquitto_new("dying", true, &is_accepted),
                                                                mosquitto_destroy);
  mosquitto_connect_callback_set(client.get(),
                                 [](mosquitto*, void* flag, int code) { *static_cast<bool*>(flag) = code == 0; });
  REQUIRE(access.apply(client.get()) == 0);
  REQUIRE(mosquitto_will_set(client.get(), topic.c_str(), static_cast<int>(payload.size()), payload.data(), 1, true) ==
          0);
  REQUIRE(mosquitto_connect(client.get(), access.host.c_str(), access.port, 30) == 0);
  REQUIRE(rig::eventually([&] { return mosquitto_loop(client.get(), 0, 1) == 0 && is_accepted; }));
}

Words topics_heard_by(const Peer& peer) {
  Words topics;
  for (const cli::MqttMessage& message : peer.heard()) topics.push_back(message.topic);
  return topics;
}

}  // namespace

TEST_CASE("under the shipped rules each party can do its own job") {
  ShippedBroker broker;
  Peer reader(broker.as("reader"), {"larder/#", "$SYS/broker/publish/messages/dropped"});
  rig::Child& receiver = broker.receive({"--republish", "--group", "g"});

  // The user name is the device's id, and the password is in the environment.
  const Finished sent =
      broker.run({rig::find_program("env"), "LARDER_PASSWORD=secret of gate", LARDER_PROGRAM, "send", "--broker",
                  broker.url_for("gate"), "--ca-file", "ca.pem", "--device", "gate", "--journal", "j"},
                 numbered_reading(1));
  REQUIRE(sent.status == 0);
  broker.require_stored_in_order({numbered_reading(1)});
  reader.await_count("larder/gate/stored/main", 1);
  reader.await_count("larder/gate/latest/main", 1);
  reader.await_count("$SYS/broker/publish/messages/dropped", 1);
  // Only if the receiver's markers come back to it.
  REQUIRE(rig::eventually([&] { return broker.database().number("SELECT until_at FROM listening") != 0; }));

  Peer gate(broker.as("gate"), {"larder/gate/down/+"});
  rig::Child command(
      broker.path(), "order",
      Words{LARDER_PROGRAM, "command", "open", "--device", "gate", "--id", "1"} + broker.options("operator"));
  gate.await_count("larder/gate/down/command", 1);
  gate.publish("larder/gate/up/result", R"({"id":"1","outcome":"done"})");
  REQUIRE(command.wait() == 0);
  gate.deliver("gate", one_reading_batch(1, "[]"), "bad");
  reader.await_count("larder/gate/missing/bad", 1);

  const Words forget = {LARDER_PROGRAM, "forget", "--device", "gate"};
  const Finished denied = broker.run(forget + broker.options("reader"));
  REQUIRE(denied.status == 77);
  REQUIRE_THAT(denied.log, Contains("does not let this user"));
  const Finished forgotten = broker.run(forget + broker.options("operator"));
  REQUIRE(forgotten.status == 0);
  REQUIRE_THAT(forgotten.output, Contains("cleared larder/gate/latest/main"));
  REQUIRE_THAT(sent.log + receiver.log() + command.log() + forgotten.log, !Contains("secret"));
}

TEST_CASE("under the shipped rules a device neither speaks for another party nor hears one") {
  ShippedBroker broker;
  broker.receive({"--republish"});
  Peer reader(broker.as("reader"), {"larder/#"});
  Peer gate(broker.as("gate"), {"larder/gate/down/+"});
  die_with_will(broker.as("probe"), "larder/gate/down/receipt", "forged");
  die_with_will(broker.as("probe"), "larder/probe/up/link", "its own will");
  reader.await_count("larder/probe/up/link", 1);
  Peer probe(broker.as("probe"), {"#", "$SYS/#"});

  probe.publish("larder/gate/up/data/main", one_reading_batch(7));
  for (const std::string device : {"gate", "probe"}) {
    for (const std::string leaf : {"down/receipt", "down/command", "down/time", "latest/main", "stored/main"}) {
      probe.publish(fmt::format("larder/{}/{}", device, leaf), "forged", true);
    }
  }
  probe.publish("larder/gate/up/link", "forged", true);

  // Honest traffic follows on the same paths, so whatever got through has arrived by its end.
  gate.deliver("gate", one_reading_batch(1));
  probe.deliver("probe", one_reading_batch(1));
  reader.await_count("larder/probe/latest/main", 1);
  REQUIRE(broker.database().run("SELECT device, seq FROM readings ORDER BY device") ==
          std::vector<Words>{{"gate", "1"}, {"probe", "1"}});
  REQUIRE(topics_heard_by(gate) == Words{"larder/gate/down/receipt"});
  REQUIRE(topics_heard_by(probe) == Words{"larder/probe/down/receipt"});
  for (const Peer* peer : {&reader, &gate, &probe}) {
    for (const cli::MqttMessage& message : peer->heard()) REQUIRE(message.payload != "forged");
  }
}

TEST_CASE("under the shipped rules a device's client id takes over no other session") {
  ShippedBroker broker;
  rig::Child& receiver = broker.receive();
  Peer gate(broker.as("gate"), {"larder/gate/down/+"}, "gate");
  for (const std::string id : {"gate", "the-receiver"}) {
    const Peer probe(broker.as("probe"), {"#"}, id);
    gate.deliver("gate", one_reading_batch(1));
  }
  REQUIRE_THAT(receiver.log(), !Contains("waiting for the broker"));

  // The services' port lets a client choose its id, but not a device in.
  const Finished run = broker.run({LARDER_PROGRAM, "forget", "--device", "gate", "--broker", broker.url_for("operator"),
                                   "--ca-file", "ca.pem", "--username", "probe", "--password-file", "probe.password"});
  REQUIRE_THAT(run.log, Contains("refused the login of probe"));
}

TEST_CASE("with the shipped lines for client certificates, the common name is the device id") {
  ShippedBroker broker(true);
  broker.receive();
  const cli::BrokerAccess access =
      cli::resolve_broker({broker.url_for("gate"),
                           {broker.path() / "ca.pem", broker.path() / "a4:cf:12.pem", broker.path() / "a4:cf:12.key"},
                           "gate",
                           ""});
  Peer device(access, {"larder/+/down/+"}, "the-receiver");
  device.publish("larder/gate/up/data/main", one_reading_batch(1));
  device.deliver("a4:cf:12", one_reading_batch(1));
  REQUIRE(broker.database().run("SELECT device FROM readings") == std::vector<Words>{{"a4:cf:12"}});
}

TEST_CASE("a refused login is named, and the password is not") {
  ShippedBroker broker;
  rig::write_file(broker.path() / "receiver.password", "wrong secret");
  rig::write_file(broker.path() / "gate.password", "wrong secret");
  const Words send = Words{LARDER_PROGRAM, "send", "--device", "gate", "--journal"};
  const Words order = {LARDER_PROGRAM, "command", "open", "--device", "gate"};
  for (const Words& command :
       {Words{LARDER_PROGRAM, "receive", "--db", "larder.db"} + broker.options("receiver"),
        send + Words{"j"} + broker.options("gate"), send + Words{"j", "--mqtt5"} + broker.options("gate"),
        order + broker.options("receiver")}) {
    rig::Child child(broker.path(), "client", command);
    child.await_log("wrong user name or password");
    REQUIRE_THAT(child.log(), !Contains("secret"));
  }
  for (const std::string user : {"gate", "operator"}) {
    const Finished anonymous = broker.run(order + Words{"--broker", broker.url_for(user), "--ca-file", "ca.pem"});
    REQUIRE(anonymous.status == 69);
    REQUIRE_THAT(anonymous.log, Contains("wants a --username"));
  }
}

TEST_CASE("the shipped broker keeps an absent receiver's queue through a restart, up to its limits") {
  ShippedBroker broker;
  REQUIRE(broker.receive().terminate() == 0);
  {
    Peer gate(broker.as("gate"), {});
    for (int seq = 1; seq < 5200; ++seq) {
      gate.connection().publish_for_ack({"larder/gate/up/data/main", one_reading_batch(seq)});
    }
    gate.publish("larder/gate/up/data/main", one_reading_batch(5200));
    gate.connection().publish_for_ack({"larder/gate/up/status", std::string(size_t{1} << 20, ' ')});
    REQUIRE(rig::eventually([&] { return !gate.poll(); }));
  }
  broker.restart();
  broker.receive();
  // The receiver's own unacknowledged marker may hold a place.
  REQUIRE(rig::eventually([&] { return broker.stored() >= 4990; }));
  Peer gate(broker.as("gate"), {"larder/gate/down/+"});
  gate.publish("larder/gate/up/data/main", one_reading_batch(6000));
  REQUIRE(rig::eventually([&] { return broker.database().number("SELECT max(seq) FROM readings") == 6000; }));
  REQUIRE(broker.stored() <= 5001);
}

}  // namespace larder::test
