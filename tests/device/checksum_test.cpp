// Messages that change between the node and the receiver.
#include <larder/testing/noise.hpp>
#include <set>

#include "bench.hpp"

namespace device_bench {
namespace {

using larder::server::Checksum;

Checksum checksum_of(const Packet& packet) {
  return larder::server::check(packet.topic.substr(sizeof "larder"), packet.payload);
}

}  // namespace

TEST_CASE("every message has a checksum, in both directions and on both wires") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  std::set<std::string> topics;
  bench.on_up = bench.on_down = [&topics](Packet& packet) {
    CHECK(checksum_of(packet) == Checksum::sound);
    topics.insert(packet.topic.substr(sizeof "larder/probe-1"));
    return true;
  };
  bench.boot();
  larder::detail::Insight::ask_for_time(*bench.node);  // as a command does
  bench.take(3, minute);
  bench.node->sleep(60);
  CHECK(checksum_of(bench.wire.sent.back()) == Checksum::sound);
  CHECK(checksum_of(bench.wire.will) == Checksum::sound);
  CHECK(topics ==
        std::set<std::string>{"down/receipt", "down/time", "up/data/main", "up/link", "up/status", "up/time"});
}

TEST_CASE("noise on a third of all messages costs resends, and nothing else") {
  using larder::testing::Damage;
  const Damage how = GENERATE(Damage::change, Damage::cut, Damage::splice);
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.is_noisy = true;
  bench.on_up =
      bench.on_down = [how, dice = larder::testing::Dice(1), noise = larder::testing::Noise()](Packet& packet) mutable {
        const std::string sound = packet.topic + packet.payload;
        if (dice.chance(0.3)) noise.damage(how, dice, packet.topic, packet.payload);
        noise.on_passed(sound);
        return true;
      };
  bench.boot();
  bench.take(300);
  bench.take(1000, minute);
  REQUIRE(bench.drain(day));
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) {
    REQUIRE(json::parse(reading.payload)["temp_c"] == 11.7);
    REQUIRE(bench.error_ms(reading) < 10 * second);
  }
  CHECK(bench.store->streams().size() == 1);
  CHECK(bench.store->damaged("probe-1") > (how == Damage::cut ? 50 : 100));
}

TEST_CASE("no receipt with a changed bit frees a reading") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.boot();
  bench.take(1, minute);
  std::string receipt;
  bench.on_down = [&receipt](Packet& packet) {
    if (packet.is("receipt")) receipt = packet.payload;
    return !packet.is("receipt");
  };
  bench.take(1, 900);
  for (size_t bit = 0; bit < 8 * receipt.size(); ++bit) {
    std::string changed = receipt;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ 1 << bit % 8);
    bench.tell("receipt", changed);
    REQUIRE(bench.node->pending() == 1);
  }
  bench.tell("receipt", receipt);
  CHECK(bench.node->pending() == 0);
}

TEST_CASE("damage to a JSON checksum's own bytes does not make a message pass for one without") {
  const std::string sound = larder::server::with_checksum("d/up/status", R"({"every_s":900})");
  const size_t start = sound.find(",\"crc");
  for (size_t at = start; at < sound.size(); ++at) {
    for (const std::string& other : {std::string(), std::string("x"), sound.substr(at, 1) + 'x'}) {
      for (size_t cut = 1; cut <= 3; ++cut) {
        const std::string changed = std::string(sound).replace(at, cut, other);
        CAPTURE(changed);
        if (json::accept(changed)) CHECK(larder::server::check("d/up/status", changed) == Checksum::damaged);
      }
    }
  }
  for (size_t first = start; first < sound.size(); ++first) {
    for (size_t other = start; other < first; ++other) {
      for (const char* with : {"", "\x14", "x"}) {
        const std::string changed = std::string(sound).replace(first, 1, with).replace(other, 1, with);
        CAPTURE(changed);
        CHECK(larder::server::check("d/up/status", changed) == Checksum::damaged);
      }
    }
  }
  for (const char* unchecked :
       {R"({"v":1,"token":"7f3a0001"})", R"({"name":"x","id":"7f3a0001"})", R"({"why":"no_clock"})",
        R"({"name":"update","args":{"crc":"7f3a0001"}})", R"({"args":{"size":1,"crc":"7f3a0001"} })",
        R"({"files":[{"size":1,"crc":"7f3a0001"}]})", "{\"args\":{\"size\":1,\"crc\":\"7f3a0001\"}}\n"})
    CHECK(larder::server::check("d/down/command", unchecked) == Checksum::absent);
}

TEST_CASE("a reading that earlier firmware took, and that leaves no room for a checksum, is not lost for it") {
  Bench<> bench;
  bench.boot();
  bench.take(1, minute);
  const std::string values = json{{"text", std::string(800, 'x')}}.dump();
  REQUIRE(bench.node->append_json(values.c_str()));
  REQUIRE(bench.drain());
  const Packet sent = bench.batches().back();
  json bare = sent.body();
  bare.erase("clock");
  bare.erase("points");
  bare["records"][0].erase("at");
  bare["records"][0]["time"] = "estimated";
  REQUIRE(bench.node->append_json(values.c_str()));
  bench.config.max_message = static_cast<uint32_t>(sent.topic.size() + bare.dump().size() + 20);
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == 3);
  CHECK(checksum_of(bench.batches().back()) == checksum_of(sent));
}

}  // namespace device_bench
