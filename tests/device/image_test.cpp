// The flash of a whole node in format 2, with readings and sync points, as 0.2.0 wrote it with and without LARDER_LEAN.
// They are kept so that every later release is shown to deliver them. Never change or remove one.
#include <fstream>

#include "bench.hpp"

namespace device_bench {
namespace {

constexpr uint32_t image_readings = 400;
constexpr int64_t image_period_ms = 5 * minute;

std::string image_values(uint32_t number) {
  const std::string start = R"({"number":)" + std::to_string(number);
  return start + (number % 4 == 3 ? R"(, "door":"open","volts":3.60})" : R"(,"temp_c":11.7})");
}

// Its first ten readings were delivered.
template <class Node>
void require_delivery_of(const std::string& name) {
  Bench<Node> bench(8);
  std::ifstream file(LARDER_SOURCE_DIR "/tests/device/fixtures/" + name, std::ios::binary);
  REQUIRE(file);
  std::copy_n(std::istreambuf_iterator<char>(file), bench.memory.size(), bench.memory.begin());
  const int64_t start_ms = bench.board.unix_ms();
  bench.board.advance(image_readings * image_period_ms);
  bench.boot();
  REQUIRE(bench.drain());
  const auto stored = bench.stored();
  REQUIRE(stored.size() == image_readings);
  for (uint32_t number = 0; number < image_readings; ++number) {
    CHECK(stored[number].payload == image_values(number));
    CHECK(std::abs(stored[number].ts - start_ms - number * image_period_ms) < 2 * second);
  }
}

}  // namespace

TEST_CASE("firmware that knows none of its structs delivers a node's image of format 2, with its times") {
  require_delivery_of<larder::Node<>>("node-v2.img");
}

TEST_CASE("firmware that lists its struct delivers the image of a lean node, which packed nothing") {
  require_delivery_of<larder::Node<Soil>>("node-v2-lean.img");
}

}  // namespace device_bench
