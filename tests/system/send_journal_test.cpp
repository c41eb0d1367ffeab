// How `larder send` keeps its journal, and how it ends.
#include "support/test_rig.hpp"

namespace larder::test {

TEST_CASE("send exits 75 at its time-out, and a later run with no input sends the rest") {
  TestRig rig;
  rig.start_sender({"--timeout", "1"});
  rig.give(20);
  REQUIRE(rig.sender().finish() == 75);

  rig.start_backend();
  REQUIRE(rig.run(rig.send_command({})).status == 0);
  rig.require_exactly_once(20);
}

TEST_CASE("send delivers what an earlier release left pending in its journal file, and goes on in the same stream") {
  const auto [file, stream] = GENERATE(table<std::string, std::string>(
      {{"send-0.1.0.journal", "a6c7bdc80076ea96"}, {"send-0.2.0.journal", "d2c2cbda5f86dcfb"}}));
  TestRig rig;
  // It holds the first 20 numbered readings.
  std::filesystem::copy_file(LARDER_SOURCE_DIR "/tests/system/fixtures/" + file, rig.journal());
  rig.start_backend();
  std::vector<std::string> lines;
  for (size_t n = 1; n <= 22; ++n) lines.push_back(numbered_reading(n));
  REQUIRE(rig.run(rig.send_command({}), lines[20] + '\n' + lines[21] + '\n').status == 0);
  rig.require_stored_in_order(lines);
  CHECK(rig.database().run("SELECT stream FROM streams") == std::vector<std::vector<std::string>>{{stream}});
}

TEST_CASE("send does not take another device's pending readings for its own, unless it is told to") {
  TestRig rig;
  rig.start_sender();
  rig.take(3);
  REQUIRE(rig.sender().terminate() == 75);
  rig.start_backend();
  const auto send_as = [&rig](const std::string& device, const std::vector<std::string>& options = {}) {
    std::vector<std::string> command = rig.send_command(options);
    std::replace(command.begin(), command.end(), rig.layout().device, device);
    return rig.run(command);
  };
  const std::string before = rig::read_file(rig.journal());
  const Finished refused = send_as("other");
  CHECK(refused.status == 65);
  CHECK_THAT(refused.log, Catch::Contains("3 readings pending under another") && Catch::Contains("--adopt-pending"));
  CHECK((rig::read_file(rig.journal()) == before));

  CHECK(send_as("other", {"--adopt-pending"}).status == 0);
  CHECK(send_as("third").status == 0);  // nothing is pending now
  CHECK(rig.database().run("SELECT device, count(*) FROM readings GROUP BY 1") ==
        std::vector<std::vector<std::string>>{{"other", "3"}});
}

TEST_CASE("a journal deleted under a running sender accepts no more, and is delivered") {
  TestRig rig;
  rig.start_sender();
  rig.take(10);
  std::filesystem::remove(rig.journal());
  rig.give(1);
  rig.sender().await_log("the journal was deleted");

  SECTION("once there is a receiver") {
    rig.start_backend();
    REQUIRE(rig.sender().wait() == 74);
    REQUIRE(rig.sender().log().find("not in the journal from line 11") != std::string::npos);
    rig.require_exactly_once(10);
  }
  SECTION("or counted, where the run ends first") {
    REQUIRE(rig.sender().terminate() == 74);
    REQUIRE(rig.sender().log().find("deleted while in use, with 10 pending") != std::string::npos);
  }
}

TEST_CASE("on a full journal send waits, and goes on when receipts make room") {
  constexpr size_t journal_bytes = size_t{64} << 10;
  constexpr size_t count = 12000;
  TestRig rig;
  rig.start_sender({"--journal-size", std::to_string(journal_bytes)});
  rig.give(count);
  REQUIRE(rig::eventually([&] {
    rig.sender().advance();
    return rig.sender().log().find("full") != std::string::npos || !rig.sender().running();
  }));
  REQUIRE(rig.sender().running());
  REQUIRE(rig.sender().advance() > 0);

  rig.start_backend();
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(count);
  REQUIRE(std::filesystem::file_size(rig.journal()) == journal_bytes);
}

TEST_CASE("send and receive meet under a prefix of several levels") {
  TestRig rig;
  rig.broker().start();
  rig.start_receiver({"--prefix", "farm/north"}).await_log("subscribed to");
  rig.start_sender({"--prefix", "farm/north"});
  rig.give(5);
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(5);
}

}  // namespace larder::test
