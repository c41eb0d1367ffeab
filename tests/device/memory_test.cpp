// A node that sleeps without a Carry, and whose wakes are too short to find out anything twice.
#include "bench.hpp"

namespace device_bench {

// These go to flash as they are, and padding would take whatever the stack held with it.
static_assert(std::has_unique_object_representations_v<larder::detail::Learnt>);
static_assert(std::has_unique_object_representations_v<larder::detail::Refusals>);
static_assert(std::has_unique_object_representations_v<larder::detail::Obstacle>);
static_assert(std::has_unique_object_representations_v<larder::detail::SeqLedger::Record>);
static_assert(std::has_unique_object_representations_v<larder::detail::LaneParts::Leftovers>);
namespace {

struct Sleeper : Bench<> {
  explicit Sleeper(size_t sectors = 64) : Bench(sectors) { config.pace = larder::field_pace(); }

  void wake(int times, int64_t awake_ms) {
    for (; times > 0; --times) {
      boot(true);
      drain(awake_ms);
      node->sleep(300);
      board.advance(5 * minute);
    }
  }

  void limit_size(size_t bytes) {
    on_up = [bytes](Packet& packet) { return packet.payload.size() <= bytes; };
  }
};

constexpr larder::LaneOptions set_before_any_code_runs = {"state", 3600};
static_assert(set_before_any_code_runs.max_age_s == 3600, "or a global lane in another file could find it unset");

std::string text_of_size(size_t size) { return json{{"text", std::string(size, 'x')}}.dump(); }

}  // namespace

TEST_CASE("a full lane that has no room left to record a receipt drains in short wakes") {
  Sleeper bench(4);
  bench.boot();
  while (bench.node->append(Soil{static_cast<uint32_t>(bench.taken_at.size())})) bench.taken_at.push_back(0);
  // Each of these costs a mark, until there is no room for another.
  bench.config.pace.start_batch = bench.config.pace.max_batch = 1;
  bench.config.pace.start_gap_min_ms = bench.config.pace.start_gap_max_ms = 3000;
  bench.wake(static_cast<int>(bench.taken_at.size()), 5 * second);
  bench.require_all_stored();
}

TEST_CASE("a limit on size is found over wakes that each see one message dropped") {
  Sleeper bench;
  bench.limit_size(600);
  bench.boot();
  bench.take(100);
  bench.wake(60, 15 * second);
  bench.require_all_stored();
}

TEST_CASE("wakes that are shorter than the wait for the time still deliver") {
  Sleeper bench;
  bench.on_down = four_keys_only;
  bench.boot();
  bench.take(3);
  bench.wake(2, 5 * second);
  bench.require_all_stored();
}

TEST_CASE("each of three lanes gets past a reading that keeps failing, in short wakes") {
  Sleeper bench;
  bench.store = std::make_unique<WholeStore>();
  bench.limit_size(1000);
  std::deque<larder::Lane<Soil>> lanes;
  bench.before_begin = [&](larder::Node<Soil>& node) {
    lanes.clear();
    for (const char* name : {"a", "b", "c"}) node.add(lanes.emplace_back(larder::LaneOptions{name}), 4);
  };
  bench.boot();
  for (larder::Lane<Soil>& lane : lanes) {
    REQUIRE(lane.append_json(text_of_size(1200).c_str()));
    for (int i = 0; i < 40; ++i) REQUIRE(lane.append(Soil()));
  }
  bench.wake(100, 40 * second);
  for (const char* name : {"a", "b", "c"}) CHECK(bench.stored(name).size() == 40);
  CHECK(bench.tally().lost == 0);
}

TEST_CASE("the newest reading does not go again at each wake of a backlog") {
  Sleeper bench;
  bench.boot();
  bench.take(300);
  bench.wake(30, 12 * second);
  bench.require_all_stored();
  CHECK(bench.tally().duplicates <= 30);
  const auto is_newest = [](const Packet& packet) { return packet.body()["last"] == 300; };
  const std::vector<Packet> batches = bench.batches();
  CHECK(std::count_if(batches.begin(), batches.end(), is_newest) == 1);
}

TEST_CASE("readings are evicted, and not damaged, if power fails in the erase that evicts them") {
  Sleeper bench(5);
  bench.main.drop_oldest = true;
  bench.boot();
  bench.chip.before_erase = [&](uint32_t sector) {
    if (bench.node->journal().dropped() == 0 || !std::exchange(bench.chip.has_power, false)) return;
    std::fill_n(bench.memory.begin() + ptrdiff_t{4096} * sector + 1000, 1000, 0xFF);
  };
  while (bench.node->append(Soil())) {
  }
  bench.chip.before_erase = nullptr;
  bench.chip.has_power = true;
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().lost > 100);
  CHECK(bench.tally().lost_by_reason["evicted"] == bench.tally().lost);
}

TEST_CASE("the backlogs of many lanes leave room in the notes for an eviction") {
  Sleeper bench(40);
  bench.main.drop_oldest = true;
  bench.main.priority = -1;
  std::deque<larder::Lane<Soil>> lanes;
  bench.before_begin = [&](larder::Node<Soil>& node) {
    lanes.clear();
    for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"})
      node.add(lanes.emplace_back(larder::LaneOptions{name}), 4);
  };
  bench.boot();
  for (larder::Lane<Soil>& lane : lanes) {
    for (int i = 0; i < 300; ++i) REQUIRE(lane.append(Soil()));
  }
  bench.wake(3, 20 * second);
  bench.boot(true);
  uint32_t dropped = 0;
  bench.chip.before_erase = [&](uint32_t) {
    dropped = bench.node->journal().dropped();
    bench.chip.has_power = dropped == 0;
  };
  while (bench.node->append(Soil())) {
  }
  bench.chip.before_erase = nullptr;
  bench.chip.has_power = true;
  bench.boot();
  REQUIRE(dropped != 0);
  CHECK(bench.node->journal().dropped() == dropped);
}

TEST_CASE("a sleeper gives up a reading that keeps its lane full, whether or not its tick counts the sleep") {
  const bool tick_runs_on = GENERATE(true, false);
  Sleeper bench(5);
  bench.store = std::make_unique<WholeStore>();
  bench.on_up = [](Packet& packet) { return packet.payload.find("xxxx") == std::string::npos; };
  bench.boot();
  REQUIRE(bench.node->append_json(text_of_size(10).c_str()));
  int refused = 0;
  for (int wake = 0; wake < 400; ++wake) {
    bench.boot(tick_runs_on);
    for (int i = 0; i < 3; ++i) refused += bench.node->append(Soil()) ? 0 : 1;
    bench.drain(20 * second);
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
  }
  CHECK(refused < 60);
  CHECK(bench.tally().lost_by_reason["undeliverable"] == 1);
}

TEST_CASE("what was learnt of a receiver does not outlive a change to a backend without receipts") {
  Sleeper bench;
  bench.config.max_message = 512;
  bench.boot();
  bench.take(300);
  bench.wake(1, 12 * second);
  bench.config.encoder = larder::plain_encoder("farm/soil");
  bench.before_begin = [](larder::Node<Soil>& node) { node.free_on_echo(); };
  bench.boot(true);
  CHECK(bench.node->append_json(text_of_size(700).c_str()) == larder::Status::too_large);
}

TEST_CASE("a reading that leaves no room for a checksum goes in parts") {
  Sleeper bench;
  bench.config.pace = larder::eager_pace();
  bench.config.max_message = 500;
  for (size_t size = 200; size < 340; size += 5) {
    bench.boot();
    REQUIRE(bench.node->append_json(text_of_size(size).c_str()));
    REQUIRE(bench.drain());
  }
  CHECK(bench.stored().size() == 28);
  for (const Packet& packet : bench.wire.sent) CHECK(json::parse(packet.payload).contains("crc"));
}

}  // namespace device_bench
