// The flash of a whole node in format 2, with packed readings and sync points. It is kept so that every later release
// is shown to deliver it. Never change or remove it.
#include <filesystem>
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

void write_image(const std::string& path) {
  Bench<> bench(8);
  bench.config.tick = larder::crystal_tick();
  bench.boot();
  for (uint32_t number = 0; number < image_readings; ++number) {
    bench.wire.reachable = number < 10;
    REQUIRE(
        (number % 4 == 3 ? bench.node->append_json(image_values(number).c_str()) : bench.node->append(Soil{number})));
    bench.run(image_period_ms);
  }
  std::ofstream(path, std::ios::binary) << std::string(bench.memory.begin(), bench.memory.end());
}

}  // namespace

TEST_CASE("firmware that knows none of its structs delivers a node's image of format 2, with its times") {
  const std::string path = LARDER_SOURCE_DIR "/tests/device/fixtures/node-v2.img";
  if (!std::filesystem::exists(path)) {
    write_image(path);
    FAIL("wrote " << path << ": commit it");
  }
  Bench<larder::Node<>> bench(8);
  std::ifstream file(path, std::ios::binary);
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

}  // namespace device_bench
