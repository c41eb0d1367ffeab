// Several runs of `larder send` on one journal.
#include <larder/flash/file_flash.hpp>
#include <list>

#include "support/four_key_backend.hpp"
#include "system/send_lines.hpp"

namespace larder::test {
namespace {

size_t echoed_seqs(const rig::Child& run) {
  const std::string output = run.output();
  return static_cast<size_t>(std::count(output.begin(), output.end(), '\n'));
}

}  // namespace

TEST_CASE("a second send hands its lines to the first, and exits as it would have alone") {
  TestRig rig;
  rig.start_sender();
  rig.take(10);
  const Finished offline = rig.run(rig.send_command({"--timeout", "0", "--echo"}), numbered_lines(11, 12));
  CHECK(offline.status == 75);
  CHECK(offline.output == "11\n12\n");

  rig.start_backend();
  CHECK(rig.run(rig.send_command({}), numbered_lines(13, 13)).status == 0);
  CHECK(rig.stored() == 13);
  const Finished bad = rig.run(rig.send_command({"--time-key", "at"}), "oops\n{\"n\":14,\"at\":1772352000}\n");
  CHECK(bad.status == 65);
  CHECK_THAT(bad.log, Catch::Contains("line 1 refused"));
  CHECK(rig.database().number("SELECT ts FROM readings WHERE seq = 14") == 1'772'352'000'000);

  REQUIRE(rig.sender().finish() == 0);
  require_each_number_once(rig, 14);
  CHECK(rig::eventually([&] { return rig.database().number("SELECT coalesce(sum(count), 0) FROM refusals") == 1; }));
  CHECK(!std::filesystem::exists(rig.path() / "journal.socket"));
}

TEST_CASE("a journal keeps its child key for runs that give none, until it is turned off") {
  TestRig rig;
  rig.start_backend();
  using Options = TestRig::Options;
  for (const Options& options : {Options{"--child-key", "id"}, Options{}, Options{"--child-key", "none"}, Options{}})
    REQUIRE(rig.run(rig.send_command(options), "{\"id\":7}\n").status == 0);
  CHECK(rig.database().run("SELECT coalesce(child, '-') FROM readings ORDER BY seq") ==
        std::vector<rig::Database::Row>{{"7"}, {"7"}, {"-"}, {"-"}});
}

TEST_CASE("a run that changes the child key says so if readings are pending") {
  TestRig rig;
  const auto log_with = [&rig](const std::string& key) {
    return rig.run(rig.send_command({"--child-key", key, "--timeout", "0"}), "{\"id\":7}\n").log;
  };
  CHECK_THAT(log_with("id"), !Catch::Contains("--child-key"));
  CHECK_THAT(log_with("id"), !Catch::Contains("--child-key"));
  CHECK_THAT(log_with("model,id"),
             Catch::Contains("--child-key was id, and is now model,id") && Catch::Contains("the 2 pending"));
  CHECK_THAT(log_with("none"), Catch::Contains("--child-key was model,id, and is now none"));
}

TEST_CASE("the second send takes over when the first ends or is killed") {
  TestRig rig;
  rig.start_sender();
  rig.take(5);
  rig::Child second(rig.path(), "second", rig.send_command({"--echo"}));
  second.write(numbered_lines(6, 10));
  REQUIRE(rig::eventually([&] { return echoed_seqs(second) == 5; }));
  SECTION("killed") {
    rig.sender().kill();
    rig.start_backend();
  }
  SECTION("done") {
    rig.start_backend();
    REQUIRE(rig.sender().finish() == 0);
  }
  second.write(numbered_lines(11, 15));
  second.close_input();
  REQUIRE(second.wait() == 0);
  require_each_number_once(rig, 15);
}

TEST_CASE("guests lose and repeat no line while the run that holds a small journal is killed") {
  constexpr size_t each = 1500;
  TestRig rig;
  rig.start_backend();
  rig.start_sender({"--journal-size", "65536"}).await_log("journal:");
  std::list<rig::Child> guests;
  for (size_t i = 0; i < 3; ++i) {
    const std::string name = "guest" + std::to_string(i);
    rig::write_file(rig.path() / name, numbered_lines(i * each + 1, (i + 1) * each));
    guests.emplace_back(rig.path(), name, rig.send_command({"--echo", name}));
  }
  REQUIRE(rig::eventually([&] { return echoed_seqs(guests.front()) > 0; }));
  rig.sender().kill();
  for (rig::Child& guest : guests) {
    CHECK(guest.wait() == 0);
    CHECK(echoed_seqs(guest) == each);
  }
  require_each_number_once(rig, 3 * each);
}

TEST_CASE("a guest hands over a file of the shortest lines, and of the longest") {
  TestRig rig;
  rig.start_sender().await_log("journal:");
  std::string lines;
  for (int i = 0; i < 20; ++i) lines += fmt::format("{{\"pad\":\"{}\"}}\n", std::string(8181, 'x'));
  for (int i = 0; i < 4000; ++i) lines += "{}\n";
  rig::write_file(rig.path() / "lines", lines);
  const Finished second = rig.run(rig.send_command({"--timeout", "0", "lines"}));
  CHECK_THAT(second.log, Catch::Contains("timed out with 4020 pending"));
}

TEST_CASE("a guest that is killed does not disturb the first") {
  TestRig rig;
  rig.start_sender();
  rig.take(3);
  rig::Child second(rig.path(), "second", rig.send_command({"--echo"}));
  second.write(numbered_lines(4, 6) + "{\"cut\":");
  REQUIRE(rig::eventually([&] { return echoed_seqs(second) == 3; }));
  second.kill();
  rig.start_backend();
  REQUIRE(rig.run(rig.send_command({})).status == 0);
  require_each_number_once(rig, 6);
  REQUIRE(rig.sender().finish() == 0);
}

TEST_CASE("a reading that is declared oversize counts against the run that gave it") {
  TestRig rig("max_packet_size 1024");
  rig.start_sender({"--mqtt5"}).await_log("journal:");
  rig::Child second(rig.path(), "second", rig.send_command({"--echo"}));
  second.write(fmt::format("{{\"pad\":\"{}\"}}\n", std::string(1500, 'x')));
  second.close_input();
  REQUIRE(rig::eventually([&] { return echoed_seqs(second) == 1; }));
  rig.broker().start();
  FourKeyBackend backend(rig.broker().port());
  REQUIRE(rig::eventually([&] {
    backend.answer();
    return !second.running();
  }));
  CHECK(second.wait() == 65);
  CHECK_THAT(second.log(), Catch::Contains("readings declared oversize: 1"));
  CHECK_THAT(rig.sender().log(), Catch::Contains("seq 1 is declared oversize"));
  CHECK(rig.sender().finish() == 0);
}

TEST_CASE("a second send whose readings would go astray is refused, with the option that differs") {
  TestRig rig;
  rig.start_sender({"--child-key", "id"}).await_log("journal:");
  const auto refusal = [&rig](const std::vector<std::string>& options, const std::string& from = "",
                              const char* to = "") {
    std::vector<std::string> command = rig.send_command(options);
    std::replace(command.begin(), command.end(), from, std::string(to));
    const Finished second = rig.run(command);
    CHECK(second.status == 69);
    return second.log;
  };
  CHECK_THAT(refusal({}, "sensor-1", "other"), Catch::Contains("with --device sensor-1"));
  CHECK_THAT(refusal({"--prefix", "farm"}), Catch::Contains("with --prefix larder"));
  CHECK_THAT(refusal({"--child-key", "model"}), Catch::Contains("with --child-key id"));
  CHECK_THAT(refusal({}, rig.link().url(), rig.broker().url().c_str()), Catch::Contains(rig.link().url()));
  CHECK(rig.run(rig.send_command({"--wire", "compact"})).status == 0);
}

TEST_CASE("a journal that another program holds is refused") {
  TestRig rig;
  FileFlash holder;
  REQUIRE(holder.open(rig.journal(), 65536) == FileFlash::Opened::ok);
  const Finished sent = rig.run(rig.send_command({"--timeout", "0"}));
  CHECK(sent.status == 69);
  CHECK_THAT(sent.log, Catch::Contains("in use"));
}

TEST_CASE("the socket has the journal's rights, and is found by any path to the journal, however long") {
  namespace fs = std::filesystem;
  TestRig rig;
  const fs::path journal = rig.path() / std::string(120, 'd') / "journal";
  const fs::perms rights = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::create_directory(journal.parent_path());
  rig::write_file(journal, "");
  fs::permissions(journal, rights);
  fs::create_symlink(journal, rig.journal());
  rig.start_sender().await_log("journal:");

  std::vector<std::string> command = rig.send_command({"--timeout", "0", "--echo"});
  std::replace(command.begin(), command.end(), rig.journal().string(), journal.string());
  CHECK(rig.run(command, "{}\n").output == "1\n");
  for (const char* suffix : {".socket", ".places"})
    CHECK(fs::status(journal.string() + suffix).permissions() == rights);
}

}  // namespace larder::test
