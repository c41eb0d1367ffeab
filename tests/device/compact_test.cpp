// The compact wire, between a node and the real receiver.
#include <larder/testing/dice.hpp>

#include "bench.hpp"

namespace device_bench {
namespace {

struct CompactBench : Bench<> {
  CompactBench() { config.encoder = larder::compact_encoder(); }

  [[nodiscard]] size_t count_with(const std::string& text) const {
    return static_cast<size_t>(std::count_if(wire.sent.begin(), wire.sent.end(), [&text](const Packet& packet) {
      return packet.payload.find(text) != std::string::npos;
    }));
  }
};

// Structs, odd texts, bytes, a time of the caller's, no time at all, and two kinds of loss.
std::string rows_after_a_mixed_life(const larder::Encoder& encoder, size_t buffer_size) {
  Bench<> bench(6);
  bench.config.encoder = encoder;
  bench.buffer.resize(buffer_size);
  bench.main.drop_oldest = true;
  bench.wire.reachable = false;
  bench.boot();
  REQUIRE(bench.node->set_time(bench.board.unix_ms()));
  larder::testing::Dice dice(7);
  const std::array texts = {R"({"a":1.50,"c":"x\"y","b":[1,-0,1e9,null]})",
                            R"({"a":-2,"c":"","b":[7,0.001,true,3]})",
                            R"({"fw":"1.2","mode":"eco","t":3})",
                            R"({ "deep" : {"s":["k",{}]} })",
                            "{}",
                            R"({"n":123456789012345678901234567890})"};
  for (uint32_t i = 0; i < 1500; ++i) {
    const larder::Stamp when = i % 97 == 0 ? 0 : larder::at_unix_ms(bench.board.unix_ms() - dice.below(100000));
    const char* const text = texts.at(dice.below(texts.size()));
    const uint32_t choice = dice.below(4);
    if (choice == 0) REQUIRE(bench.node->append(Soil{i, static_cast<int16_t>(dice.below(900))}, when));
    if (choice == 1) REQUIRE(bench.node->append_bytes(&i, dice.below(5), when));
    if (choice >= 2) REQUIRE(bench.node->append_json(text, strlen(text), when));
  }
  bench.memory.at(bench.node->journal().chain().newest.previous * 4096 + 2000) ^= 0x10;
  bench.wire.reachable = true;
  REQUIRE(bench.drain());

  std::string rows;
  for (const auto& reading : bench.stored()) {
    const bool is_dated = reading.time_quality != larder::server::TimeQuality::received;
    rows += std::to_string(reading.seq) + ' ' + (is_dated ? std::to_string(reading.ts) : "") + reading.payload + '\n';
  }
  for (const auto& [last, span] : bench.store->streams().begin()->second.spans)
    rows += std::to_string(span.range.first) + '-' + std::to_string(last) + span.reason + '\n';
  return rows;
}

}  // namespace

TEST_CASE("the database is the same on either wire") {
  const size_t buffer_size = GENERATE(512U, 4096U);
  const std::string rows = rows_after_a_mixed_life(larder::larder_encoder(), buffer_size);
  REQUIRE_THAT(rows, Catch::Contains("evicted") && Catch::Contains("damaged") && Catch::Contains("base64"));
  CHECK((rows_after_a_mixed_life(larder::compact_encoder(), buffer_size) == rows));
}

TEST_CASE("a shape's text goes until a receipt comes, also through deep sleep, and again when a receiver asks") {
  CompactBench bench;
  larder::Carry carry{};
  const auto wake = [&](bool tick_ran_on) {
    bench.boot(tick_ran_on);
    larder::Wake awake(*bench.node, carry);
    bench.take();
    REQUIRE(bench.drain());
    awake.finish();
    bench.board.advance(5 * minute);
  };
  for (int i = 0; i < 5; ++i) wake(i != 0);
  CHECK(bench.count_with("temp_c") == 1);

  bench.restart_receiver();
  for (int i = 0; i < 20; ++i) wake(true);
  CHECK(bench.count_with("temp_c") == 1 + 8);
  bench.require_all_stored();
}

TEST_CASE("receivers of a group that take batches in turn all learn a shape") {
  CompactBench bench;
  std::deque<larder::server::Receiver> group;
  for (int i = GENERATE(2, 3, 5); i > 0; --i) group.emplace_back(*bench.store);
  size_t turn = 0;
  size_t asks = 0;
  bench.on_up = [&](Packet& packet) {
    const auto outcome = group[turn++ % group.size()].handle({{packet.topic, packet.payload}}, bench.board.unix_ms());
    asks += outcome.lacking_shape.size();
    for (const auto& reply : outcome.replies)
      bench.wire.down.push_back({bench.board.unix_ms() + 100, reply.topic, reply.payload});
    return false;
  };
  bench.boot();
  bench.take(100, minute);
  bench.require_all_stored();
  CHECK(asks == 1);
}

TEST_CASE("a reading that packs badly still fits whatever limit its JSON would") {
  CompactBench bench;
  bench.config.max_message = 600;
  bench.boot();
  std::string text = R"({"a":[1)";
  while (text.size() + 12 < bench.node->max_json_size()) text += ",0.0001,9";
  REQUIRE(bench.node->append_json((text + "]}").c_str()));
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).payload == text + "]}");
}

}  // namespace device_bench
