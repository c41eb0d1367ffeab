// What `larder send` makes of a local broker's payloads.
#include "send/topic_reading.hpp"

#include "send/line_parser.hpp"
#include "support/catch.hpp"

namespace larder::test {

TEST_CASE("any payload that is JSON or text becomes a reading with its topic, and any other is refused") {
  const auto [payload, rest] = GENERATE(table<std::string, std::string>({
      {R"({"t":1.10,"topic":"x"})", R"(,"t":1.10,"topic":"x"})"},
      {"\xEF\xBB\xBF{\r\n  \"t\": nan\r\n}\r\n", R"(,"t":null})"},
      {"{ }", "}"},
      {R"({"mqtt_topic":"x"})", R"(,"value":{"mqtt_topic":"x"}})"},
      {"21.50\n", R"(,"value":21.50})"},
      {"[1,2]", R"(,"value":[1,2]})"},
      {R"(1,"t":"on")", R"(,"value":"1,\"t\":\"on\""})"},
      {R"({"cut":)", ""},
      {"\xFF\x01", ""},
  }));
  const std::string text = cli::reading_of_message("a/\"b\"", payload);
  const cli::ParsedLine line = cli::parse_line({{}, text, ""});
  CHECK(line.problem.empty() == !rest.empty());
  if (!rest.empty()) CHECK(line.values == R"({"mqtt_topic":"a/\"b\"")" + rest);
}

}  // namespace larder::test
