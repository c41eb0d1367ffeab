// `larder receive` on a real broker, with the test as the device.
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "rig/probe.hpp"
#include "support/databases.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

class HandDevice {
 public:
  explicit HandDevice(TestRig& rig) : probe_(rig.broker().port(), {"larder/sensor-1/down/#"}) { probe_.await_ready(); }

  void publish(const std::string& subtopic, const std::string& payload) {
    REQUIRE(probe_.publish("larder/sensor-1/up/" + subtopic, payload));
  }

  // A batch of the one reading `seq`, out of `head` on the device.
  void send(int seq, int head = 0, int64_t ts = 1'700'000'000'000) {
    publish("data/main", fmt::format(R"({{"v":1,"stream":"5c1e9a40d2b37f08","first":{0},"last":{0},"head":{1},)"
                                     R"("token":"t{0}","records":[{{"seq":{0},"ts":{2},"values":{{}}}}]}})",
                                     seq, std::max(seq, head), ts));
  }

  // Sends it and returns its receipt.
  nlohmann::json deliver(int seq, int head = 0, int64_t ts = 1'700'000'000'000) {
    const size_t before = receipts();
    send(seq, head, ts);
    return next("receipt", before);
  }

  // Once this returns, whatever the receiver sent before its answer has arrived.
  nlohmann::json ask_time() {
    const size_t before = down("time").size();
    publish("time", R"({"token":"what time"})");
    return next("time", before);
  }

  size_t receipts() { return down("receipt").size(); }

 private:
  const std::vector<std::string>& down(const std::string& subtopic) {
    return probe_.payloads("larder/sensor-1/down/" + subtopic);
  }

  nlohmann::json next(const std::string& subtopic, size_t seen) {
    REQUIRE(rig::eventually([&] { return down(subtopic).size() > seen; }));
    return nlohmann::json::parse(down(subtopic)[seen]);
  }

  rig::Probe probe_;
};

// Seq 1 is stored, and the database has just become unwritable.
void require_no_receipt_and_a_reason(TestRig& rig, HandDevice& device, const std::string& reason) {
  device.send(2);
  rig.receiver().await_log(reason);
  device.ask_time();
  REQUIRE(device.receipts() == 1);
}

void limit_file_size(pid_t pid, rlim_t bytes) {
  rlimit limit{};
  rig::checked(::prlimit(pid, RLIMIT_FSIZE, nullptr, &limit), "prlimit");
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  rig::checked(::prlimit(pid, RLIMIT_FSIZE, &limit, nullptr), "prlimit");
}

}  // namespace

TEST_CASE("receive commits, then sends a receipt that echoes the batch") {
  TestRig rig;
  rig.start_backend();
  const nlohmann::json receipt = HandDevice(rig).deliver(1);
  rig.receiver().kill();

  REQUIRE(rig.stored() == 1);
  REQUIRE(receipt.at("stream") == "5c1e9a40d2b37f08");
  REQUIRE(receipt.at("first") == 1);
  REQUIRE(receipt.at("last") == 1);
  REQUIRE(receipt.at("token") == "t1");
  REQUIRE(receipt.at("through") == 1);
}

TEST_CASE("receive waits for a broker that is not up yet") {
  TestRig rig;
  rig.start_receiver().await_log("waiting for the broker");
  rig.broker().start();
  rig.receiver().await_log("subscribed to");
  REQUIRE(HandDevice(rig).deliver(1).at("through") == 1);
}

TEST_CASE("receive subscribes again to a broker that restarted without its session") {
  TestRig rig;
  rig.start_backend();
  HandDevice(rig).deliver(1);
  rig.broker().kill();
  rig.broker().start();

  HandDevice device(rig);
  REQUIRE(rig::eventually([&] {
    device.send(2);
    return device.receipts() > 0;
  }));
  REQUIRE(rig.stored() == 2);
}

TEST_CASE("receive keeps its session, so the broker queues for it while it restarts") {
  TestRig rig("queue_qos0_messages true");
  rig.start_backend();
  HandDevice device(rig);
  REQUIRE(rig.receiver().terminate() == 0);
  device.send(1);
  rig.start_receiver();
  REQUIRE(rig::eventually([&] { return device.receipts() == 1; }));
  REQUIRE(rig.stored() == 1);
}

TEST_CASE("receive sends no receipt while the database is locked, says why, and recovers") {
  TestRig rig;
  rig.start_backend();
  HandDevice device(rig);
  device.deliver(1);

  rig::Database other_program = rig.database();
  other_program.run("BEGIN EXCLUSIVE");
  require_no_receipt_and_a_reason(rig, device, "locked");
  other_program.run("ROLLBACK");

  REQUIRE(device.deliver(2).at("through") == 2);
  REQUIRE(rig.stored() == 2);
}

// A limit on file size stands in for a full disk: it needs no privilege, and it fails the same writes.
TEST_CASE("receive sends no receipt while the database cannot grow, says why, and recovers") {
  TestRig rig;
  rig.start_backend();
  HandDevice device(rig);
  device.deliver(1);

  limit_file_size(rig.receiver().pid(), 4096);
  require_no_receipt_and_a_reason(rig, device, "cannot write the database");
  REQUIRE(rig.stored() == 1);
  limit_file_size(rig.receiver().pid(), RLIM_INFINITY);

  REQUIRE(device.deliver(2).at("through") == 2);
  REQUIRE(rig.stored() == 2);
}

TEST_CASE("a malformed message is logged, gets no receipt and disturbs nothing") {
  const std::vector<std::string> malformed{
      "",
      "not JSON \xFF\xFE",
      "[1,2,3]",
      std::string(100'000, '['),
      R"({"v":1,"stream":"5c1e9a40d2b37f08","first":1,"last":1,"head":1,"token":"t","records":[)",
      R"({"v":1,"stream":"5c1e9a40d2b37f08","first":9,"last":2,"head":9,"token":"t","records":[]})",
      R"({"v":1,"first":1,"last":0,"head":0,"token":"t","records":[]})",
  };
  TestRig rig;
  rig.start_backend();
  HandDevice device(rig);
  for (const std::string& payload : malformed) {
    CAPTURE(payload.substr(0, 100));
    const size_t logged = rig.receiver().log().size();
    device.publish("data/main", payload);
    REQUIRE(rig::eventually([&] { return rig.receiver().log().find("malformed", logged) != std::string::npos; }));
  }

  REQUIRE(device.deliver(1).at("token") == "t1");
  REQUIRE(device.receipts() == 1);
  REQUIRE(rig.stored() == 1);
}

TEST_CASE("receive answers a time request with its token and the time") {
  TestRig rig;
  rig.start_backend();
  HandDevice device(rig);
  const int64_t before = unix_now_ms();
  const nlohmann::json answer = device.ask_time();

  REQUIRE(answer.at("token") == "what time");
  REQUIRE(answer.at("now") >= before);
  REQUIRE(answer.at("now") <= unix_now_ms());
}

TEST_CASE("a receiver whose clock is two days behind keeps a device's time, and says so") {
  TestRig rig;
  rig.broker().start();
  // The library itself, since the `faketime` command would stay between us and the receiver.
  const std::string preload = rig.run({rig::find_program("faketime"), "now", "printenv", "LD_PRELOAD"}).output;
  rig::Child receiver(rig.path(), "slow-receiver",
                      {rig::find_program("env"), "LD_PRELOAD=" + preload.substr(0, preload.find('\n')), "FAKETIME=-2d",
                       "DONT_FAKE_MONOTONIC=1", "ASAN_OPTIONS=verify_asan_link_order=0", LARDER_PROGRAM, "receive",
                       "--broker", rig.broker().url(), "--db", "larder.db", "--metrics", "off"});
  receiver.await_log("subscribed to");
  HandDevice device(rig);
  const int64_t taken = unix_now_ms();
  device.deliver(1, 1, taken);
  receiver.await_log("clocks disagree: sensor-1 gives times 2 d ahead of this machine's clock");
  REQUIRE(rig.database().number("SELECT device_ts FROM readings") == taken);
  REQUIRE_THAT(rig.run({LARDER_PROGRAM, "status", "--db", "larder.db", "--check"}).output,
               Catch::Contains("gave times 2 d ahead of the receiver's clock"));

  receiver.kill();
  rig.start_receiver().await_log("subscribed to");
  device.deliver(1, 1, taken);
  REQUIRE(rig.database().number("SELECT ts FROM readings WHERE device_ts IS NULL") == taken);
}

TEST_CASE("a user who may write nothing can read a database of the first release") {
  namespace fs = std::filesystem;
  TestRig rig;
  const Scratch folder;
  const std::string db = schema_1_database("sqlite", folder);
  const std::string before = rig::read_file(db);
  fs::permissions(db, fs::perms(0444));
  fs::permissions(folder.path(), fs::perms(GENERATE(0555, 0777)));
  const auto output_of = [&](std::vector<std::string> command) {
    command.insert(command.end(), {"--db", db});
    command.insert(command.begin(), LARDER_PROGRAM);
    // Root would otherwise ignore the permissions.
    if (::geteuid() == 0)
      command.insert(command.begin(), {rig::find_program("setpriv"), "--bounding-set=-dac_override"});
    const Finished finished = rig.run(command);
    CHECK(finished.log.empty());
    return finished.output;
  };
  CHECK_THAT(output_of({"status", "--json"}), Catch::Contains(R"("total":{"stored":5,)"));
  CHECK_THAT(output_of({"export", "--format", "jsonl"}), Catch::Contains(R"("values":{"temp_c":11.7})"));
  output_of({"report", "--out", "report.html"});
  CHECK(fs::exists(rig.path() / "report.html"));
  CHECK((rig::read_file(db) == before));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  fs::permissions(folder.path(), fs::perms::owner_all);
}

TEST_CASE("status counts what is stored and what is still on the device") {
  TestRig rig;
  rig.start_backend();
  HandDevice device(rig);
  device.deliver(10, 10);
  device.deliver(1, 10);

  const Finished status = rig.run({LARDER_PROGRAM, "status", "--db", "larder.db", "--json"});
  REQUIRE(status.status == 0);
  const nlohmann::json ledger = nlohmann::json::parse(status.output).at("devices").at(0);
  REQUIRE(ledger.at("device") == "sensor-1");
  REQUIRE(ledger.at("stored") == 2);
  REQUIRE(ledger.at("pending") == 8);
  REQUIRE(ledger.at("lost") == 0);
}

TEST_CASE("a user who may not write the database can export after a cursor, and leaves no file beside it") {
  namespace fs = std::filesystem;
  TestRig rig;
  const Scratch folder;
  const std::string db = schema_1_database("sqlite", folder);
  REQUIRE(rig.run({LARDER_PROGRAM, "upgrade", "--db", db, "--no-backup"}).status == 0);
  fs::permissions(db, fs::perms(0444));
  std::vector<std::string> command{LARDER_PROGRAM, "export",  "--db", db,           "--format",
                                   "jsonl",        "--after", "0",    "--consumer", "me"};
  if (::geteuid() == 0) command.insert(command.begin(), {rig::find_program("setpriv"), "--bounding-set=-dac_override"});
  const Finished exported = rig.run(command);
  CHECK(exported.status == 0);
  CHECK_THAT(exported.output, Catch::Contains(R"("values":{"temp_c":11.7})"));
  CHECK_THAT(exported.log, Catch::Contains("`larder prune` may not wait"));
  CHECK(!fs::exists(db + "-wal"));
}

}  // namespace larder::test
