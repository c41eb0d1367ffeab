// A reading that is too large for the path goes in parts.
#include <random>

#include "production.hpp"

namespace device_bench {
namespace {

struct Modem : Bench<> {
  explicit Modem(size_t limit, bool hangs_up = false) {
    if (GENERATE(false, true)) config.encoder = larder::compact_encoder();
    on_up = [this, limit, hangs_up](Packet& packet) {
      const bool fits = packet.topic.size() + packet.payload.size() + 5 <= limit;
      over += fits ? 0 : 1;
      if (!fits && hangs_up) wire.disconnect();
      return fits && (!passes || passes(packet));
    };
  }

  // Of letters that no wire can pack.
  void take_text(size_t size) {
    std::string letters(size - 8, ' ');
    for (char& letter : letters) letter = static_cast<char>('a' + random() % 26);
    texts.push_back(R"({"t":")" + letters + R"("})");
    REQUIRE(node->append_json(texts.back().c_str()));
  }

  void require_texts_stored() const {
    std::vector<std::string> payloads;
    for (const auto& reading : stored()) payloads.push_back(reading.payload);
    REQUIRE((payloads == texts));
    REQUIRE(tally().lost + tally().conflicts == 0);
  }

  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::vector<std::string> texts;
  Filter passes;
  int over = 0;
};

}  // namespace

TEST_CASE("a reading of 1,200 bytes arrives through a modem that carries 1,024, whether or not that is stated") {
  const bool is_stated = GENERATE(false, true);
  Modem bench(1024, GENERATE(false, true));
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  if (is_stated) bench.config.max_message = 1024;
  bench.boot();
  for (const size_t size : {30U, 1200U, 30U, 1200U}) bench.take_text(size);
  REQUIRE(bench.drain(5 * minute));
  bench.require_texts_stored();
  CHECK(bench.over <= (is_stated ? 0 : 4));
  for (const auto& reading : bench.stored()) CHECK(reading.ts_error_ms.value_or(hour) < 10 * second);
}

TEST_CASE("readings of any size arrive through lost parts, power cuts and restarts of the receiver") {
  Modem bench(500);
  bench.passes = bench.on_down = [&](Packet& /*packet*/) { return bench.random() % 8 != 0; };
  bench.boot();
  for (int i = 0; i < 30; ++i) {
    bench.take_text(10 + bench.random() % 3000);
    bench.run(static_cast<int64_t>(bench.random() % 20'000));
    bench.restart_receiver();
    if (i % 4 == 0) bench.boot();
  }
  REQUIRE(bench.drain(2 * hour));
  bench.require_texts_stored();
}

TEST_CASE("the receivers of a group can take a reading's parts in turn") {
  Modem bench(400);
  bench.config.max_message = 400;
  bench.passes = [&](Packet& /*packet*/) {
    bench.restart_receiver();
    return true;
  };
  bench.boot();
  bench.take_text(3000);
  REQUIRE(bench.drain(minute));
  bench.require_texts_stored();
  CHECK(bench.count_sent("~part") >= 9);
}

TEST_CASE("bytes that fit a sector and the buffer once arrive") {
  Modem bench(SIZE_MAX);
  bench.boot();
  const std::vector<uint8_t> bytes(3750, 0xFF);
  REQUIRE(bench.node->append_bytes(bytes.data(), bytes.size()));
  REQUIRE(bench.drain(minute));
  CHECK(bench.stored().at(0).payload == R"({"kind":0,"base64":")" + std::string(5000, '/') + R"("})");
}

TEST_CASE("a node that sleeps gets a large reading through, though a wake has time for one failure") {
  Modem bench(700);
  bench.config.pace = larder::field_pace();
  bench.boot();
  larder::Carry carry = {};
  for (int i = 0; i < 20; ++i) {
    larder::Wake wake(*bench.node, carry);
    bench.take_text(i == 5 ? 2000 : 30);
    for (; wake.is_due() && wake.poll(); bench.deliver()) bench.board.advance(50);
    bench.board.advance(wake.finish());
    bench.boot(true);
  }
  bench.require_texts_stored();
}

TEST_CASE("a round trip that was once longer than a wake does not hide for ever that a reading is dropped") {
  Modem bench(700);
  bench.wire.down_ms = 40 * second;
  bench.boot();
  for (int i = 0; i < 3; ++i) {
    bench.take_text(30);
    REQUIRE(bench.drain());
  }
  bench.wire.down_ms = 100;
  bench.take_text(2000);
  for (int wake = 0; wake < 40; ++wake) {
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
    bench.boot(true);
    bench.drain(20 * second);
  }
  bench.require_texts_stored();
}

TEST_CASE("a node that starts afresh for each short run gets a large reading through an unstated limit") {
  const size_t limit = GENERATE(450U, 1024U);
  Modem bench(limit, GENERATE(false, true));
  const bool is_eager = GENERATE(false, true);
  bench.config.pace = is_eager ? larder::eager_pace() : larder::field_pace();
  bench.boot();
  bench.take_text(3500);
  for (int run = 0; run < 150 && !bench.drain(is_eager ? 5 * second : 45 * second); ++run) {
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
    bench.boot(true);
  }
  CAPTURE(limit, is_eager);
  bench.require_texts_stored();
}

TEST_CASE("a node that sleeps gets large readings to a second database that was away") {
  Modem bench(700);
  bench.config.pace = larder::field_pace();
  bench.receiver().set_other_databases(1);
  Production production(bench, GENERATE(50, 3000));
  bench.boot();
  larder::Carry carry = {};
  for (int i = 0; i < 50; ++i) {
    production.is_up = i < 3 || i >= 15;
    larder::Wake wake(*bench.node, carry);
    bench.take_text(i == 2 || i == 6 ? 3000 : 30);
    for (; wake.is_due() && wake.poll(); bench.deliver()) bench.board.advance(50);
    bench.board.advance(wake.finish());
    bench.boot(true);
  }
  bench.require_texts_stored();
  CHECK(production.stored() == 50);
}

}  // namespace device_bench
