// The ways in which `larder send` ends early, and what it says is left.
#include "system/send_lines.hpp"

namespace larder::test {

TEST_CASE("send with nothing to send and no broker exits 0") {
  TestRig rig;
  REQUIRE(rig.run(rig.send_command({})).status == 0);
}

TEST_CASE("a time-out outranks a bad line, and still leaves the whole file in the journal") {
  TestRig rig;
  rig::write_file(rig.path() / "input.jsonl", "bad\n" + numbered_lines(1, 1000));
  const Finished sent = rig.run(rig.send_command({"--timeout", "0", "input.jsonl"}));
  CAPTURE(sent.log);
  REQUIRE(sent.status == 75);
  REQUIRE(sent.log.find("line 1 refused") != std::string::npos);
  REQUIRE(sent.log.find("1000 pending") != std::string::npos);
}

TEST_CASE("a time-out on a full journal names the line to go on from") {
  constexpr size_t count = 6000;
  TestRig rig;
  rig::write_file(rig.path() / "input.jsonl", numbered_lines(1, count));
  const Finished sent = rig.run(rig.send_command({"--timeout", "0", "--journal-size", "65536", "input.jsonl"}));
  CAPTURE(sent.log);
  REQUIRE(sent.status == 75);
  const std::string words = "not in the journal from line ";
  REQUIRE(sent.log.find(words) != std::string::npos);
  const size_t first = std::stoul(sent.log.substr(sent.log.find(words) + words.size()));

  rig.start_backend();
  rig::write_file(rig.path() / "rest.jsonl", numbered_lines(first, count));
  REQUIRE(rig.run(rig.send_command({"rest.jsonl"})).status == 0);
  std::vector<std::string> lines;
  for (size_t n = 1; n <= count; ++n) lines.push_back(numbered_reading(n));
  rig.require_stored_in_order(lines);
}

TEST_CASE("a time-out in the middle of an array names the item to go on from") {
  TestRig rig;
  std::string array = numbered_lines(1, 6000);
  std::replace(array.begin(), array.end(), '\n', ',');
  array.back() = ']';
  rig::write_file(rig.path() / "input.json", '[' + array);
  const Finished sent =
      rig.run(rig.send_command({"--timeout", "0", "--journal-size", "65536", "--echo", "input.json"}));
  const auto accepted = std::count(sent.output.begin(), sent.output.end(), '\n');
  REQUIRE(sent.status == 75);
  REQUIRE_THAT(sent.log,
               Catch::Contains(fmt::format("from line 1, item {} on", accepted + 1)) && !Catch::Contains("tail"));
}

TEST_CASE("a time-out does not wait for the end of a large file, and send connects before that end") {
  TestRig rig;
  constexpr size_t count = 150'000;
  rig::write_file(rig.path() / "input.jsonl", numbered_lines(1, count));
  const Finished sent = rig.run(rig.send_command({"--timeout", "0", "--echo", "input.jsonl"}));
  const auto accepted = static_cast<size_t>(std::count(sent.output.begin(), sent.output.end(), '\n'));
  REQUIRE(sent.status == 75);
  REQUIRE(accepted < count / 10);
  REQUIRE_THAT(sent.log, Catch::Contains(fmt::format("tail -n +{}", accepted + 1)));

  rig.broker().start();
  rig::Child sender(rig.path(), "sender", rig.send_command({"--echo", "input.jsonl"}));
  sender.await_log("connected");
  REQUIRE_THAT(sender.output(), !Catch::Contains(std::to_string(count)));
}

TEST_CASE("SIGTERM ends send with 75 while readings are pending, and with 0 once none is") {
  TestRig rig;
  rig.start_sender();
  rig.take(5);
  REQUIRE(rig.sender().terminate() == 75);

  rig.start_backend();
  rig.deliver(0);
  rig.start_sender().await_log("pending 0");
  REQUIRE(rig.sender().terminate() == 0);
  rig.require_exactly_once(5);
}

}  // namespace larder::test
