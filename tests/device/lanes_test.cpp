#include "bench.hpp"

namespace device_bench {
namespace {

// A bench whose node has a second lane of four sectors.
struct TwoLanes : Bench<> {
  explicit TwoLanes(const larder::LaneOptions& options) {
    before_begin = [this, options](larder::Node<Soil>& added_to) {
      lane = std::make_unique<larder::Lane<Soil>>(options);
      added_to.add(*lane, 4);
    };
    boot();
  }

  void fill(int count) const {
    for (int i = 0; i < count; ++i) REQUIRE(lane->append(Soil{}));
  }

  std::unique_ptr<larder::Lane<Soil>> lane;
};

uint32_t fill_up(Bench<>& bench) {
  uint32_t count = 0;
  while (bench.node->append(Soil{count})) ++count;
  return count;
}

}  // namespace

TEST_CASE("a full lane refuses, counts it, keeps what it has, and takes more once drained") {
  Bench<> bench(6);
  bench.boot();
  const uint32_t free_at_first = bench.node->stats().free_bytes;
  const uint32_t held = fill_up(bench);
  CHECK(bench.node->append(Soil{}) == larder::Status::full);
  const larder::LaneStats full = bench.node->stats();
  CHECK(full.refused == 2);
  CHECK(full.pending == held);
  CHECK(full.free_bytes < 32);
  CHECK(free_at_first / held < 25);

  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == held);
  CHECK(bench.tally().lost == 0);
  CHECK(bench.node->stats().free_bytes > free_at_first / 2);
  CHECK(bench.node->append(Soil{}));
  const auto status =
      std::find_if(bench.wire.sent.begin(), bench.wire.sent.end(), [](auto& p) { return p.is("/status"); });
  CHECK(status->body()["refused"] == 2);
  CHECK(status->body()["pending"] == held);
}

TEST_CASE("a full lane tells nobody of a torn entry until it has had room to record it") {
  Bench<> bench(6);
  bench.boot();
  const uint32_t held = fill_up(bench);
  // The last entry is torn, in a sector that has no tick left to recover with.
  const larder::detail::Chain& chain = bench.node->journal().chain();
  const size_t start = chain.pool->start_of(chain.newest.place);
  bench.memory.at(start + chain.tail.offset - 1) ^= 1;
  bench.memory.at(start + chain.pool->entries_end() + chain.pool->tally_size() - 2) = 0;
  bench.boot();
  REQUIRE(bench.run_until([&] { return !bench.batches().empty(); }, minute));
  CHECK(bench.batches()[0].body()["last"] < held);
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == held - 1);
  CHECK(bench.tally().lost_by_reason.at("torn") == 1);
}

TEST_CASE("drop-oldest keeps the newest readings and declares the rest, across reboots") {
  Bench<> bench(6);
  bench.main.drop_oldest = true;
  for (int boot = 0; boot < 4; ++boot) {
    bench.boot();
    bench.take(700);
  }
  bench.boot();
  const larder::LaneStats stats = bench.node->stats();
  CHECK(stats.wear >= 3);
  REQUIRE(bench.drain());
  const auto tally = bench.tally();
  CHECK(tally.stored == stats.pending);
  CHECK(tally.lost_by_reason.at("evicted") == stats.lost);
  CHECK(tally.stored + tally.lost == 2800);
  CHECK(bench.stored().front().seq == tally.lost + 1);
  CHECK(bench.node->stats().lost == stats.lost);
}

TEST_CASE("readings past the maximum age are declared expired, and the rest carry their time to live") {
  Bench<> bench;
  bench.main = larder::state_lane("main", 3600);
  bench.wire.reachable = false;
  bench.boot();
  bench.take(600, minute);
  const bool cut = GENERATE(false, true);
  bench.wire.reachable = true;
  if (cut) bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored >= 58);
  CHECK(bench.tally().stored <= 60);
  CHECK(bench.tally().stored + bench.tally().lost_by_reason.at("expired") == 600);
  CHECK(bench.batches()[0].expiry_s >= 3500);
  CHECK(bench.batches()[0].expiry_s <= 3600);
}

TEST_CASE("a full lane with a maximum age makes room only from readings that have expired") {
  Bench<> bench(6);
  bench.main.max_age_s = 3600;
  bench.boot();
  const uint32_t held = fill_up(bench);
  bench.board.advance(59 * minute);
  CHECK(bench.node->append(Soil{}) == larder::Status::full);
  bench.board.advance(2 * minute);
  bench.take(400);
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == 400);
  CHECK(bench.tally().lost_by_reason.at("expired") == held);
}

TEST_CASE("an old reading does not take the fresh ones in its sector with it") {
  Bench<> bench(6);
  bench.main.max_age_s = 3600;
  bench.boot();
  bench.node->set_time(bench.board.unix_ms());
  int64_t accepted = 0;
  for (int i = 0; i < 2000; ++i) {
    const int64_t age_ms = i % 20 == 0 ? 0 : 2 * hour;
    if (bench.node->append(Soil{}, larder::at_unix_ms(bench.board.unix_ms() - age_ms)) && age_ms == 0) ++accepted;
  }
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == accepted);
}

TEST_CASE("a time source that jumps ahead expires nothing") {
  Bench<> bench;
  bench.main.max_age_s = 86400;
  bench.wire.reachable = false;
  bench.boot();
  for (int i = 0; i < 10; ++i) {
    bench.node->set_time(bench.board.unix_ms());
    bench.take(6, minute);
    bench.run(15 * minute);
  }
  bench.wire.reachable = true;
  const auto bad_fix = [&] { return !bench.node->set_time(bench.board.unix_ms() + 400 * day, 20); };
  bench.run_until(bad_fix, minute);
  bench.require_all_stored();
}

TEST_CASE("ages count ticks, so a fast tick expires readings early by no more than it is fast") {
  Bench<> bench;
  bench.main.max_age_s = 86400;
  bench.board.set_drift_ppm(50000);
  bench.boot();
  bench.take(1, minute);
  bench.wire.reachable = false;
  bench.take(273, 5 * minute);  // 23.9 hours by the tick
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("a fresh reading with an absurd time is not expired") {
  Bench<> bench;
  bench.main.max_age_s = 3600;
  bench.boot();
  bench.node->set_time(bench.board.unix_ms());
  REQUIRE(bench.node->append(Soil{}, larder::at_unix_ms(5000)));
  REQUIRE(bench.drain());
  REQUIRE(bench.stored().size() == 1);
  CHECK(bench.stored()[0].time_quality == larder::server::TimeQuality::received);
}

TEST_CASE("soil drains before diagnostics, and a flood of diagnostics costs no soil reading") {
  TwoLanes bench(larder::droppable_lane("diag"));
  bench.take(300);
  bench.fill(5000);
  REQUIRE(bench.run_until([&] { return bench.stored().size() == 300; }, hour));
  CHECK(bench.stored("diag").size() == 1);
  REQUIRE(bench.drain());
  CHECK(bench.tally().lost_by_reason.at("evicted") + static_cast<int64_t>(bench.stored("diag").size()) == 5000);
  CHECK(bench.node->totals().lost == bench.tally().lost);
}

TEST_CASE("a lane of higher priority drains before the main lane") {
  larder::LaneOptions alarms;
  alarms.name = "alarms";
  alarms.priority = 1;
  TwoLanes bench(alarms);
  bench.take(300);
  bench.fill(100);
  REQUIRE(bench.run_until([&] { return bench.stored("alarms").size() == 100; }, hour));
  CHECK(bench.stored().size() == 1);
}

TEST_CASE("a lane that the broker will not take does not hold up the others") {
  TwoLanes bench(larder::droppable_lane("diag"));
  bench.on_up = [](Packet& packet) { return !packet.is("/main"); };
  bench.take(100);
  bench.fill(100);
  CHECK(bench.run_until([&] { return bench.stored("diag").size() == 100; }, hour));
}

TEST_CASE("diagnostics that make the broker hang up do not hold up the soil's backlog") {
  TwoLanes bench(larder::droppable_lane("diag"));
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.on_up = [&](Packet& packet) {
    if (packet.is("/diag")) bench.wire.disconnect();
    return bench.wire.connected;
  };
  bench.take(300);
  bench.fill(100);
  CHECK(bench.run_until([&] { return bench.stored().size() == 300; }, 10 * minute));
  bench.on_up = nullptr;
  REQUIRE(bench.drain());
  CHECK(bench.stored("diag").size() == 100);
}

TEST_CASE("a region that is foreign in any part is refused untouched until formatted") {
  Bench<> bench(8);
  bench.memory.at(GENERATE(0U, 5000U, 20000U, 32767U)) = 'x';
  const auto before = bench.memory;
  larder::Node<Soil> node(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
  CHECK(node.begin("probe-1") == larder::Status::foreign);
  CHECK(node.append(Soil{}) == larder::Status::not_begun);
  node.poll();
  node.may_sleep();
  CHECK(node.health() == larder::Health::stopped);
  CHECK((bench.memory == before));
  CHECK(node.format("probe-1"));
  CHECK(node.append(Soil{}));
  CHECK(node.pending() == 1);
}

TEST_CASE("begin names what is wrong with the settings, and writes nothing") {
  Bench<> bench(8);
  larder::Lane<> extra(larder::droppable_lane("main"));
  char small[200];
  const auto begin = [&](const larder::Config& config) {
    return larder::Node<>(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size()).begin(config);
  };
  for (const std::string& id : {std::string(), std::string(65, 'a'), std::string("a/b"), std::string("a+"),
                                std::string("a b"), std::string("\xC3\xA9"), std::string("a[")}) {
    CHECK(begin(id.c_str()) == larder::Status::bad_name);
  }
  for (const char* prefix : {"", "a/#", "a/+/b", "a/"}) {
    bench.config.prefix = prefix;
    CHECK(begin(bench.config) == larder::Status::bad_name);
  }
  CHECK(larder::Node<>(bench.chip, bench.wire, bench.board, small).begin("a") == larder::Status::buffer_too_small);
  larder::Config foreign("a");
  foreign.encoder.topic = "telemetry";
  CHECK(begin(foreign) == larder::Status::bad_config);
  larder::Node<> twice(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
  twice.add(extra, 2);
  CHECK(twice.begin("a") == larder::Status::lanes_share_name);
  larder::Lane<> greedy(larder::droppable_lane("diag"));
  larder::Node<> crowded(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
  crowded.add(greedy, GENERATE(1U, 5U, 9U));
  CHECK(crowded.begin("a") == larder::Status::bad_geometry);
  CHECK(std::count(bench.memory.begin(), bench.memory.end(), 0xFF) == 32768);
  CHECK(begin("Az09_.:-"));
}

TEST_CASE("the device id need not outlive begin") {
  Bench<> bench;
  std::string id = "probe-1";
  bench.config.device = id.c_str();
  bench.boot();
  id[0] = '#';
  bench.take(100);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.count_sent("larder/probe-1/up/") == bench.wire.sent.size());
}

TEST_CASE("a region holds the days that days_offline says, and not many more") {
  Bench<> bench(16);
  const bool sleeps = GENERATE(false, true);
  const uint32_t days = larder::days_offline(bench.chip.geometry(), {6, 3600, sleeps});
  bench.boot();
  bench.take(GENERATE(1U, 170U), second);
  bench.node->sleep(1);
  bench.boot();
  uint32_t held = 0;
  // Bytes are never packed, and a time of the caller's after one of the tick's has the longest stamp.
  for (; bench.node->append_bytes("6 long", 6, larder::at_unix_ms(bench.board.unix_ms())); ++held) {
    if (sleeps) bench.boot(true);
  }
  CHECK(held / 24 >= days);
  CHECK(held / 24 <= days * 4 / 3);
}

}  // namespace device_bench
