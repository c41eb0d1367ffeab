// `larder prune` and the receiver on a full disk.
#include "server/bench.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

// A small tmpfs in a mount namespace of its own, which other processes reach through its holder's root.
class SmallDisk {
 public:
  SmallDisk()
      : holder_(folder_.path(), "disk",
                {rig::find_program("unshare"), "--map-root-user", "--mount", "sh", "-c",
                 "mkdir disk && mount -t tmpfs -o size=16m tmpfs disk && echo ready >&2 && exec cat"}) {
    REQUIRE(rig::eventually([this] { return !holder_.running() || holder_.log() == "ready\n"; }));
  }

  bool is_mounted() { return holder_.running(); }

  // The command, run with the disk as its working directory.
  [[nodiscard]] std::vector<std::string> inside(std::vector<std::string> command) const {
    const std::string pid = std::to_string(holder_.pid());
    command.insert(command.begin(), {rig::find_program("nsenter"), "--target", pid, "--user", "--mount",
                                     "--preserve-credentials", fmt::format("--wd=/proc/{}/cwd/disk", pid)});
    return command;
  }

 private:
  Scratch folder_;
  rig::Child holder_;
};

}  // namespace

TEST_CASE("prune makes room on a full disk, and the receiver then stores again") {
  SmallDisk disk;
  if (!disk.is_mounted()) {
    WARN("SKIPPED: this user may not mount a tmpfs");
    return;
  }
  TestRig rig;
  rig.broker().start();
  const auto shell = [&](const std::string& script) { return rig.run(disk.inside({"sh", "-c", script})); };
  const auto sql = [&](const std::string& text) {
    return rig.run(disk.inside({"sqlite3", "-cmd", ".timeout 5000", "l.db", text})).output;
  };
  std::optional<rig::Child> receiver;
  const auto start_receiver = [&] {
    receiver.emplace(rig.path(), "receiver",
                     disk.inside({LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", "l.db"}));
    receiver->await_log("subscribed to");
  };
  start_receiver();
  sql("WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 800) INSERT INTO readings "
      "(device, lane, stream, seq, ts, time_quality, received_at, payload) "
      "SELECT 'old', 'main', 'aa', n, 1700000000000, 'synced', 1, hex(zeroblob(1500)) FROM numbers");

  bool has_reserve = true;
  SECTION("beside the receiver, whose log has pages that the file lacks") {
    REQUIRE(shell("truncate --size 6M l.db-reserve").status == 0);  // too little for one transaction and then the file
  }
  SECTION("with the receiver stopped") { REQUIRE(receiver->terminate() == 0); }
  SECTION("with room only for small transactions") {
    REQUIRE(receiver->terminate() == 0);
    REQUIRE(shell("truncate --size 120K l.db-reserve").status == 0);
    has_reserve = false;
  }
  REQUIRE_THAT(shell("cat /dev/zero >filler").log, Catch::Contains("No space left"));

  const Finished pruned = rig.run(disk.inside({LARDER_PROGRAM, "prune", "--db", "l.db", "--before", "2025-01-01"}));
  CAPTURE(pruned.log);
  REQUIRE_THAT(pruned.output, Catch::Contains("Pruned 800 readings"));
  if (!has_reserve) return;
  CHECK(shell("test -s l.db-reserve").status == 0);

  if (!receiver->running()) start_receiver();
  rig.deliver(100);
  CHECK(sql("SELECT count(*) FROM readings") == "100\n");
}

TEST_CASE("a receiver whose log has no room to grow starts it afresh") {
  TestRig rig;
  rig.broker().start();
  rig::Child receiver(rig.path(), "receiver",
                      {rig::find_program("prlimit"), "--fsize=300000", LARDER_PROGRAM, "receive", "--broker",
                       rig.broker().url(), "--db", rig.layout().database});
  receiver.await_log("subscribed to");
  rig.start_sender();
  for (size_t count = 1; receiver.log().find("cannot write the database") == std::string::npos; ++count) {
    rig.give(1);
    rig.await_stored(count);
  }
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(rig.given());
}

}  // namespace larder::test
