// What a lane refuses reaches the database, with its cause and its place, through power cuts and sleep.
#include "bench.hpp"

namespace device_bench {
namespace {

using Refused = json;  // cause, after which seq, how many

struct Refusing : Bench<> {
  explicit Refusing(size_t sectors = 8) : Bench(sectors) {
    if (GENERATE(false, true)) config.encoder = larder::compact_encoder();
    wire.reachable = false;
    boot();
  }

  // Returns the head. One reading has been refused.
  int64_t fill() {
    while (node->append(Soil())) {
    }
    return node->journal().head();
  }

  void refuse(int count) {
    for (; count > 0; --count) REQUIRE(node->append(Soil()) == larder::Status::full);
  }

  std::vector<Refused> refusals_after_draining(const std::string& lane = "main") {
    wire.reachable = true;
    REQUIRE(drain());
    std::map<std::pair<int64_t, std::string>, int64_t> counts;
    for (const auto& [key, rows] : store->streams()) {
      for (const auto& [name, row] : rows.refusals) {
        if (key.lane == lane) counts[{row.after_seq, row.cause}] += row.count;
      }
    }
    std::vector<Refused> found;
    found.reserve(counts.size());
    for (const auto& [name, count] : counts) found.push_back({name.second, name.first, count});
    return found;
  }
};

}  // namespace

TEST_CASE("after a power cut the database hears of at least half of the refusals, and after which seq") {
  Refusing bench;
  // Sync points of a long outage leave the clock's journal little room.
  for (int fixes = GENERATE(0, 300); fixes > 0; --fixes) {
    bench.take(1, 15 * minute);
    bench.node->set_time(bench.board.unix_ms());
  }
  const int64_t head = bench.fill();
  bench.refuse(999);
  bench.boot();
  CHECK(bench.node->totals().refused == 512);
  CHECK(bench.refusals_after_draining() == std::vector<Refused>{Refused{"full", head, 512}});
}

TEST_CASE("a million refusals cost twenty small writes") {
  Refusing bench;
  const int64_t head = bench.fill();
  const uint32_t entries = bench.node->clock().journal().head();
  for (int i = 1; i < 1'000'000; ++i) bench.node->count_refused();
  CHECK(bench.node->clock().journal().head() - entries == 2 * 19);
  CHECK(bench.refusals_after_draining() == std::vector<Refused>{Refused{"full", head, 1'000'000}});
}

TEST_CASE("a node that refuses one reading each time that it starts counts them all") {
  Refusing bench;
  const bool sleeps = GENERATE(false, true);
  const int64_t head = bench.fill();
  for (int wake = 1; wake < 500; ++wake) {
    if (sleeps) bench.node->sleep(300);
    bench.board.advance(5 * minute);
    bench.boot(sleeps);
    bench.refuse(1);
  }
  CHECK(bench.refusals_after_draining() == std::vector<Refused>{Refused{"full", head, 500}});
}

TEST_CASE("a node with a Carry counts every refusal of a long outage, with few writes") {
  Refusing bench;
  larder::Carry carry = {};
  int64_t refused = 0;
  for (int wakes = 0; refused < 800; ++wakes) {
    bench.wire.reachable = wakes < 5;
    larder::Wake wake(*bench.node, carry);
    if (wakes == 5) refused += bench.fill() != 0 ? 1 : 0;
    if (!bench.node->append(Soil())) ++refused;
    for (; wakes < 5 && wake.poll(); bench.deliver()) bench.board.advance(50);
    bench.board.advance(wake.finish());
    bench.boot(true);
  }
  const larder::Wake wake(*bench.node, carry);
  CHECK(bench.node->clock().journal().head() < 40);
  CHECK(bench.refusals_after_draining().at(0).at(2) == 800);
}

TEST_CASE("each lane's refusals of each cause are kept, in an outage and through a power cut") {
  Refusing bench(16);
  std::deque<larder::Lane<>> lanes;
  bench.before_begin = [&](auto& node) {
    lanes.clear();
    for (const char* name : {"a", "b", "c"}) node.add(lanes.emplace_back(larder::urgent_lane(name)), 2);
  };
  bench.boot();
  for (larder::Lane<>& lane : lanes) {
    CHECK(!lane.append_json("["));
    while (lane.append_json("{}")) {
    }
    lane.count_refused(63);
  }
  bench.boot();
  for (const larder::Lane<>& lane : lanes) {
    CHECK(bench.refusals_after_draining(lane.options().name) ==
          std::vector<Refused>{{"bad_reading", 0, 1}, {"full", lane.journal().head(), 64}});
  }
}

TEST_CASE("bad readings are told apart from a full lane, and each run of them has its own row") {
  Refusing bench;
  bench.wire.reachable = true;
  for (int run = 0; run < 2; ++run) {
    bench.take(3, minute);
    for (int i = 0; i < 3; ++i) CHECK(bench.node->append_json("nan") == larder::Status::bad_json);
    bench.run(minute);
    bench.boot();
    CHECK(bench.node->append_bytes(bench.memory.data(), 4000) == larder::Status::too_large);
    bench.run(minute);
  }
  bench.wire.reachable = false;
  const int64_t head = bench.fill();
  bench.node->sleep(0);
  bench.boot();
  CHECK(bench.refusals_after_draining() ==
        std::vector<Refused>{{"bad_reading", 3, 4}, {"bad_reading", 6, 4}, {"full", head, 1}});
}

TEST_CASE("a lane that has never taken a reading tells of its refusals once, without a heartbeat") {
  Refusing bench;
  std::unique_ptr<larder::Lane<>> log;
  bench.config.heartbeat_s = 0;
  bench.before_begin = [&](auto& node) {
    node.add(*(log = std::make_unique<larder::Lane<>>(larder::droppable_lane("log"))), 2);
  };
  for (int boot = 0; boot < 3; ++boot) {
    bench.boot();
    CHECK(!log->append_json(""));
    CHECK(bench.refusals_after_draining("log") == std::vector<Refused>{Refused{"bad_reading", 0, boot + 1}});
  }
  CHECK(bench.refusals_after_draining().empty());
}

TEST_CASE("a flood of bad readings costs few messages") {
  Refusing bench;
  bench.wire.reachable = true;
  for (int i = 0; i < 6000; ++i) {
    CHECK(!bench.node->append_json("{"));
    bench.run(100);
  }
  CHECK(bench.wire.sent.size() < 20);
  bench.run(15 * minute);
  CHECK(bench.refusals_after_draining() == std::vector<Refused>{Refused{"bad_reading", 0, 6000}});
}

}  // namespace device_bench
