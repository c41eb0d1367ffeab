// Firmware that changes its lanes, its structs, its id or its region, with readings pending.
#include <larder/testing/strict_flash.hpp>

#include "bench.hpp"

namespace device_bench {
namespace {

struct Wind {
  float speed = 0;
  void describe(larder::Fields& fields) const { fields.real("speed", speed); }
};

// Firmware whose added lanes are given by name, and whose flash can lose power.
struct Updated : Bench<> {
  explicit Updated(uint32_t sectors = 32) : Bench(1), flash({4096, sectors, 1, 0xFF}) {}

  larder::Status install(const std::vector<std::pair<const char*, uint32_t>>& added, uint32_t sectors = 0) {
    wire.drop();
    board.set_tick_ms(0);
    flash.restore_power();
    region = {&flash, sectors != 0 ? sectors : flash.geometry().sector_count};
    node = std::make_unique<larder::Node<Soil>>(region, wire, board, buffer.data(), buffer.size());
    lanes.clear();
    for (const auto& [name, quota] : added) {
      larder::LaneOptions options;
      options.name = name;
      node->add(lanes.try_emplace(name, options).first->second, quota);
    }
    if (cut_after) flash.cut_power_after(*std::exchange(cut_after, std::nullopt));
    return node->begin(config);
  }

  void fill(const std::string& lane, int count) {
    for (int i = 0; i < count; ++i) REQUIRE(lanes.at(lane).append(Wind{0.5F * static_cast<float>(i)}));
  }

  [[nodiscard]] int64_t lost_as(const std::string& reason) const {
    int64_t count = 0;
    for (const auto& [key, rows] : store->streams()) {
      for (const auto& [last, span] : rows.spans) count += span.reason == reason ? span.range.size() : 0;
    }
    return count;
  }

  // The first sectors of the chip.
  struct Region {
    [[nodiscard]] larder::FlashGeometry geometry() const { return {4096, sectors, 1, 0xFF}; }
    bool read(uint32_t offset, void* out, size_t size) const { return chip->read(offset, out, size); }
    bool program(uint32_t offset, const void* data, size_t size) const { return chip->program(offset, data, size); }
    [[nodiscard]] bool erase(uint32_t sector) const { return chip->erase(sector); }

    larder::testing::StrictFlash* chip;
    uint32_t sectors;
  };

  larder::testing::StrictFlash flash;
  Region region{};
  std::map<std::string, larder::Lane<Wind>> lanes;
  std::optional<uint64_t> cut_after;
};

}  // namespace

TEST_CASE("a lane can take another's place, though the region has only two sectors for each") {
  Updated bench(6);
  REQUIRE(bench.install({{"old", 2}}));
  bench.take(3);
  bench.fill("old", 3);
  if (GENERATE(false, true)) {
    REQUIRE(bench.install({}));
    REQUIRE(bench.drain());
  }
  REQUIRE(bench.install({{"new", 2}}));
  REQUIRE(bench.drain());
  bench.fill("new", 3);
  REQUIRE(bench.drain());
  CHECK(bench.stored("old").size() == 3);
  CHECK(bench.stored("new").size() == 3);
}

TEST_CASE("lanes can be added, resized and reordered, and the region can grow, with readings pending") {
  Updated bench;
  REQUIRE(bench.install({{"a", 4}}, 16));
  bench.take(500);
  bench.fill("a", 300);
  REQUIRE(bench.install({{"b", 6}, {"a", 2}}));
  bench.fill("b", 700);
  bench.take(3000);
  REQUIRE(bench.drain());
  CHECK(bench.stored().size() == 3500);
  CHECK(bench.stored("a").size() == 300);
  CHECK(bench.stored("b").size() == 700);
  CHECK(bench.tally().lost + bench.tally().pending == 0);
}

TEST_CASE("a rollback sends the lanes that it lacks as JSON with their times, and then has their room") {
  Updated bench;
  REQUIRE(bench.install({{"wind", 8}, {"gusts", 8}}));
  bench.take(1, minute);
  bench.wire.reachable = false;
  const int64_t taken_ms = bench.board.unix_ms();
  bench.fill("wind", 2000);
  bench.fill("gusts", 3);
  REQUIRE(bench.install({}));
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  REQUIRE(bench.stored("wind").size() == 2000);
  CHECK(bench.stored("wind").at(3).payload == R"({"speed":1.5})");
  CHECK(std::abs(bench.stored("wind").back().ts - taken_ms) < second);
  CHECK(bench.stored("gusts").size() == 3);

  // Only the clock's two sectors and one of each retired lane are not to be had.
  const uint32_t head = bench.node->journal().head();
  while (bench.node->append_bytes(bench.buffer.data(), 1200)) {
  }
  CHECK(bench.node->journal().head() - head >= 3 * 26);
  REQUIRE(bench.drain());

  REQUIRE(bench.install({{"wind", 8}}));
  bench.fill("wind", 1);
  REQUIRE(bench.drain());
  CHECK(bench.stored("wind").back().seq == 2001);
  CHECK(bench.tally().lost + bench.tally().pending + bench.tally().conflicts == 0);
}

TEST_CASE("a restored database hears what it lacks of a lane that an update has dropped") {
  Updated bench;
  REQUIRE(bench.install({{"wind", 4}, {"gusts", 2}}));
  bench.fill("wind", 10);
  bench.fill("gusts", 3);
  REQUIRE(bench.install({}));
  REQUIRE(bench.drain());
  bench.run(hour);
  REQUIRE(bench.tally().stored == 13);
  const uint64_t erases = bench.flash.counters().erases;
  bench.store = std::make_unique<larder::server::MemoryStore>();
  if (GENERATE(false, true)) REQUIRE(bench.install({}));
  bench.run(20 * minute);
  CHECK(bench.tally().stored + bench.lost_as("overwritten") == 13);
  CHECK(bench.flash.counters().erases == erases);
  CHECK(bench.node->may_sleep());
  bench.wire.reachable = false;
  bench.run(minute);
  CHECK(bench.node->may_sleep());
}

TEST_CASE("a region that has shrunk declares what it lost, and uses no seq twice") {
  Updated bench;
  REQUIRE(bench.install({}));
  const size_t taken = GENERATE(2000U, 7000U);
  bench.take(taken);
  REQUIRE(bench.install({}, 16));
  REQUIRE(bench.drain());
  bench.take();
  REQUIRE(bench.drain());
  CHECK(bench.stored().back().seq > static_cast<int64_t>(taken));
  CHECK(bench.tally().stored + bench.tally().lost == bench.stored().back().seq);
  CHECK(bench.tally().pending + bench.tally().conflicts == 0);
  CHECK(bench.lost_as("damaged") == bench.tally().lost);
}

TEST_CASE("a lane that lay wholly beyond a region's new end says so, and keeps its new readings if that grows back") {
  Updated bench;
  REQUIRE(bench.install({{"a", 4}}));
  bench.take(6000);
  bench.fill("a", 900);
  REQUIRE(bench.install({{"a", 4}}, 12));
  REQUIRE(bench.drain());
  REQUIRE(bench.stored("a").empty());
  bench.fill("a", 20);
  REQUIRE(bench.install({{"a", 4}}));
  REQUIRE(bench.drain());
  REQUIRE(bench.stored("a").size() == 20);
  CHECK(bench.stored("a")[0].seq == 2);
}

TEST_CASE("lanes that are over their shares leave the clock a sector in which to begin a format") {
  Updated bench(16);
  REQUIRE(bench.install({}));
  REQUIRE(bench.node->format());
  while (bench.node->append(Soil())) {
  }
  REQUIRE(bench.install({{"a", 8}}));
  while (bench.lanes.at("a").append(Wind())) {
  }
  for (int boot = 0; boot < 200; ++boot) REQUIRE(bench.install({{"a", 8}}));
  const uint32_t pending = bench.node->outstanding();
  REQUIRE(bench.node->format());
  REQUIRE(bench.drain());
  CHECK(bench.lost_as("discarded") == pending);
}

TEST_CASE("a lane that is renamed again and again does not use the region up") {
  Updated bench(8);
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    REQUIRE(bench.install({{name, 2}}));
    REQUIRE(bench.drain());
    bench.fill(name, 3);
  }
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == 24);
}

TEST_CASE("under a new device id, only what was pending is sent, and nothing is declared lost") {
  Updated bench;
  REQUIRE(bench.install({}));
  bench.take(500);
  REQUIRE(bench.drain());
  bench.take(7);
  bench.config.device = "probe-2";
  for (int boot = 0; boot < 2; ++boot) {
    REQUIRE(bench.install({}));
    bench.take();
    REQUIRE(bench.drain());
  }
  std::map<std::string, size_t> stored;
  for (const auto& [key, rows] : bench.store->streams()) stored[key.device] += rows.readings.size();
  CHECK(stored == std::map<std::string, size_t>{{"probe-1", 500}, {"probe-2", 9}});
  CHECK(bench.tally().lost + bench.tally().pending == 0);
}

TEST_CASE("a format that is cut at any step has finished or never began, and the database hears what it discarded") {
  bool has_finished = false;
  for (uint64_t operations = 0; !has_finished; ++operations) {
    CAPTURE(operations);
    Updated bench(12);
    bench.flash.faults().unstable_cells = true;
    bench.flash.reseed(operations);
    REQUIRE(bench.install({{"wind", 2}, {"dropped", 2}}));
    bench.fill("dropped", 5);
    REQUIRE(bench.install({{"wind", 2}}));
    bench.take(100);
    bench.fill("wind", 20);
    bench.flash.cut_power_after(operations);
    has_finished = bench.node->format() && bench.flash.has_power();
    bench.cut_after = operations % 7;
    bench.install({{"wind", 2}});
    REQUIRE(bench.install({{"wind", 2}}));
    REQUIRE(bench.drain());
    const int64_t stored = bench.tally().stored;
    REQUIRE((stored == 125 || stored == 0));
    REQUIRE(stored + bench.lost_as("discarded") >= 125);  // a cut mark spends a seq too
    REQUIRE(bench.tally().lost == bench.lost_as("discarded") + bench.lost_as("torn"));
    const std::string image(bench.flash.bytes().begin(), bench.flash.bytes().end());
    if (has_finished) CHECK((stored == 0 && image.find("temp_c") == std::string::npos));
  }
}

TEST_CASE("a format with nothing pending starts a new stream") {
  Updated bench;
  REQUIRE(bench.install({}));
  bench.take(3);
  REQUIRE(bench.drain());
  const uint64_t stream = bench.node->journal().stream();
  REQUIRE(bench.node->format());
  bench.take();
  CHECK(bench.node->journal().stream() != stream);
  CHECK(bench.node->journal().head() == 1);
  REQUIRE(bench.drain());
  CHECK((bench.tally().stored == 4 && bench.tally().lost == 0));
}

TEST_CASE("a region that once held a file system is formatted only if the settings say so, and safely under cuts") {
  for (uint64_t operations = 0; operations < 24; ++operations) {
    Updated bench(8);
    for (uint32_t sector = 0; sector < 8; ++sector) bench.flash.destroy(sector);
    REQUIRE(bench.install({}) == larder::Status::foreign);
    bench.config.format_foreign = true;
    bench.cut_after = operations;
    bench.install({});
    REQUIRE(bench.install({}));
    bench.take();
    REQUIRE(bench.install({}));
    REQUIRE(bench.node->pending() == 1);
  }
}

TEST_CASE("a thousand brown-outs in mid-write fit in 256 KiB, and every reading is kept") {
  Updated bench(64);
  bench.flash.faults().unstable_cells = bench.flash.faults().vanishing_writes = true;
  bench.wire.reachable = false;
  for (uint32_t boot = 0; boot < 1000; ++boot) {
    REQUIRE(bench.install({}));
    bench.take();
    bench.flash.cut_power_after(boot % 2);
    REQUIRE_FALSE(bench.node->append(Soil{UINT32_MAX}));
  }
  REQUIRE(bench.install({}));
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  const auto readings = bench.stored();
  CHECK(std::count_if(readings.begin(), readings.end(),
                      [](auto& reading) { return json::parse(reading.payload)["number"] != UINT32_MAX; }) == 1000);
  CHECK(bench.tally().stored + bench.tally().lost <= 2000);  // each cut has spent one seq at most
}

TEST_CASE("a loop of reboots takes no room from a lane, and wears the region evenly, as it reports") {
  Updated bench(16);
  bench.wire.reachable = GENERATE(false, true);
  bench.on_up = drop_all;
  uint32_t free_bytes = 0;
  for (int boot = 0; boot < 4000; ++boot) {
    REQUIRE(bench.install({}));
    if (boot == 0) bench.take();
    bench.run(10);
    if (boot == 2) free_bytes = bench.node->stats().free_bytes;
  }
  CHECK(bench.node->stats().free_bytes == free_bytes);
  const std::vector<uint32_t>& erases = bench.flash.erases_per_sector();
  const uint32_t most = *std::max_element(erases.begin(), erases.end());
  CHECK(most <= bench.flash.counters().erases / 14 + 2);
  CHECK(std::abs(static_cast<int>(most - bench.node->stats().wear)) <= 1);
}

TEST_CASE("a supply that fails in each boot's first flash operation does not wear one sector out") {
  Updated bench(64);
  bench.flash.faults().unstable_cells = true;
  REQUIRE(bench.install({}));
  bench.take();
  for (int boot = 0; boot < 2000; ++boot) {
    bench.cut_after = 0;
    bench.install({});
  }
  const std::vector<uint32_t>& erases = bench.flash.erases_per_sector();
  CHECK(*std::max_element(erases.begin(), erases.end()) < 150);
  REQUIRE(bench.install({}));
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("to drain and to fill again reads as little for each reading in a large region as in a small one") {
  const auto bytes_read_each = [](uint32_t sectors) {
    Updated bench(sectors);
    const auto fill = [&bench] {
      while (bench.node->append_bytes(bench.buffer.data(), 400)) {
      }
    };
    REQUIRE(bench.install({}));
    fill();
    REQUIRE(bench.install({}));
    const uint64_t before = bench.flash.counters().bytes_read;
    REQUIRE(bench.drain());
    fill();
    return (bench.flash.counters().bytes_read - before) / bench.stored().size();
  };
  CHECK(bytes_read_each(512) < bytes_read_each(32) * 5 / 4);
}

TEST_CASE("long work on flash feeds the watchdog for every sector") {
  static uint32_t feeds = 0;
  Updated bench(64);
  bench.config.feed_watchdog = [] { ++feeds; };
  for (uint32_t sector = 0; sector < 64; ++sector) bench.flash.destroy(sector);
  REQUIRE(bench.install({}) == larder::Status::foreign);
  CHECK(std::exchange(feeds, 0) >= 64);
  REQUIRE(bench.node->format());
  CHECK(feeds >= 2 * 64);
}

}  // namespace device_bench
