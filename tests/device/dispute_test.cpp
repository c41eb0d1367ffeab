// Time sources that are wrong for a while, and ticks that stop without a word.
#include "bench.hpp"

namespace device_bench {
namespace {

struct Disputed : Bench<> {
  using Quality = larder::server::TimeQuality;

  Disputed() {
    config.pace = larder::field_pace();
    on_down = [this](Packet& packet) {
      json body = packet.body();
      body["now"] = body["now"].get<int64_t>() + receiver_lead_ms;
      packet.payload = body.dump();
      return true;
    };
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

  void stop_tick_for(int64_t ms) {
    const uint32_t tick_ms = board.tick_ms();
    board.advance(ms);
    board.set_tick_ms(tick_ms);
  }

  // Returns how many are synced.
  size_t require_times(bool estimates_are_right) const {
    require_all_stored();
    size_t synced = 0;
    for (const auto& reading : stored()) {
      CAPTURE(reading.seq, reading.time_quality);
      if (estimates_are_right || reading.time_quality == Quality::synced) REQUIRE(error_ms(reading) <= 2 * second);
      synced += reading.time_quality == Quality::synced ? 1U : 0U;
    }
    return synced;
  }

  int64_t receiver_lead_ms = 0;
  bool sleeps = false;
};

}  // namespace

TEST_CASE("set_time with local time, once an hour, makes no time wrong, and the node says that its sources disagree") {
  Disputed bench;
  bench.config.tick = GENERATE(larder::rc_tick(), larder::crystal_tick());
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
  bench.require_times(true);
  if (bench.sleeps) return;
  CHECK(bench.node->health() == larder::Health::clocks_disagree);
  const auto status =
      std::find_if(bench.wire.sent.rbegin(), bench.wire.sent.rend(), [](auto& p) { return p.is("status"); });
  CHECK(status->body()["clocks_disagree"] == true);

  bench.node->set_time(bench.board.unix_ms());
  bench.live(5 * minute);
  CHECK(bench.node->health() == larder::Health::connected);
  CHECK(bench.stored().back().time_quality == Disputed::Quality::synced);
}

TEST_CASE("one bad fix costs no time that good points on both sides prove, online or not") {
  Disputed bench;
  bench.config.tick = larder::crystal_tick();
  bench.sleeps = GENERATE(false, true);
  bench.boot();
  bench.live(hour);
  bench.wire.reachable = GENERATE(false, true);
  bench.live(hour);
  bench.node->set_time(bench.board.unix_ms() + GENERATE(-day, 30 * second));
  bench.live(hour);
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  CHECK(bench.require_times(true) == bench.taken_at.size());
}

TEST_CASE("a tick that stops in sleeps that the node is not told of still gives right times while online") {
  Disputed bench;
  bench.config.tick = GENERATE(larder::rc_tick(), larder::crystal_tick());
  const int64_t awake_ms = GENERATE(5 * second, minute);
  const bool is_told_time = GENERATE(false, true);
  bench.boot();
  for (int i = 0; i < 100; ++i) {
    if (is_told_time) bench.node->set_time(bench.board.unix_ms());
    bench.take(1, awake_ms);
    bench.stop_tick_for(5 * minute - awake_ms);
  }
  REQUIRE(bench.drain());
  bench.require_times(true);
}

TEST_CASE("a correction outlasts a power cut just after the receipt that showed the need for it") {
  Disputed bench;
  bench.boot();
  bench.live(10 * minute);
  bench.take(1, 5 * second);
  bench.stop_tick_for(hour);
  bench.take();
  REQUIRE(bench.run_until([&] { return bench.node->time().quality != larder::TimeQuality::synced; }, minute));
  bench.boot();
  REQUIRE(bench.drain());
  bench.require_times(true);
}

TEST_CASE("after one stop of the tick, times are synced again once a second source agrees, or after a day") {
  Disputed bench;
  bench.boot();
  bench.live(hour);
  bench.take(1, 5 * second);
  bench.stop_tick_for(hour);
  bench.live(hour);
  CHECK(bench.stored().back().time_quality == Disputed::Quality::estimated);
  SECTION("a second source") { bench.node->set_time(bench.board.unix_ms()); }
  SECTION("a day") { bench.live(day); }
  bench.live(10 * minute);
  bench.require_times(true);
  CHECK(bench.stored().back().time_quality == Disputed::Quality::synced);
  CHECK(bench.node->health() == larder::Health::connected);
}

TEST_CASE("a receiver whose clock is an hour out for two hours makes no synced time wrong, and all are put right") {
  Disputed bench;
  const bool has_crystal = GENERATE(true, false);
  if (has_crystal) bench.config.tick = larder::crystal_tick();
  bench.sleeps = GENERATE(false, true);
  const int64_t lead_ms = GENERATE(as<int64_t>(), hour, -hour);
  CAPTURE(has_crystal, bench.sleeps, lead_ms);
  bench.boot();
  bench.live(GENERATE(5 * minute, 2 * hour));
  bench.receiver_lead_ms = lead_ms;
  bench.live(2 * hour);
  bench.require_times(false);
  bench.receiver_lead_ms = 0;
  bench.live(hour);
  const size_t synced = bench.require_times(has_crystal);
  if (has_crystal) CHECK(synced == bench.taken_at.size());
  CHECK(bench.stored().back().time_quality == Disputed::Quality::synced);
}

TEST_CASE("where a node's own source and the receiver have never agreed, its own time is kept beside the receiver's") {
  Disputed bench;
  bench.receiver_lead_ms = -2 * hour;
  bench.boot();
  for (int hours = 0; hours < 3; ++hours) {
    bench.node->set_time(bench.board.unix_ms());
    bench.live(hour);
  }
  CHECK(bench.require_times(false) == 0);
  const auto reading = bench.stored().back();
  CHECK(std::abs(reading.device_ts.value() - bench.taken_at.back()) <= 2 * second);
}

TEST_CASE("the node's own time does not push a reading over the broker's stated limit") {
  Disputed bench;
  bench.config.max_message = 400;
  bench.boot();
  bench.node->set_time(bench.board.unix_ms() + 2 * hour);
  bench.live(10 * minute);
  std::string text(400, 'x');
  while (!bench.node->append_json(json{{"t", text}}.dump().c_str())) text.pop_back();
  REQUIRE(bench.drain());
  CHECK(bench.stored().size() == 3);
  CHECK(bench.stored()[1].device_ts);
}

}  // namespace device_bench
