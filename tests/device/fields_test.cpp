// Arrays, text, enums and doubles, and descriptions that append refuses.
#include <random>

#include "bench.hpp"

namespace device_bench {
namespace {

enum class Gate : uint8_t { shut, open, jammed };

struct Mast {
  int16_t depth_c[3];
  float gusts[2];
  bool doors[2];
  char firmware[6];
  Gate valve;
  double latitude;

  void describe(larder::Fields& fields) const {
    static const char* const valve_names[] = {"shut", "open"};
    fields.fixed("depth_c", depth_c, 1, larder::none_if(-9999));
    fields.real("gusts", gusts);
    fields.flag("doors", doors);
    fields.text("firmware", firmware);
    fields.choice("valve", valve, valve_names);
    fields.real("latitude", latitude);
  }
};

struct Odd {
  enum class Level : int8_t { fault = -1, low };
  Level level = Level::fault;

  void describe(larder::Fields& fields) const {
    static const char* const names[] = {"low"};
    fields.choice("t\xB0", level, names);
  }
};

struct Twice {
  int a = 0;
  void describe(larder::Fields& fields) const {
    for (const char* name : {"a", "b", "a"}) fields.integer(name, a);
  }
};

struct Varying {
  int rain = 0;
  void describe(larder::Fields& fields) const {
    if (rain != 0) fields.integer("rain", rain);
  }
};

std::string text_of_double(double value) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  char text[48];
  larder::JsonWriter writer(text, sizeof text);
  larder::detail::write_double(writer, bits);
  return {text, writer.size()};
}

}  // namespace

TEST_CASE("arrays, text, enums and doubles arrive as JSON") {
  Bench<larder::Node<Mast>> bench;
  bench.boot();
  REQUIRE(bench.node->append(Mast{{117, -9999, -3}, {1.5F, 0}, {true, false}, "1.2\"", Gate::open, 52.520008123456}));
  REQUIRE(bench.node->append(Mast{{}, {}, {}, {'\xC3', '\xA9', '\xFF', '\n', 'x', '\xC3'}, Gate::jammed, -1e-300}));
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).payload ==
        R"({"depth_c":[11.7,null,-0.3],"gusts":[1.5,0],"doors":[true,false],"firmware":"1.2\u0022","valve":"open",)"
        R"("latitude":52.520008123456})");
  const json odd = json::parse(bench.stored().at(1).payload);
  CHECK(odd["firmware"] == "\xC3\xA9\xEF\xBF\xBD\nx\xEF\xBF\xBD");
  CHECK(odd["valve"] == 2);
  CHECK(odd["latitude"] == -1e-300);
}

TEST_CASE("a double's text reads back as the same double") {
  CHECK(text_of_double(0.1) == "0.1");
  CHECK(text_of_double(1767225600123.0) == "1767225600123");
  std::mt19937_64 random(1);
  std::vector<double> values = {5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 9007199254740992.0, 1e23};
  for (int i = 0; i < 3000; ++i) {
    values.push_back(std::ldexp(static_cast<double>(i % 9 == 0 ? 1 : random() >> 11),
                                static_cast<int>(random() % (i % 2 == 0 ? 120 : 2000)) - (i % 2 == 0 ? 90 : 1070)));
  }
  for (const double value : values) {
    const std::string text = text_of_double(value);
    CAPTURE(text);
    REQUIRE(std::strtod(text.c_str(), nullptr) == value);
  }
}

TEST_CASE("a description that repeats a name, or varies with the values, is refused at append") {
  Bench<larder::Node<Twice, Varying>> bench;
  bench.boot();
  CHECK(bench.node->append(Twice()) == larder::Status::bad_description);
  CHECK(bench.node->append(Varying{3}) == larder::Status::bad_description);
  CHECK(bench.node->pending() == 0);
  CHECK(bench.node->stats().refused == 2);
}

TEST_CASE("a negative enum keeps its sign, and a name that is not UTF-8 does not get its reading rejected") {
  Bench<larder::Node<Odd>> bench;
  bench.boot();
  REQUIRE(bench.node->append(Odd()));
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).payload == "{\"t\xEF\xBF\xBD\":-1}");
}

}  // namespace device_bench
