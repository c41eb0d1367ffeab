#include <cmath>
#include <random>

#include "bench.hpp"

namespace device_bench {
namespace {

#pragma pack(push, 1)
struct Everything {
  int8_t small;
  int64_t lowest;
  uint64_t highest;
  int16_t frost;
  int16_t missing;
  uint16_t absent;
  float volts;
  float broken;
  bool open;

  void describe(larder::Fields& fields) const {
    fields.integer("small", small);
    fields.integer("lowest", lowest);
    fields.integer("highest", highest);
    fields.fixed("frost", frost, 3, larder::none_if(-9999));
    fields.fixed("missing", missing, 1, larder::none_if(-9999));
    fields.integer("absent", absent, larder::none_if(-1));
    fields.real("volts", volts);
    fields.real("\"\xC3\xA9\"", broken);
    fields.flag("open", open);
  }
};
#pragma pack(pop)

// The same bytes as Soil, with another meaning.
struct FinerSoil {
  uint32_t number = 0;
  int16_t temp_c = 1170;

  void describe(larder::Fields& fields) const {
    fields.integer("number", number);
    fields.fixed("temp_c", temp_c, 2);
  }
};

std::string text_of_float(uint32_t bits) {
  char text[40];
  larder::JsonWriter writer(text, sizeof text);
  larder::detail::write_float(writer, bits);
  return {text, writer.size()};
}

uint32_t bits_of(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

template <class Updated>
std::vector<std::string> payloads_after_update() {
  Bench<> old;
  old.boot();
  old.take();
  Bench<Updated> updated;
  std::copy(old.memory.begin(), old.memory.end(), updated.memory.begin());
  updated.boot();
  REQUIRE(updated.node->append(FinerSoil{}));
  REQUIRE(updated.drain());
  return {updated.stored().at(0).payload, updated.stored().at(1).payload};
}

std::string nested(size_t depth) { return "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}"; }

}  // namespace

TEST_CASE("every type of field arrives as JSON, with no value, NaN and infinity as null") {
  Bench<larder::Node<Everything>> bench;
  bench.boot();
  REQUIRE(bench.node->append(
      Everything{-128, INT64_MIN, UINT64_MAX, -5, -9999, 0xFFFF, 13.61F, GENERATE(NAN, INFINITY, -INFINITY), true}));
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).payload ==
        R"({"small":-128,"lowest":-9223372036854775808,"highest":18446744073709551615,"frost":-0.005,"missing":null,)"
        "\"absent\":null,\"volts\":13.61,\"\\u0022\xC3\xA9\\u0022\":null,\"open\":true}");
}

TEST_CASE("after a firmware update an old reading arrives as it was meant, whether or not its struct is listed") {
  const std::vector<std::string> expected = {R"({"number":0,"temp_c":11.7})", R"({"number":0,"temp_c":11.70})"};
  CHECK(payloads_after_update<larder::Node<FinerSoil, Soil>>() == expected);
  CHECK(payloads_after_update<larder::Node<FinerSoil>>() == expected);
}

TEST_CASE("a struct's kind is as format 1 has stored it") {
  uint32_t checked_kind = 0;
  CHECK(larder::detail::Packed<Soil>().pack(Soil(), 0, checked_kind).kind == 3815403830);
}

TEST_CASE("opaque bytes arrive as base64") {
  Bench<> bench;
  bench.boot();
  for (size_t size = 0; size < 4; ++size) REQUIRE(bench.node->append_bytes("\xFB\xFF\xBE", size));
  REQUIRE(bench.drain());
  std::string all;
  for (const auto& reading : bench.stored()) all += json::parse(reading.payload)["base64"].get<std::string>() + ' ';
  CHECK(all == " +w== +/8= +/++ ");
}

TEST_CASE("a bundle is appended at once, and each reading keeps the time it was taken") {
  Bench<> bench;
  bench.boot();
  larder::Bundle<Soil, 3> bundle;
  for (uint32_t i = 0; bundle.add(Soil{i}, bench.node->stamp()); ++i) {
    bench.taken_at.push_back(bench.board.unix_ms());
    bench.run(10 * second);
  }
  REQUIRE(bench.node->append_all(bundle));
  CHECK(bundle.size() == 0);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) CHECK(bench.error_ms(reading) < 200);
}

TEST_CASE("every reading that append accepts fits a batch, up to the size that it refuses") {
  Bench<> bench;
  bench.buffer.resize(700);
  const bool takes_parts = GENERATE(false, true);
  takes_parts ? bench.boot() : bench.learn_that_parts_are_not_taken();
  std::vector<std::string> accepted;
  for (std::string text = R"({"a":""})"; bench.node->append_json(text.c_str()); text.insert(6, "x"))
    accepted.push_back(text);
  CHECK(accepted.back().size() > (takes_parts ? 400 : 200));
  CHECK(bench.node->append_bytes(bench.memory.data(), takes_parts ? 500 : 300) == larder::Status::too_large);
  SECTION("with the same buffer") {
    REQUIRE(bench.drain());
    REQUIRE(bench.stored().size() == accepted.size());
    for (size_t i = 0; i < accepted.size(); ++i) CHECK(bench.stored()[i].payload == accepted[i]);
  }
  SECTION("and what a smaller buffer cannot send is declared") {
    bench.buffer.resize(400);
    bench.boot();
    REQUIRE(bench.drain());
    CHECK(bench.tally().stored + bench.tally().lost_by_reason.at("oversize") == static_cast<int64_t>(accepted.size()));
  }
}

TEST_CASE("append refuses text that is not one JSON object, and the receiver stores whatever it accepts") {
  Bench<> bench;
  bench.boot();
  for (const std::string& bad : std::vector<std::string>{"",
                                                         "[]",
                                                         "1",
                                                         "{",
                                                         "{}{}",
                                                         R"({"a":1,})",
                                                         R"({"a":[1,]})",
                                                         R"({"a":[}})",
                                                         R"({"a":{]})",
                                                         R"({"a":01})",
                                                         R"({"a":1.})",
                                                         R"({"a":NaN})",
                                                         R"({"a":tru})",
                                                         R"({a:1})",
                                                         R"({"a":"\x"})",
                                                         R"({"a":"\ud800"})",
                                                         R"({"a":"\udc00\ud800"})",
                                                         "{\"a\":\"\n\"}",
                                                         "{\"a\":\"\xC0\x80\"}",
                                                         "{\"a\":\"\xED\xA0\x80\"}",
                                                         "{\"a\":\"\xF4\x90\x80\x80\"}",
                                                         "{\"a\":\"\xE2\x82\"}",
                                                         nested(17)}) {
    CAPTURE(bad);
    CHECK(bench.node->append_json(bad.c_str()) == larder::Status::bad_json);
  }
  const std::vector<std::string> good = {"{}", R"({"a":[{},[],{"b":[-0.0e+1,1e999]}], "a" : "\ud83c\udf31\u0000"})",
                                         "{\"\xE5\x9C\x9F\":\"\xF0\x9F\x8C\xB1\"}", nested(16)};
  for (const std::string& text : good) REQUIRE(bench.node->append_json(text.c_str()));
  REQUIRE(bench.drain());
  for (size_t i = 0; i < good.size(); ++i) CHECK(bench.stored().at(i).payload == good[i]);
}

TEST_CASE("the JSON checker agrees with nlohmann/json on mutated text") {
  const std::string start =
      "{\"a\":[1.5,-20,{\"b\":\"\\u00e9\\ud83c\\udf31\\n\xE2\x82\xAC\"}],\"c\":[true,false,null,{}]}";
  const std::string alphabet = start + " \t\x80\xC2\xF0";
  size_t accepted = 0;
  for (uint32_t seed = 0; seed < 10000; ++seed) {
    std::mt19937 random(seed);
    std::string text = start;
    for (size_t edits = 1 + random() % 2; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 3, random() % 2, alphabet[random() % alphabet.size()]);
    }
    json parsed;
    try {
      parsed = json::parse(text);
    } catch (const json::parse_error&) {
      parsed = nullptr;
    } catch (const json::out_of_range&) {
      continue;  // beyond a double, which JSON allows
    }
    if (larder::is_json_object(text.data(), text.size()) != parsed.is_object()) FAIL("seed " << seed << ": " << text);
    accepted += parsed.is_object() ? 1U : 0U;
  }
  CHECK(accepted > 1000);
}

TEST_CASE("a float is written short, and reads back the same") {
  const std::vector<std::pair<float, std::string>> expected = {
      {11.7F, "11.7"},   {-0.1F, "-0.1"}, {0.0F, "0"},         {1.0F, "1"},       {0.5F, "0.5"},
      {2500.0F, "2500"}, {1e20F, "1e20"}, {0.3671F, "0.3671"}, {1e-30F, "1e-30"}, {3.4028235e38F, "34028235e31"}};
  for (const auto& [value, text] : expected) CHECK(text_of_float(bits_of(value)) == text);

  std::mt19937 random(1);
  for (uint32_t i = 0; i < 100000; ++i) {
    const uint32_t bits = i < 1024 ? ((i / 4) << 23) + i % 4 - 1 : static_cast<uint32_t>(random());
    if ((bits >> 23 & 0xFF) == 0xFF) continue;
    const std::string text = text_of_float(bits);
    if (bits_of(std::strtof(text.c_str(), nullptr)) != bits) FAIL("bits " << bits << " gave " << text);
  }
}

}  // namespace device_bench
