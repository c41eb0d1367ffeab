// A node that names the keys which tell its sensors apart.
#include "bench.hpp"

namespace device_bench {

TEST_CASE("a gateway's structs and JSON are stored under their children's names, on both wires") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.config.child_key = "model,number";
  bench.wire.reachable = GENERATE(false, true);
  bench.boot();
  bench.take(2, minute);
  REQUIRE(bench.node->append_json(R"({"number":7,"model":"Tower"})"));
  REQUIRE(bench.node->append_json(R"({"uptime_s":90})"));
  bench.wire.reachable = true;
  bench.boot();
  REQUIRE(bench.drain());
  std::vector<std::string> children;
  for (const auto& reading : bench.stored()) children.push_back(reading.child);
  CHECK(children == std::vector<std::string>{"/0", "/1", "Tower/7", ""});
}

TEST_CASE("begin refuses a child_key that is empty, too long, or would need escapes") {
  Bench<> bench;
  bench.boot();
  const std::string key = GENERATE(as<std::string>(), "", std::string(65, 'k'), "a\"b", "a\\b", "a\nb");
  bench.config.child_key = key.c_str();
  larder::Node<Soil> node(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
  CHECK(node.begin(bench.config) == larder::Status::bad_name);
}

TEST_CASE("a pending reading of the largest size is not lost to an update that sets a child_key") {
  Bench<> bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.config.max_message = GENERATE(0U, 700U);
  if (GENERATE(false, true)) bench.learn_that_parts_are_not_taken();
  bench.wire.reachable = false;
  if (!bench.node) bench.boot();
  const auto padded = [](size_t size) { return json{{"text", std::string(size, 'x')}}.dump(); };
  size_t size = bench.buffer.size();
  REQUIRE(bench.node->append_json(padded(size).c_str()) == larder::Status::too_large);
  while (!bench.node->append_json(padded(size).c_str())) --size;

  const std::string key(64, 'k');
  bench.config.child_key = key.c_str();
  bench.wire.reachable = true;
  bench.boot();
  REQUIRE(bench.drain());
  REQUIRE(bench.stored().size() == 1);
  CHECK(bench.stored()[0].payload == padded(size));
}

}  // namespace device_bench
