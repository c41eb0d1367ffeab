// The times that `larder send` gives its lines, and which of them it calls synced.
#include <csignal>

#include "rig/files.hpp"
#include "rig/probe.hpp"
#include "send/input_age.hpp"
#include "support/test_rig.hpp"
#include "system/occurrences.hpp"

namespace larder::test {
namespace {

using StoredTimes = std::vector<std::string>;

StoredTimes stored_qualities(const TestRig& rig) {
  StoredTimes qualities;
  for (const auto& row : rig.database().run("SELECT time_quality FROM readings ORDER BY seq"))
    qualities.push_back(row[0]);
  return qualities;
}

// Here the passing of time is itself the condition.
void outlast_the_longest_wait() {
  std::this_thread::sleep_for(cli::InputAge::max_wait + std::chrono::milliseconds(200));
}

// `script` is run by the shell, with "$@" for `larder send`.
Finished send_from_shell(TestRig& rig, const std::string& script) {
  // A small journal is quick to make, and a slow start would count as waiting.
  std::vector<std::string> command = rig.send_command({"--timeout", "60", "--journal-size", "65536"});
  command.insert(command.begin(), {"/bin/sh", "-c", script, "sh"});
  Finished sent = rig.run(command);
  CAPTURE(sent.log);
  REQUIRE(sent.status == 0);
  return sent;
}

}  // namespace

TEST_CASE("a line without a time is synced if it has just been written") {
  TestRig rig;
  rig.start_backend();
  const int64_t before = unix_now_ms();
  send_from_shell(rig, R"(echo '{"a":1}' | "$@")");
  send_from_shell(rig, R"(echo '{"a":2}' >new.jsonl; "$@" new.jsonl)");
  send_from_shell(rig, R"(seq -f '{"a":%g}' 3 20 | "$@")");
  REQUIRE(stored_qualities(rig) == StoredTimes(20, "synced"));
  REQUIRE(rig.database().number("SELECT min(ts) FROM readings") >= before - 1000);
  REQUIRE(rig.database().number("SELECT max(ts) FROM readings") <= unix_now_ms() + 1000);
}

TEST_CASE("a gateway whose clock is two days out gets the true time from the receiver") {
  const auto [shift_days, words] = GENERATE(table<int64_t, std::string>({{-2, "behind"}, {2, "ahead of"}}));
  TestRig rig;
  rig.start_backend();
  const int64_t before = unix_now_ms();
  const Finished sent = send_from_shell(
      rig, fmt::format(R"(echo '{{"temp_c":11.7}}' | ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 )"
                       R"(faketime -m --exclude-monotonic -f {:+}d "$@")",
                       shift_days));
  CAPTURE(sent.log);
  const int64_t ts = rig.database().number("SELECT ts FROM readings");
  REQUIRE(ts >= before - 1000);
  REQUIRE(ts <= unix_now_ms() + 1000);
  REQUIRE(stored_qualities(rig) == StoredTimes{"estimated"});
  REQUIRE(std::abs(rig.database().number("SELECT device_ts - ts FROM readings") - shift_days * 86'400'000) < 1000);
  REQUIRE(occurrences(sent.log, words + " the receiver's") == 1);
  REQUIRE_THAT(sent.log, !Catch::Contains("time sources disagree"));
}

TEST_CASE("a line that a producer has dated by a wrong system clock is checked like that clock") {
  TestRig rig;
  rig.start_backend();
  const int64_t before = unix_now_ms();
  rig::write_file(rig.path() / "produce", R"sh(echo "{\"timestamp\":$(date +%s.%N)}" | "$@")sh");
  send_from_shell(
      rig,
      R"(ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 faketime -m --exclude-monotonic -f -2d sh produce "$@")");
  REQUIRE(stored_qualities(rig) == StoredTimes{"estimated"});
  REQUIRE(rig.database().number("SELECT ts FROM readings") >= before - 1000);
}

TEST_CASE("lines keep their own times, and those without a zone get one message that names the option") {
  const std::string zoneless = R"({"time":"2023-03-01 08:00:00","temp":7.5})";
  const std::string input = "{\"ts\":\"2023-03-01T08:00:00Z\",\"temp\":3}\n" + zoneless + '\n' + zoneless + '\n';
  TestRig rig;
  rig.start_backend();
  const Finished sent = rig.run(rig.send_command({}), input);
  CAPTURE(sent.log);
  REQUIRE(sent.status == 0);
  REQUIRE(occurrences(sent.log, "--time-zone") == 1);
  REQUIRE(rig.run(rig.send_command({"--time-zone", "Europe/Berlin"}), zoneless).status == 0);
  REQUIRE(rig.run(rig.send_command({"--time-key", "at"}), R"({"ts":5,"at":"2023-03-01T06:00:00Z"})").status == 0);

  REQUIRE(stored_qualities(rig) == StoredTimes{"synced", "estimated", "estimated", "synced", "synced"});
  REQUIRE(rig.database().run("SELECT ts FROM readings WHERE time_quality = 'synced' ORDER BY seq") ==
          std::vector<rig::Database::Row>{{"1677657600000"}, {"1677654000000"}, {"1677650400000"}});
}

TEST_CASE("an absent receiver is reported at the first request for the time that it leaves unanswered") {
  TestRig rig;
  rig.broker().start();
  rig::Probe backend(rig.broker().port(), {"larder/+/up/#"});
  backend.await_ready();
  rig::write_file(rig.path() / "input.jsonl", R"({"a":1})");
  rig::Child sender(rig.path(), "sender", rig.send_command({"input.jsonl"}));
  sender.await_log("connected, no receipts");
  REQUIRE(backend.payloads("larder/sensor-1/up/time").size() == 1);
  const auto& batches = backend.payloads("larder/sensor-1/up/data/main");
  const auto has_reading = [](const std::string& batch) { return batch.find(R"("a":1)") != std::string::npos; };
  REQUIRE(std::count_if(batches.begin(), batches.end(), has_reading) <= 1);  // so it has not timed out yet
}

TEST_CASE("an unknown --time-zone is refused before a journal is made") {
  TestRig rig;
  const Finished sent = rig.run(rig.send_command({"--time-zone", "Mars/Olympus"}));
  REQUIRE(sent.status == 64);
  REQUIRE_THAT(sent.log, Catch::Contains("--time-zone Mars/Olympus"));
  REQUIRE(!std::filesystem::exists(rig.journal()));
}

TEST_CASE("lines that were in a file or a pipe long before the start are not synced") {
  TestRig rig;
  rig.start_backend();
  send_from_shell(rig, R"(echo '{"a":1}' >old.jsonl; echo '{"a":2}' | { sleep 3.2; "$@"; })");
  // The file's newest line says nothing of its oldest.
  const Finished sent = send_from_shell(rig, R"(echo '{"a":3}' >>old.jsonl; "$@" <old.jsonl)");
  send_from_shell(rig, R"(echo '{"a":4}' >copy.jsonl; touch -d yesterday copy.jsonl; "$@" copy.jsonl)");
  REQUIRE(stored_qualities(rig) == StoredTimes(4, "estimated"));
  REQUIRE(occurrences(sent.log, "flagged estimated") == 1);
}

TEST_CASE("a line that waited while send was stopped is not synced, and the next is") {
  TestRig rig;
  rig.start_backend();
  rig.start_sender().await_log("connected");
  const auto take = [&rig] {
    rig.sender().give(R"({"a":1})");
    rig.sender().await_accepted();
  };
  take();
  rig.sender().signal(SIGSTOP);
  rig.sender().give(R"({"a":1})");
  rig.sender().advance();
  outlast_the_longest_wait();
  rig.sender().signal(SIGCONT);
  rig.sender().await_accepted();
  take();
  REQUIRE(rig.sender().finish() == 0);
  REQUIRE(stored_qualities(rig) == StoredTimes{"synced", "estimated", "synced"});
}

TEST_CASE("a line is as old as its first byte, and a quiet pipe ages nothing") {
  TestRig rig;
  rig.start_backend();
  send_from_shell(rig, R"({ printf '{"a":1'; sleep 3.5; printf '}\n{"a":2}\n'; } | "$@")");
  REQUIRE(stored_qualities(rig) == StoredTimes{"estimated", "synced"});
}

TEST_CASE("lines that wait in the pipe while the journal is full are not synced") {
  constexpr size_t count = 3000;
  TestRig rig;
  rig.start_sender({"--live", "--journal-size", "65536"}).await_log("journal: stream");
  for (size_t n = 1; n <= count; ++n) rig.sender().give(fmt::format(R"({{"n":{},"pad":"{:100}"}})", n, ""));
  rig.sender().advance();
  rig.sender().await_log("the journal is full");
  const size_t journalled = count - rig.sender().advance();
  outlast_the_longest_wait();
  rig.start_backend();
  REQUIRE(rig.sender().finish() == 0);

  rig.require_exactly_once(count);
  // One read of 16 KiB was in hand, with its stamp, when the journal filled.
  const auto last_synced =
      static_cast<size_t>(rig.database().number("SELECT max(seq) FROM readings WHERE time_quality = 'synced'"));
  REQUIRE(last_synced >= journalled);
  REQUIRE(last_synced <= journalled + 16384 / 100);
  REQUIRE(occurrences(rig.sender().log(), "may have waited") == 1);
}

TEST_CASE("a backlog in a pipe or a new file is not synced, and the line that comes after it is") {
  TestRig rig;
  rig.start_backend();
  const Finished copied = send_from_shell(rig, R"(seq -f '{"a":%60g}' 300 >old.jsonl; "$@" old.jsonl)");
  CHECK(occurrences(copied.log, "--live") == 1);
  send_from_shell(rig, R"({ cat old.jsonl; sleep 1; echo '{"a":0}'; } | "$@")");
  StoredTimes expected(600, "estimated");
  expected.emplace_back("synced");
  CHECK(stored_qualities(rig) == expected);
}

TEST_CASE("an uptime is not stored as a date, and is not lost") {
  TestRig rig;
  rig.start_backend();
  const int64_t before = unix_now_ms();
  const std::string lines = R"({"ts":1000000000,"a":1}
{"ts":1000000000,"values":{"a":2}}
{"ts":86400000,"values":{"a":3}})";
  REQUIRE(rig.run(rig.send_command({}), lines).status == 0);
  CHECK(stored_qualities(rig) == StoredTimes{"estimated", "estimated", "received"});
  CHECK(rig.database().number("SELECT min(ts) FROM readings") >= before - 1000);
  CHECK(rig.database().run("SELECT coalesce(payload ->> 'ts', device_ts) FROM readings ORDER BY seq") ==
        std::vector<rig::Database::Row>{{"1000000000"}, {"1000000000"}, {"86400000"}});
}

}  // namespace larder::test
