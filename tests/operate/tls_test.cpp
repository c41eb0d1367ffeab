// mqtts:// against real mosquitto, and a broker that does not answer, for every command that connects.
#include <sys/socket.h>

#include "operate/authority.hpp"
#include "operate/peer.hpp"

namespace larder::test {
namespace {

// Beside the rig's plain port, the broker has a TLS one. Its certificate is broker.pem.
struct TlsRig {
  explicit TlsRig(const std::string& settings = "")
      : rig(fmt::format("listener {} 127.0.0.1\ncertfile broker.pem\nkeyfile broker.key\n{}", port.number(),
                        settings)) {}

  [[nodiscard]] Words broker(const std::string& host = "127.0.0.1") const {
    return {"--broker", fmt::format("mqtts://{}:{}", host, port.number())};
  }
  [[nodiscard]] Words trusting_ca() const { return broker() + Words{"--ca-file", ca.file()}; }

  void start(const std::string& alt_name = "IP:127.0.0.1", int days = 2) {
    ca.issue("broker", alt_name, days);
    rig.broker().start();
    REQUIRE(rig::eventually([this] { return rig::connect_to_loopback(port.number()).has_value(); }));
  }

  rig::Port port;
  TestRig rig;
  Authority ca{rig.path(), "ca"};
};

Words larder_forget() { return {LARDER_PROGRAM, "forget", "--device", "d"}; }
Words larder_command() { return {LARDER_PROGRAM, "command", "--device", "d", "open"}; }
Words larder_receive() { return {LARDER_PROGRAM, "receive", "--db", "larder.db"}; }
Words larder_send() { return {LARDER_PROGRAM, "send", "--device", "d", "--journal", "j", "--journal-size", "131072"}; }

// The two that run for ever keep trying, and lose nothing. The other two end at once.
void require_all_refuse(TestRig& rig, const Words& options, const std::string& cause) {
  rig::Child receiver(rig.path(), "receiver", larder_receive() + options);
  rig::Child sender(rig.path(), "sender", larder_send() + options + Words{"--echo"});
  sender.write("{\"a\":1}\n");
  const Finished command = rig.run(larder_command() + options);
  REQUIRE_THAT(command.log, Contains("was not sent") && Contains(cause));
  REQUIRE(command.status == 69);
  const Finished forget = rig.run(larder_forget() + options);
  REQUIRE_THAT(forget.log, Contains(cause));
  REQUIRE(forget.status == 77);

  receiver.await_log(cause);
  REQUIRE(receiver.terminate() == 0);
  sender.await_log(cause);
  REQUIRE(sender.terminate() == 75);
}

}  // namespace

TEST_CASE("readings cross TLS with a client certificate, and the broker's name is checked") {
  TlsRig tls("cafile ca.pem\nrequire_certificate true");
  tls.ca.issue("client", "DNS:client");
  tls.start("DNS:localhost");
  const Words options = tls.broker("localhost") + Words{"--ca-file", "ca.pem", "--cert-file"};
  // As a Windows editor saves it, and with the key in the same file.
  std::string both = "\xEF\xBB\xBF";
  for (const char c : rig::read_file(tls.rig.path() / "client.pem") + rig::read_file(tls.rig.path() / "client.key")) {
    both += c == '\n' ? "\r\n" : std::string(1, c);
  }
  rig::write_file(tls.rig.path() / "both.pem", both);

  rig::Child receiver(tls.rig.path(), "receiver", larder_receive() + options + Words{"both.pem"});
  receiver.await_log("subscribed to");
  Words lines;
  std::string input;
  for (size_t n = 1; n <= 300; ++n) input += lines.emplace_back(numbered_reading(n)) + '\n';
  const Words sending = larder_send() + options + Words{"client.pem", "--key-file", "client.key", "--pace", "eager"};
  REQUIRE(tls.rig.run(sending, input).status == 0);
  tls.rig.require_stored_in_order(lines);

  // A connection that breaks later is not blamed on the certificate.
  tls.rig.broker().kill();
  receiver.await_log("waiting for the broker");
  REQUIRE_THAT(receiver.log(), !Contains("certificate"));
}

TEST_CASE("without --ca-file, the system's store decides") {
  TlsRig tls;
  tls.start();
  require_all_refuse(tls.rig, tls.broker(), "not signed by a trusted CA");
  const Words with_store = {rig::find_program("env"), "SSL_CERT_FILE=" + tls.ca.file()};
  REQUIRE(tls.rig.run(with_store + larder_forget() + tls.broker()).status == 0);

  // With --ca-file, it does not.
  const Words other = {"--ca-file", Authority(tls.rig.path(), "other").file()};
  REQUIRE_THAT(tls.rig.run(with_store + larder_forget() + tls.broker() + other).log, Contains("trusted CA"));
}

TEST_CASE("a certificate for another host is refused") {
  TlsRig tls;
  tls.start("DNS:broker.invalid,IP:127.0.0.2");
  require_all_refuse(tls.rig, tls.trusting_ca(), "not for the host name 127.0.0.1");
  const Words by_name = tls.broker("localhost") + Words{"--ca-file", "ca.pem"};
  REQUIRE_THAT(tls.rig.run(larder_forget() + by_name).log, Contains("not for the host name localhost"));
}

TEST_CASE("an expired certificate is refused") {
  TlsRig tls;
  tls.start("IP:127.0.0.1", -1);
  require_all_refuse(tls.rig, tls.trusting_ca(), "has expired");
}

TEST_CASE("a broker's refusal of the client certificate is explained") {
  TlsRig tls("cafile ca.pem\nrequire_certificate true");
  tls.start();
  require_all_refuse(tls.rig, tls.trusting_ca(), "requires a client certificate");
  Authority(tls.rig.path(), "other").issue("stranger", "DNS:stranger");
  const Words stranger = {"--cert-file", "stranger.pem", "--key-file", "stranger.key"};
  REQUIRE_THAT(tls.rig.run(larder_forget() + tls.trusting_ca() + stranger).log, Contains("does not trust the CA"));
}

TEST_CASE("the wrong scheme for a port is pointed out") {
  TlsRig tls;
  tls.start();
  const Words tls_on_plain = {"--broker", fmt::format("mqtts://127.0.0.1:{}", tls.rig.broker().port())};
  REQUIRE_THAT(tls.rig.run(larder_forget() + tls_on_plain).log, Contains("speak TLS on this port?"));
  REQUIRE_THAT(tls.rig.run(larder_forget() + Words{"--broker", tls.port.mqtt_url()}).log, Contains("need mqtts://?"));
}

TEST_CASE("unusable TLS files are refused before anything is created") {
  TlsRig tls;
  tls.ca.issue("client", "DNS:client");
  tls.ca.openssl({"pkey", "-in", "client.key", "-aes128", "-passout", "pass:locked", "-out", "locked.key"});
  const auto require_refused = [&](const Words& options, int status, const std::string& cause) {
    const Finished run = tls.rig.run(larder_send() + options);
    REQUIRE_THAT(run.log, Contains(cause));
    REQUIRE(run.status == status);
    REQUIRE(!std::filesystem::exists(tls.rig.path() / "j"));
  };
  const Words with_key = tls.broker() + Words{"--cert-file", "client.pem", "--key-file"};
  require_refused(tls.broker() + Words{"--ca-file", "absent"}, 66, "--ca-file absent: No such file");
  require_refused(tls.broker() + Words{"--ca-file", "ca.key"}, 65, "holds no certificate");
  require_refused(tls.broker() + Words{"--ca-file", ""}, 64, "is empty");
  require_refused(with_key + Words{"ca.key"}, 65, "this certificate's key");
  require_refused(with_key + Words{"locked.key"}, 65, "unencrypted");
  require_refused({"--broker", tls.port.mqtt_url(), "--ca-file", "ca.pem"}, 64, "mqtts://");
}

TEST_CASE("a host that never answers holds no command past its time-out or a stop") {
  // Linux drops the SYN once a listener's queue is full. A blocking connect would then wait for over two minutes,
  // which is longer than the rig's patience.
  const rig::Port port;
  rig::checked(::listen(port.fd(), 0), "listen");
  const auto filler = rig::connect_to_loopback(port.number());
  REQUIRE(filler);
  TestRig rig;
  const Words broker = {"--broker", port.mqtt_url()};
  const Words briefly = broker + Words{"--timeout", "1"};

  rig::Child receiver(rig.path(), "receiver", larder_receive() + broker);
  rig::Child command(rig.path(), "order", larder_command() + briefly);
  rig::Child forget(rig.path(), "forget", larder_forget() + briefly);
  REQUIRE(rig.run(larder_send() + briefly, "{}\n").status == 75);
  REQUIRE(command.wait() == 69);
  REQUIRE_THAT(command.log(), Contains("did not answer"));
  REQUIRE(forget.wait() == 69);
  receiver.await_log("metrics");
  REQUIRE(receiver.terminate() == 0);
}

}  // namespace larder::test
