// Time sources that are wrong for a while, and ticks that stop without a word. Every row ends within its bound.
#include <cmath>
#include <random>

#include "bench.hpp"

namespace device_bench {
namespace {

struct Troubled : Bench<> {
  using Quality = larder::server::TimeQuality;

  explicit Troubled(larder::TickQuality tick = larder::rc_tick(), size_t sectors = 64) : Bench(sectors) {
    config.tick = tick;
  }

  // A reading every five minutes.
  void live(int64_t ms) {
    for (; ms > 0; ms -= 5 * minute) {
      take(1, sleeps ? 20 * second : 5 * minute);
      if (!sleeps) continue;
      node->sleep(280);
      board.advance(280 * second);
      boot(true);
    }
  }

  // It has delivered one reading with a good time.
  void start() {
    boot();
    take(1, minute);
  }

  void halt(int64_t ms) {
    board.stop_tick(ms);
    board.advance(ms);
  }

  // Sends a probe, which brings the point that the last receipt gave.
  void report() {
    REQUIRE(drain());
    larder::detail::Insight::check_in(*node);
    REQUIRE(drain());
  }

  void come_back() {
    wire.reachable = true;
    REQUIRE(drain());
  }

  // Returns the percentage of rows that are synced.
  size_t require_within(int64_t limit_ms) const {
    const size_t synced = require_true_bounds();
    REQUIRE(worst_error_ms() <= limit_ms);
    return 100 * synced / taken_at.size();
  }

  bool sleeps = false;
};

}  // namespace

// A wrong receiver.

TEST_CASE("a receiver that is an hour fast for a boot's first four hours leaves all right, and nine in ten synced") {
  Troubled bench;
  bench.sleeps = GENERATE(false, true);
  const bool is_restarted = GENERATE(false, true);
  CAPTURE(bench.sleeps, is_restarted);
  bench.receiver_lead_ms = hour;
  bench.boot();
  bench.live(4 * hour);
  bench.step_receiver(0);
  if (is_restarted) bench.restart_receiver();
  bench.live(44 * hour);
  CHECK(bench.require_within(10 * second) >= 90);
}

TEST_CASE("the rows of a receiver that starts an hour behind are put right once its clock has been stepped") {
  Troubled bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.receiver_lead_ms = -hour;
  bench.boot();
  bench.live(hour);
  bench.step_receiver(0);
  bench.live(3 * hour);
  CHECK(bench.require_within(2 * second) >= 90);
}

TEST_CASE("a receiver that is 5.6 hours ahead for a minute, as a backlog of three days arrives, leaves no row out") {
  Troubled bench;
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  bench.boot();
  bench.live(hour);
  bench.wire.reachable = false;
  bench.live(3 * day);
  bench.wire.reachable = true;
  REQUIRE(bench.run_until([&] { return bench.wire.connected; }, hour));
  bench.step_receiver(336 * minute);
  bench.run(minute);
  bench.step_receiver(0);
  bench.live(hour);
  bench.require_within(10 * second);
}

TEST_CASE("a receiver whose clock is an hour out for two hours leaves no time wrong") {
  const bool has_crystal = GENERATE(true, false);
  Troubled bench(has_crystal ? larder::crystal_tick() : larder::rc_tick());
  bench.sleeps = GENERATE(false, true);
  const int64_t lead_ms = GENERATE(as<int64_t>(), hour, -hour);
  const int64_t before_ms = GENERATE(as<int64_t>(), 5 * minute, 2 * hour);
  CAPTURE(has_crystal, bench.sleeps, lead_ms, before_ms);
  bench.boot();
  bench.live(before_ms);
  bench.step_receiver(lead_ms);
  bench.live(2 * hour);
  bench.step_receiver(0);
  bench.live(3 * hour);
  CHECK(bench.require_within(2 * second) >= (has_crystal ? 100 : 50));
  // Without a Carry, only every fourth wake stores its point, so the last rows have none after them yet.
  CHECK(bench.stored().rbegin()[bench.sleeps ? 4 : 0].time_quality == Troubled::Quality::synced);
}

// A wrong source of the node's own.

TEST_CASE("one set_time that is 30 minutes out, as the link returns after three days, moves no row") {
  Troubled bench;
  bench.boot();
  bench.live(hour);
  bench.wire.reachable = false;
  bench.live(3 * day);
  bench.node->set_time(bench.board.unix_ms() + GENERATE(-30 * minute, 30 * minute));
  bench.take();
  bench.come_back();
  bench.live(hour);
  bench.require_within(10 * second);
}

TEST_CASE("set_time with local time, once an hour, makes no time wrong, and the node says that its sources disagree") {
  Troubled bench(GENERATE(larder::rc_tick(), larder::crystal_tick()));
  const int64_t lead_ms = GENERATE(2 * hour, -2 * hour);
  const bool receiver_comes_first = GENERATE(false, true);
  bench.sleeps = GENERATE(false, true);
  CAPTURE(bench.config.tick.stability_ppm, lead_ms, receiver_comes_first, bench.sleeps);
  bench.boot();
  if (receiver_comes_first) bench.live(10 * minute);
  for (int hours = 0; hours < 4; ++hours) {
    bench.node->set_time(bench.board.unix_ms() + lead_ms);
    bench.live(hour);
  }
  bench.require_within(2 * second);
  if (bench.sleeps) return;
  CHECK(bench.node->health() == larder::Health::clocks_disagree);
  const auto status =
      std::find_if(bench.wire.sent.rbegin(), bench.wire.sent.rend(), [](auto& p) { return p.is("status"); });
  CHECK(status->body()["clocks_disagree"] == true);

  bench.node->set_time(bench.board.unix_ms());
  bench.live(5 * minute);
  CHECK(bench.node->health() == larder::Health::connected);
  CHECK(bench.stored().back().time_quality == Troubled::Quality::synced);
}

TEST_CASE("one bad fix costs no time that good points on both sides prove, online or not") {
  Troubled bench(larder::crystal_tick());
  bench.sleeps = GENERATE(false, true);
  bench.boot();
  bench.live(hour);
  bench.wire.reachable = GENERATE(false, true);
  bench.live(hour);
  const int64_t lead_ms = GENERATE(-day, 30 * second);
  CAPTURE(bench.sleeps, bench.wire.reachable, lead_ms);
  bench.node->set_time(bench.board.unix_ms() + lead_ms);
  bench.live(hour);
  bench.come_back();
  bench.live(10 * minute);
  CHECK(bench.require_within(2 * second) == 100);
}

TEST_CASE("readings between two bad first fixes are put right once the receiver sides with the later ones") {
  Troubled bench;
  bench.wire.reachable = false;
  bench.boot();
  for (int i = 0; i < 8; ++i) {
    bench.node->set_time(bench.board.unix_ms() + (i < 2 ? 2 * hour : 0));
    bench.live(5 * minute);
  }
  bench.come_back();
  bench.require_within(2 * second);
}

TEST_CASE("where a node's own source and the receiver have never agreed, its own time is kept beside the receiver's") {
  Troubled bench;
  bench.receiver_lead_ms = -2 * hour;
  bench.boot();
  for (int hours = 0; hours < 3; ++hours) {
    bench.node->set_time(bench.board.unix_ms());
    bench.live(hour);
  }
  CHECK(bench.require_true_bounds() == 0);
  CHECK(std::abs(bench.stored().back().device_ts.value_or(0) - bench.taken_at.back()) <= 2 * second);
}

// A tick that stops.

TEST_CASE("a reading after a stop of the tick is dated by the nearest point") {
  Troubled bench(GENERATE(larder::rc_tick(), larder::crystal_tick()));
  const int64_t awake_ms = GENERATE(10 * second, minute);
  const bool is_told_time = GENERATE(false, true);
  CAPTURE(bench.config.tick.stability_ppm, awake_ms, is_told_time);
  bench.boot();
  for (int i = 0; i < 100; ++i) {
    if (is_told_time) bench.node->set_time(bench.board.unix_ms());
    bench.take(1, awake_ms);
    if (i != 99) bench.halt(5 * minute - awake_ms);
  }
  bench.report();
  bench.require_within(2 * second);
}

TEST_CASE("a reading after a stop is dated by the nearest point, though the tick runs for only 5 s a wake") {
  Troubled bench;
  bench.boot();
  for (int i = 0; i < 4; ++i) {
    bench.halt(5 * minute);
    bench.take(1, 5 * second);
  }
  bench.report();
  bench.require_within(2 * second);
}

TEST_CASE("after one stop of the tick, times are right at once, and synced again") {
  Troubled bench(GENERATE(larder::rc_tick(), larder::crystal_tick()));
  bench.boot();
  bench.live(hour);
  bench.take(1, 5 * second);
  bench.halt(hour);
  bench.live(hour);
  bench.require_within(2 * second);
  bench.live(day);
  CHECK(bench.require_within(2 * second) >= 95);
  CHECK(bench.node->health() == larder::Health::connected);
}

TEST_CASE("a second stop of the tick does not pass for the end of the first") {
  Troubled bench;
  bench.start();
  bench.halt(6 * minute);
  bench.take(120, minute);
  bench.halt(2 * minute);
  bench.take(10, minute);
  bench.require_within(2 * second);
}

TEST_CASE("a point that comes long after a stop, and fits both sides of it, proves no time near it") {
  Troubled bench;
  bench.start();
  bench.halt(6 * minute);
  bench.take(1, minute);
  bench.wire.reachable = false;
  bench.board.set_drift_ppm(10'000);
  bench.take(10, hour);
  bench.come_back();
  bench.require_true_bounds();
}

TEST_CASE("a short stop that hides a fast tick is not taken for the tick's rate") {
  Troubled bench;
  bench.board.set_drift_ppm(80'000);
  bench.start();
  bench.halt(20 * second);
  bench.take(31, 4 * minute);
  CHECK(bench.require_within(20 * second) >= 90);
}

TEST_CASE("rows from after a stop are put right without being sent again, whatever happens before it shows") {
  Troubled bench(larder::crystal_tick());
  const bool expires = GENERATE(false, true);
  bench.main.max_age_s = expires ? 60 : 0;
  bench.start();
  bench.on_down = four_keys_only;
  bench.halt(hour);
  bench.take(200, second);
  bench.on_down = nullptr;
  SECTION("by a receipt") {}
  SECTION("just before a power cut") {
    bench.take(1, 500);
    bench.boot();
  }
  bench.take(3, 5 * minute);
  bench.require_true_bounds();
  CHECK(bench.error_ms(bench.stored().at(200)) <= 2 * second);
  CHECK(bench.tally().duplicates <= 1);
}

TEST_CASE("a stop that only the node's own source shows leaves no wrong time synced") {
  Troubled bench(larder::crystal_tick());
  bench.start();
  bench.on_down = four_keys_only;
  bench.halt(hour);
  bench.take(1, minute);
  bench.node->set_time(bench.board.unix_ms());
  bench.take(1, 5 * minute);
  bench.require_true_bounds();
}

TEST_CASE("a database that is restored to before a stop showed gets its times right again") {
  Troubled bench(larder::crystal_tick());
  bench.start();
  bench.halt(hour);
  bench.take(1, 150);
  auto backup = std::make_unique<larder::server::MemoryStore>();
  for (const Packet& sent : bench.batches())
    REQUIRE(larder::server::Receiver(*backup).handle({{sent.topic, sent.payload}}, sent.at_ms).replies.size() == 1);
  bench.take(5, hour);
  bench.store = std::move(backup);
  bench.take(1, minute);
  bench.require_within(2 * second);
}

TEST_CASE("a first copy that is stored late does not undo a better time") {
  Troubled bench(larder::crystal_tick());
  bench.start();
  bench.halt(hour);
  bench.on_up = drop_all;
  bench.take(1, 150);
  Packet delayed = bench.batches().back();
  bench.on_up = nullptr;
  bench.take(2, minute);
  delayed.at_ms = bench.board.unix_ms();
  bench.wire.up.push_back(delayed);
  bench.run(minute);
  bench.require_within(2 * second);
}

// No fault, but little to go on.

TEST_CASE("at 100 readings a second over a link with jitter, times keep their order and their spacing") {
  Troubled bench;
  std::mt19937 random(1);
  bench.boot();
  for (int i = 0; i < 3000; ++i) {
    bench.wire.up_ms = 600 + static_cast<int64_t>(random() % 300);
    bench.wire.down_ms = 600 + static_cast<int64_t>(random() % 300);
    bench.take(1, 10);
  }
  REQUIRE(bench.drain());
  CHECK(bench.require_within(2 * second) == 100);
  const auto rows = bench.stored();
  for (size_t i = 1; i < rows.size(); ++i) REQUIRE(std::abs(rows[i].ts - rows[i - 1].ts - 10) <= 2);
}

TEST_CASE("with a GPS fix at most wakes, three days offline on 64 KiB leave every time within 20 s") {
  Troubled bench(larder::rc_tick(), 16);
  bench.sleeps = true;
  bench.wire.reachable = false;
  bench.boot();
  for (int wake = 0; wake < 864; ++wake) {
    bench.board.set_drift_ppm(static_cast<int32_t>(30000 + 10000 * std::sin(wake * 6.283 / 288)));  // by day and night
    if (wake % 5 != 4) bench.node->set_time(bench.board.unix_ms());
    bench.live(5 * minute);
  }
  bench.come_back();
  bench.require_within(20 * second);
}

TEST_CASE("a solar node that is off each night of an outage gives each row a true bound") {
  Troubled bench;
  bench.board.set_drift_ppm(GENERATE(-10000, 10000));
  bench.boot();
  bench.live(hour);
  bench.wire.reachable = false;
  for (const int64_t night_ms : {13 * hour, 9 * hour, 15 * hour}) {
    bench.live(day - night_ms);
    bench.board.advance(night_ms);
    bench.boot();
  }
  bench.live(hour);
  bench.come_back();
  bench.require_true_bounds();
  CHECK(bench.widest_bound_ms() <= 40 * hour);
  CHECK(bench.stored().at(20).ts_error_ms.value() <= 10 * minute);  // of the first day, which has points
}

}  // namespace device_bench
