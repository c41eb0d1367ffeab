// Calls as people write them at first try.
#include "bench.hpp"

namespace device_bench {

TEST_CASE("a lane that is added after begin works, or add says why not") {
  Bench<> bench(16);
  bench.boot();
  bench.take(3, second);
  larder::Lane<Soil> late({"late"});
  REQUIRE(bench.node->add(late, 4) == larder::Status::ok);
  REQUIRE(late.append(Soil()));
  REQUIRE(bench.drain());
  CHECK(bench.stored().size() == 3);
  CHECK(bench.stored("late").size() == 1);

  larder::Lane<Soil> large({"large"});
  larder::Lane<Soil> twin({"late"});
  CHECK(bench.node->add(large, 40) == larder::Status::bad_geometry);
  CHECK(bench.node->add(twin, 2) == larder::Status::lanes_share_name);
  CHECK(bench.node->add(late, 2) == larder::Status::lane_added_twice);
  CHECK(large.append(Soil()) == larder::Status::not_begun);
  REQUIRE(late.append(Soil()));
  REQUIRE(bench.node->add(large, 2));
  REQUIRE(large.append(Soil()));
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == 6);
}

TEST_CASE("append_json takes a string, and a time or a size after the text") {
  Bench<> bench;
  bench.boot();
  const int64_t now_ms = bench.board.unix_ms();
  const std::string text = R"({"a":1})";
  REQUIRE(bench.node->append_json(text + "and more", text.size()));
  REQUIRE(bench.node->append_json(text, larder::at_unix_ms(now_ms - hour)));
  REQUIRE(bench.node->append_json(text.c_str(), larder::at_unix_ms(now_ms - minute)));
  REQUIRE(bench.node->append_json((text + "and more").c_str(), text.size()));
  REQUIRE(bench.node->append_json(text));
  REQUIRE(bench.drain());
  const auto rows = bench.stored();
  REQUIRE(rows.size() == 5);
  for (const auto& row : rows) CHECK(row.payload == text);
  CHECK(rows[1].ts == now_ms - hour);
  CHECK(rows[2].ts == now_ms - minute);
  CHECK(std::abs(rows[3].ts - now_ms) < second);
}

TEST_CASE("a reading that is too large is told the one cause") {
  const auto [buffer_size, max_message, size, cause] = GENERATE(table<size_t, uint32_t, size_t, const char*>({
      {1024, 0, 1500, "send buffer"},
      {4096, 600, 700, "max_message"},
      {20000, 0, 5000, "sector"},
  }));
  Bench<> bench;
  bench.buffer.resize(buffer_size);
  bench.config.max_message = max_message;
  bench.learn_that_parts_are_not_taken();
  const larder::Status status = bench.node->append_json(json{{"text", std::string(size, 'x')}}.dump());
  CHECK(status == larder::Status::too_large);
  CHECK(status.code() == larder::Status::too_large);
  for (const char* other : {"send buffer", "max_message", "sector", "struct"})
    CHECK((strstr(status.c_str(), other) != nullptr) == (strcmp(other, cause) == 0));
}

}  // namespace device_bench
