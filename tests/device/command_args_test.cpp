// What a handler can read from a command's args.
#include <cstdlib>
#include <larder/commands/command.hpp>
#include <optional>
#include <string>

#include "support/catch.hpp"

namespace {

template <class Value>
std::optional<Value> command_arg(const std::string& text) {
  const std::string args = R"({"v":)" + text + "}";
  Value value = 1;
  if (larder::Command("", {args.data(), args.size()}).get("v", value)) return value;
  REQUIRE(value == 1);
  return std::nullopt;
}

}  // namespace

TEST_CASE("a command's integer is read only if it is whole and fits") {
  REQUIRE(command_arg<uint8_t>("255") == 255);
  REQUIRE(command_arg<int8_t>("-128") == -128);
  REQUIRE(command_arg<uint32_t>("-0") == 0U);
  REQUIRE(command_arg<int>("30.0") == 30);
  REQUIRE(command_arg<int>("1.5E+3") == 1500);
  REQUIRE(command_arg<int>("1200e-2") == 12);
  REQUIRE(command_arg<int>("7.000000000000000000000000") == 7);
  REQUIRE(command_arg<int>("0e99999999999") == 0);
  REQUIRE(command_arg<uint64_t>("18446744073709551615") == UINT64_MAX);
  REQUIRE(command_arg<int64_t>("-9223372036854775808") == INT64_MIN);
  REQUIRE_FALSE(command_arg<uint8_t>("256"));
  REQUIRE_FALSE(command_arg<int8_t>("128"));
  REQUIRE_FALSE(command_arg<int8_t>("-129"));
  REQUIRE_FALSE(command_arg<uint64_t>("-1"));
  REQUIRE_FALSE(command_arg<uint64_t>("18446744073709551616"));
  REQUIRE_FALSE(command_arg<uint64_t>("18446744073709551620"));
  for (const char* text : {"9223372036854775808", "-9223372036854775809", "-18446744073709551615", "1.5", "1e-1",
                           "1e99", "1.000000000000000000000001", R"("5")", "true", "null", "[1]"}) {
    CAPTURE(text);
    REQUIRE_FALSE(command_arg<int64_t>(text));
  }
}

TEST_CASE("a command's real number agrees with strtod") {
  for (const char* text : {"0", "21.5", "-0.1", "3.141592653589", "1e22", "2.5e-7", "1e-999"}) {
    CAPTURE(text);
    REQUIRE(command_arg<double>(text) == std::strtod(text, nullptr));
    REQUIRE(command_arg<float>(text) == std::strtof(text, nullptr));
  }
  for (const char* text : {"1.7e308", "123456789012345678901234567890", "0.000000000000000000000000000012345"}) {
    REQUIRE_THAT(command_arg<double>(text).value_or(0), Catch::Matchers::WithinULP(std::strtod(text, nullptr), 8));
  }
  REQUIRE_FALSE(command_arg<float>("1e39"));
  REQUIRE_FALSE(command_arg<double>("-1e999"));
  REQUIRE_FALSE(command_arg<double>("null"));
}

TEST_CASE("a command's bool is true or false and nothing else") {
  REQUIRE(command_arg<bool>("true") == true);
  REQUIRE(command_arg<bool>("false") == false);
  REQUIRE_FALSE(command_arg<bool>("0").has_value());
  REQUIRE_FALSE(command_arg<bool>(R"("true")").has_value());
}

TEST_CASE("a command's string is unescaped, and never cut short") {
  const std::string args =
      R"({"in":{"x":1}, "\u0061":"\"\\\/\b\f\n\r\t\u00E9\u704c\ud83c\udf31", "b":"old", "b":"1234", "nul":"a\u0000"})";
  const larder::Command command("set", {args.data(), args.size()});
  char text[32] = "";
  REQUIRE(command.get("a", text));
  REQUIRE(std::string(text) == "\"\\/\b\f\n\r\té灌🌱");
  REQUIRE(command.get("b", text, 5));
  REQUIRE_FALSE(command.get("b", text, 4));
  REQUIRE_FALSE(command.get("nul", text));
  REQUIRE_FALSE(command.get("in", text));
  REQUIRE_FALSE(command.get("absent", text));
  REQUIRE(std::string(text) == "1234");
  REQUIRE(command.has("in"));
  REQUIRE_FALSE(command.has("x"));
  REQUIRE_FALSE(command.has("i"));
}
