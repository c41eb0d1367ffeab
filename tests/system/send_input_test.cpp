// What `larder send` makes of its input.
#include <fcntl.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "rig/probe.hpp"
#include "support/test_rig.hpp"
#include "system/occurrences.hpp"

namespace larder::test {
namespace {

std::string with_values(const std::string& values) { return R"({"ts":1700000000000,"values":)" + values + "}"; }

}  // namespace

TEST_CASE("text in any script, quotes, escapes and 64-bit integers arrive unchanged") {
  const std::vector<std::string> values{
      R"({"поле":"почва","畑":"土壌水分","حقل":"تربة","खेत":"मिट्टी","emoji":"🌱👩‍🌾"})",
      R"({"quote":"say \"hi\"","path":"C:\\soil\\","slash":"a\/b","controls":"\b\f\n\r\t\u0000\u001f"})",
      R"({"escaped":"\u00e9\ud83c\udf31\u2028","key \"with\" }":"{\"seq\":1},]"})",
      R"({"sql":"'); DROP TABLE readings; --","format":"%s %n {}","topic":"a/+/#"})",
      R"({"max":9223372036854775807,"min":-9223372036854775808,"unsigned":18446744073709551615})",
      R"({"past_a_double":9007199254740993,"small":5e-324,"digits":0.30000000000000004,"whole":55.0})",
      R"({"none":null,"yes":true,"empty":"","nested":{"list":[1,[2,{}],[]]}})",
  };
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  for (const std::string& text : values) rig.sender().give(with_values(text));
  REQUIRE(rig.sender().finish() == 0);

  rig.require_exactly_once(values.size());
  const auto rows = rig.database().run("SELECT payload FROM readings ORDER BY seq");
  for (size_t i = 0; i < values.size(); ++i) REQUIRE(rows.at(i).at(0) == values[i]);
}

TEST_CASE("readings of 2 KiB arrive whole") {
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  for (size_t i = 0; i < 100; ++i) {
    rig.sender().give(with_values(fmt::format(R"({{"n":{},"text":"{}"}})", i, std::string(2048, 'x'))));
  }
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(100);
}

TEST_CASE("CRLF, a byte-order mark, blank lines and no last line end change nothing") {
  const std::vector<std::string> lines{numbered_reading(1), numbered_reading(2), numbered_reading(3)};
  const std::string saved = "\xEF\xBB\xBF" + lines[0] + "\r\n\r\n \t\r\n" + lines[1] + " \r\n\n" + lines[2];
  const bool from_file = GENERATE(true, false);
  CAPTURE(from_file);
  TestRig rig;
  rig.start_backend();
  rig::write_file(rig.path() / "input.jsonl", saved);

  const Finished sent = from_file ? rig.run(rig.send_command({"input.jsonl"})) : rig.run(rig.send_command({}), saved);
  REQUIRE(sent.status == 0);
  rig.require_stored_in_order(lines);
}

TEST_CASE("a bad line is named by number, the others go on, and the exit status is 65") {
  TestRig rig;
  rig.start_backend();
  const std::string input = numbered_reading(1) + "\n{\"cut\":\n\n" + numbered_reading(2) + "\n[1,2]\n" +
                            "{\"latin1\":\"\xE9\"}\n" + numbered_reading(3) + '\n';
  const Finished sent = rig.run(rig.send_command({}), input);

  REQUIRE(sent.status == 65);
  for (int line = 1; line <= 7; ++line) {
    CAPTURE(line, sent.log);
    const bool named = sent.log.find(fmt::format("line {}", line)) != std::string::npos;
    REQUIRE(named == (line == 2 || line == 5 || line == 6));
  }
  rig.require_stored_in_order({numbered_reading(1), numbered_reading(2), numbered_reading(3)});
}

TEST_CASE("any other JSON object is stamped when it arrives, not when it is sent") {
  TestRig rig;
  const int64_t before = unix_now_ms();
  rig.start_sender().give(R"({"temp_c":11.5})");
  rig.sender().await_accepted();
  const int64_t after = unix_now_ms();
  rig.sender().kill();

  rig.start_backend();
  rig.deliver(0);
  rig.require_exactly_once(1);
  const int64_t ts = rig.database().number("SELECT ts FROM readings");
  constexpr int64_t rounding_ms = 20;
  REQUIRE(ts >= before - rounding_ms);
  REQUIRE(ts <= after + rounding_ms);
  REQUIRE(rig.database().run("SELECT time_quality FROM readings").at(0).at(0) == "estimated");
}

TEST_CASE("NaN, pretty-printed JSON and an array far longer than a line all arrive") {
  std::vector<std::string> lines{R"({"shed":9.1,"pond":null})", numbered_reading(0)};
  std::string input = "{\"shed\":9.1,\"pond\":nan}\n" + nlohmann::json::parse(lines[1]).dump(2) + "\n";
  for (size_t n = 1; n <= 2000; ++n) input += (n == 1 ? '[' : ',') + lines.emplace_back(numbered_reading(n));
  TestRig rig;
  rig.start_backend();
  REQUIRE(rig.run(rig.send_command({}), input + ']').status == 0);
  rig.require_stored_in_order(lines);
}

TEST_CASE("a line that was cut short does not hold back the next") {
  TestRig rig;
  rig.start_sender().write("{\"ts\":1700000000000,\"values\":\n");
  rig.take(1);
  rig.sender().await_log("line 1 refused");
}

TEST_CASE("a whole object is taken without its line end") {
  TestRig rig;
  rig.start_backend();
  rig::Child sender(rig.path(), "sender", rig.send_command({}));
  sender.write(numbered_reading(1));
  REQUIRE(rig::eventually([&] { return rig.stored() == 1; }));
  sender.write('\n' + numbered_reading(2));
  REQUIRE(rig::eventually([&] { return rig.stored() == 2; }));
  sender.close_input();
  REQUIRE(sender.wait() == 0);
  rig.require_stored_in_order({numbered_reading(1), numbered_reading(2)});
}

TEST_CASE("a named pipe serves one writer after another, and a shell's own pipe still ends") {
  TestRig rig;
  rig.start_backend();
  const std::filesystem::path pipe = rig.path() / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  rig::Child sender(rig.path(), "sender", rig.send_command({"pipe"}));
  sender.await_log("journal:");
  std::vector<std::string> lines;
  for (size_t n = 1; n <= 3; ++n) {
    const std::string line = lines.emplace_back(numbered_reading(n));
    {
      const rig::Descriptor writer(rig::checked(::open(pipe.c_str(), O_WRONLY | O_NONBLOCK), "no reader"));
      REQUIRE(::write(writer.get(), line.data(), line.size()) > 0);
    }
    REQUIRE(rig::eventually([&] { return rig.stored() == n; }));
  }
  std::vector<std::string> command = rig.send_command({"/dev/stdin"});
  command.insert(command.begin(), {"/bin/sh", "-c", R"(echo "$0" | "$@")", lines.emplace_back(numbered_reading(4))});
  REQUIRE(rig.run(command).status == 0);
  REQUIRE(sender.terminate() == 0);
  rig.require_stored_in_order(lines);
}

TEST_CASE("an old time under an unusual key gets one message, and --time-key then reads it") {
  TestRig rig;
  rig.start_backend();
  const std::string old = R"({"uplink":{"received_at":"2026-03-01T09:00:00Z+0100"}})"
                          "\n";
  const Finished unnamed = rig.run(rig.send_command({}), old + old);
  CHECK(occurrences(unnamed.log, "use it with --time-key uplink.received_at") == 1);
  CHECK(occurrences(unnamed.log, "line ") == 1);
  REQUIRE(rig.run(rig.send_command({"--time-key", "uplink.received_at"}), old).status == 0);
  const auto rows = rig.database().run("SELECT time_quality, ts = 1772352000000 FROM readings ORDER BY seq");
  CHECK(rows == std::vector<rig::Database::Row>{{"estimated", "0"}, {"estimated", "0"}, {"synced", "1"}});
}

TEST_CASE("a CSV file gets one message that says so") {
  const std::string row = GENERATE(as<std::string>(), "2026-03-01 08:00,11.5", "\"08:00\";\"11,5\"", "08:00\t11.5");
  std::string input;
  for (int i = 0; i < 50; ++i) input += row + "\r\n";
  TestRig rig;
  const Finished sent = rig.run(rig.send_command({}), input);
  CAPTURE(sent.log);
  REQUIRE(sent.status == 65);
  REQUIRE(occurrences(sent.log, " refused: this looks like CSV") == 1);
  REQUIRE(occurrences(sent.log, "line ") == 1);
  REQUIRE(occurrences(sent.log, "lines refused: 50") == 1);
}

TEST_CASE("broken JSON is not taken for CSV, and is named even after a banner that looks like it") {
  TestRig rig;
  const Finished sent = rig.run(rig.send_command({}), "5,\"b\":2}\n[1,2]\nrst:0x1,boot:0x13\n{'a': 1, 'b': 2}\n");
  for (const char* part : {"line 1 refused: not", "line 2 refused: not", "line 4 refused: not valid JSON"}) {
    REQUIRE_THAT(sent.log, Catch::Contains(part));
  }
}

TEST_CASE("the database shows the refused lines of a short run") {
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  SECTION("that has only bad lines") {}
  SECTION("that has sent its first heartbeat") {
    rig.give(1);
    rig.await_stored(1);
  }
  rig.sender().write("oops\n{\"cut\":");
  REQUIRE(rig.sender().finish() == 65);
  REQUIRE(rig::eventually([&] { return rig.database().number("SELECT coalesce(sum(count), 0) FROM refusals") == 2; }));
}

TEST_CASE("a line that was refused in a run with no broker is reported by the next, and only once") {
  TestRig rig;
  REQUIRE(rig.run(rig.send_command({"--timeout", "0"}), "oops\n{}\n").status == 75);
  rig.start_backend();
  for (const char* count : {"1", "0"}) {
    REQUIRE(rig.run(rig.send_command({}), "{}\n").status == 0);
    REQUIRE(rig::eventually([&] { return rig.database().run("SELECT refused FROM devices").at(0).at(0) == count; }));
  }
}

TEST_CASE("the log says once that the input outruns the pace") {
  const auto [pace, count, messages] =
      GENERATE(table<std::string, size_t, size_t>({{"field", 1000, 1}, {"field", 100, 0}, {"eager", 1000, 0}}));
  TestRig rig;
  std::string input;
  for (size_t n = 1; n <= count; ++n) input += numbered_reading(n) + '\n';
  std::vector<std::string> command = rig.send_command({"--timeout", "0"});
  std::replace(command.begin(), command.end(), std::string("eager"), pace);
  const std::string log = rig.run(command, input).log;
  CAPTURE(log);
  REQUIRE(occurrences(log, "outruns") == messages);
  REQUIRE(occurrences(log, "15 readings a second") == messages);
}

TEST_CASE("the last line of a file is the first reading sent") {
  constexpr size_t count = 3000;
  TestRig rig;
  rig.broker().start();
  rig::Probe backend(rig.broker().port(), {"larder/+/up/data/+"});
  backend.await_ready();
  std::string lines;
  for (size_t n = 1; n <= count; ++n) lines += numbered_reading(n) + '\n';
  rig::write_file(rig.path() / "input.jsonl", lines);
  const rig::Child sender(rig.path(), "sender", rig.send_command({"input.jsonl"}));

  const std::string topic = "larder/sensor-1/up/data/main";
  REQUIRE(rig::eventually([&] { return backend.payloads(topic).size() >= 2; }));
  REQUIRE(nlohmann::json::parse(backend.payloads(topic)[0]).at("first") == count);
  REQUIRE(nlohmann::json::parse(backend.payloads(topic)[1]).at("first") == 1);
}

}  // namespace larder::test
