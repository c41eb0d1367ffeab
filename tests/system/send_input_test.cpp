// What `larder send` makes of its input.
#include <nlohmann/json.hpp>

#include "rig/probe.hpp"
#include "support/test_rig.hpp"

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
  REQUIRE(ts >= before);
  REQUIRE(ts <= after);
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
