// What an encoder writes, and may take back, beside a reading that waits in the same buffer.
#include <larder/forward/thingsboard.hpp>
#include <random>

#include "bench.hpp"

namespace device_bench {
namespace {

struct Wide {
  uint16_t values[9] = {};

  static std::string name(size_t i) { return "a_field_with_a_long_name_" + std::to_string(i); }

  void describe(larder::Fields& fields) const {
    for (size_t i = 0; i < std::size(values); ++i) fields.integer(name(i).c_str(), values[i]);
  }
};

// Appends one reading of any form, and returns what the database must come to hold.
template <class Node>
json append_any(Node& node, std::mt19937& random) {
  const auto number = static_cast<uint16_t>(random());
  const auto form = random() % 8;
  if (form == 0) {
    Wide wide;
    json expected;
    for (size_t i = 0; i < std::size(wide.values); ++i) expected[Wide::name(i)] = wide.values[i] = number;
    REQUIRE(node.append(wide));
    return expected;
  }
  if (form < 3) {
    REQUIRE(node.append_bytes("larder", 6));
    return {{"kind", 0}, {"base64", "bGFyZGVy"}};
  }
  REQUIRE(node.append(Soil{number}));
  return {{"number", number}, {"temp_c", 11.7}};
}

// The most data points in any stretch of `window_ms`.
size_t most_data_points(const std::vector<Packet>& sent, int64_t window_ms) {
  std::vector<int64_t> times;
  for (const Packet& packet : sent) {
    for (const json& entry : packet.body())
      times.insert(times.end(), entry.value("values", entry).size(), packet.at_ms);
  }
  size_t most = 0;
  for (auto from = times.begin(); from != times.end(); ++from) {
    most = std::max(most, static_cast<size_t>(std::upper_bound(from, times.end(), *from + window_ms) - from));
  }
  return most;
}

}  // namespace

TEMPLATE_TEST_CASE("every value arrives as appended, whatever types a lane lists and however full a batch is", "",
                   (larder::Node<Wide, Soil>), (larder::Node<Soil, Wide>)) {
  const uint32_t seed = GENERATE(range(1U, 9U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  Bench<TestType> bench;
  bench.buffer.resize(640 + random() % 1500);
  bench.boot();
  std::vector<json> expected;
  while (expected.size() < 200) expected.push_back(append_any(*bench.node, random));
  REQUIRE(bench.drain());
  const auto stored = bench.stored();
  REQUIRE(stored.size() == expected.size());
  for (size_t i = 0; i < stored.size(); ++i) REQUIRE(json::parse(stored[i].payload) == expected[i]);
}

TEST_CASE("an encoder that fills the buffer and starts again does not change the reading") {
  Bench<> bench;
  bench.config.encoder.ops.add = [](const larder::Encoder& self, larder::ByteSink& sink, const larder::Record& record,
                                    larder::BatchState& state) {
    const size_t start = sink.size();
    while (sink.fits()) sink.put('#');
    sink.rewind(start);
    larder::larder_encoder().ops.add(self, sink, record, state);
  };
  bench.boot();
  bench.take(50);
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("at the default pace a backlog stays within ThingsBoard's free plan, and uses a good part of it") {
  const size_t fields = GENERATE(1U, 4U, 10U, 32U);
  json values = {{R"(a "key": {\)", R"(and its "values":{)"}};
  while (values.size() < fields) values["values" + std::to_string(values.size())] = 1;
  Bench<> bench(256);
  bench.config.pace = larder::field_pace();
  bench.config.encoder = larder::thingsboard_encoder();
  bench.before_begin = [&](auto& node) { node.free_on_puback(bench.wire); };
  bench.on_up = drop_all;
  bench.wire.up_ms = bench.wire.down_ms = 1;
  bench.boot();
  REQUIRE(bench.node->set_time(bench.board.unix_ms()));
  const std::string text = values.dump();
  for (size_t i = 0; i < 3000 / fields; ++i) REQUIRE(bench.node->append_json(text.c_str()));
  for (int i = 0; i < 240; ++i) {  // live readings go beside the backlog
    REQUIRE(bench.node->append_json(text.c_str()));
    bench.run(second / 2);
  }
  REQUIRE(bench.drain());
  CHECK(most_data_points(bench.wire.sent, second) <= 100);
  CHECK(most_data_points(bench.wire.sent, minute) <= 2000);
  CHECK(most_data_points(bench.wire.sent, minute) >= 800);
}

}  // namespace device_bench
