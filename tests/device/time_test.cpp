#include <cmath>
#include <set>

#include "bench.hpp"

namespace device_bench {
namespace {

using Quality = larder::server::TimeQuality;

// Takes a reading every five minutes, awake or in deep sleep between them.
void live_for(Bench<>& bench, int64_t ms, bool sleeps, const std::function<int32_t(int64_t)>& drift_ppm = nullptr) {
  for (int64_t done = 0; done < ms; done += 5 * minute) {
    if (drift_ppm) bench.board.set_drift_ppm(drift_ppm(done));
    bench.take(1, sleeps ? 20 * second : 5 * minute);
    if (!sleeps) continue;
    bench.node->sleep(280);
    bench.board.advance(280 * second);
    bench.boot(true);
  }
}

size_t count_of(const Bench<>& bench, Quality quality) {
  const auto readings = bench.stored();
  return static_cast<size_t>(
      std::count_if(readings.begin(), readings.end(), [&](auto& r) { return r.time_quality == quality; }));
}

void require_within(const Bench<>& bench, int64_t limit_ms) {
  bench.require_true_bounds();
  REQUIRE(bench.worst_error_ms() <= limit_ms);
}

void cut_power(Bench<>& bench, int64_t ms) {
  bench.board.advance(ms);
  bench.boot();
}

}  // namespace

TEST_CASE("readings taken before the first sync get their right time afterwards") {
  Bench<> bench;
  bench.config.tick = larder::crystal_tick();
  bench.board.set_drift_ppm(30);
  bench.wire.reachable = false;
  bench.boot();
  live_for(bench, 3 * hour, GENERATE(false, true));
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  require_within(bench, 500);
  CHECK(count_of(bench, Quality::synced) == bench.taken_at.size());
}

TEST_CASE("after three days offline with a tick 1% out, every time is within 2 s") {
  Bench<> bench;
  const bool sleeps = GENERATE(false, true);
  const bool declared_steady = GENERATE(false, true);
  if (declared_steady) bench.config.tick = larder::TickQuality{20000, 100};
  bench.board.set_drift_ppm(GENERATE(-10000, 10000));
  bench.wire.up_ms = 180;
  bench.wire.down_ms = 20;
  bench.boot();
  live_for(bench, GENERATE(5 * minute, 2 * hour), sleeps);
  bench.wire.reachable = false;
  live_for(bench, 3 * day, sleeps);
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  require_within(bench, 2 * second);
  if (declared_steady) CHECK(count_of(bench, Quality::synced) == bench.taken_at.size());
}

TEST_CASE("sync points survive a power cut, and date what was taken between them") {
  Bench<> bench;
  bench.board.set_drift_ppm(10000);
  bench.boot();
  live_for(bench, hour, false);
  bench.wire.reachable = false;
  live_for(bench, day, false);
  bench.on_up = [](Packet& packet) { return !packet.is("/data/"); };
  bench.wire.reachable = true;
  bench.run(minute);
  cut_power(bench, 5 * hour);
  bench.on_up = nullptr;
  REQUIRE(bench.drain());
  require_within(bench, 2 * second);
}

TEST_CASE("boots that never synced are estimated between their neighbours, in order") {
  Bench<> bench;
  bench.board.set_drift_ppm(GENERATE(-10000, 0, 10000));
  bench.boot();
  live_for(bench, hour, false);
  bench.wire.reachable = false;
  live_for(bench, hour, false);
  const int64_t off_ms = GENERATE(int64_t{1}, 3 * hour);
  const size_t first = bench.taken_at.size();
  for (int boot = 0; boot < 3; ++boot) {
    cut_power(bench, off_ms);
    live_for(bench, 2 * hour, false);
  }
  const size_t end = bench.taken_at.size();
  cut_power(bench, off_ms);
  live_for(bench, hour, false);
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  require_within(bench, 5 * minute);  // equal cuts are what the estimate assumes
  for (size_t i = first; i < end; ++i) CHECK(bench.stored()[i].time_quality == Quality::estimated);
}

TEST_CASE("a node that loses power after every reading keeps its last sync point through a thousand boots") {
  Bench<> bench;
  bench.boot();
  bench.take();
  REQUIRE(bench.drain());
  bench.wire.reachable = false;
  for (int boot = 0; boot < 1000; ++boot) {
    cut_power(bench, 5 * minute);
    bench.take();
  }
  bench.wire.reachable = true;
  cut_power(bench, 5 * minute);
  REQUIRE(bench.drain());
  require_within(bench, 2 * second);
}

TEST_CASE("when there are more boots than the clock has room for, every reading still has a true bound") {
  Bench<> bench;
  bench.wire.reachable = false;
  bench.boot();
  for (int boot = 0; boot < 600; ++boot) {
    if (boot < 20) bench.take(1, 10 * second);
    REQUIRE(bench.node->set_time(bench.board.unix_ms()));
    bench.take();
    cut_power(bench, (1 + boot % 7) * minute);
  }
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  CHECK(bench.require_true_bounds() >= 150);
  CHECK(bench.widest_bound_ms() <= hour);
}

TEST_CASE("points that outgrow the clock's sectors are thinned evenly") {
  Bench<> bench(GENERATE(as<size_t>(), 16, 64));
  const int fixes = GENERATE(300, 1000, 5000);
  CAPTURE(bench.memory.size(), fixes);
  bench.wire.reachable = false;
  bench.boot();
  bench.take(40);
  for (int i = 0; i < fixes; ++i) {
    REQUIRE(bench.node->set_time(bench.board.unix_ms()));
    bench.run(15 * minute);
  }
  const larder::Journal& journal = bench.node->clock().journal();
  std::set<int64_t> kept_ms = {bench.taken_at[0], bench.board.unix_ms()};
  larder::JournalReader reader(journal, journal.delivered() + 1);
  for (larder::detail::ClockEntry entry{}; read_clock_entry(reader, entry, larder::rc_tick().tolerance_ppm);) {
    if (entry.point.stamp != 0) kept_ms.insert(entry.point.unix_ms);
  }
  int64_t widest_ms = 0;
  for (auto next = kept_ms.begin(), at = next++; next != kept_ms.end(); at = next++)
    widest_ms = std::max(widest_ms, *next - *at);
  CHECK(widest_ms <= 15 * minute * fixes / 20);
}

TEST_CASE("a node so busy that a reading is always pending lets go of old sync points") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.wire.up_ms = bench.wire.down_ms = 600;
  bench.boot();
  bench.take(3000, second);
  CHECK(bench.node->clock().journal().head() >= 4);
  CHECK(bench.node->clock().journal().pending() <= 2);
}

TEST_CASE("for an absurd time, the receiver uses the arrival and says so") {
  Bench<> bench;
  bench.on_down = four_keys_only;
  bench.boot();
  CHECK_FALSE(bench.node->set_time(86400000));
  CHECK_FALSE(bench.node->set_time(INT64_MAX));
  bench.take();
  for (const int64_t absurd : {int64_t{-1}, int64_t{0}, int64_t{5000}, bench.board.unix_ms() + 30 * day, INT64_MAX}) {
    REQUIRE(bench.node->append(Soil{}, larder::at_unix_ms(absurd)));
  }
  REQUIRE(bench.drain());
  CHECK(count_of(bench, Quality::received) == 5);
  CHECK(bench.error_ms(bench.stored().at(0)) <= second);  // its stamp dates it
}

TEST_CASE("a time given with the reading needs no sync") {
  Bench<> bench;
  bench.boot();
  REQUIRE(bench.node->append(Soil{}, larder::at_unix_ms(1528832230000)));
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).ts == 1528832230000);
  CHECK(count_of(bench, Quality::synced) == 1);
  CHECK(bench.count_sent("/up/time") == 0);
}

TEST_CASE("with a drift that varies, or time answers lost, no synced reading is outside the limit") {
  Bench<> bench;
  const bool sleeps = GENERATE(false, true);
  const double period_ms = GENERATE(as<double>(), 40 * minute, day);
  const auto drift = [&](int64_t ms) { return std::sin(static_cast<double>(ms) / period_ms * 6.283) > 0 ? 19000 : 0; };
  if (GENERATE(false, true)) bench.on_down = [](Packet& packet) { return !packet.is("/time"); };
  bench.boot();
  for (const int64_t offline_ms : {20 * minute, 3 * hour, day}) {
    live_for(bench, 2 * hour, sleeps, drift);
    bench.wire.reachable = false;
    live_for(bench, offline_ms, sleeps, drift);
    bench.wire.reachable = true;
    REQUIRE(bench.drain());
  }
  bench.require_true_bounds();
  CHECK(count_of(bench, Quality::synced) >= 60);
  CHECK(count_of(bench, Quality::estimated) >= 200);
}

TEST_CASE("a receipt brings the time when no time answer comes, and no batch goes again for it") {
  Bench<> bench;
  const bool probes_lost = GENERATE(false, true);
  bench.on_down = [&](Packet& packet) {
    return !packet.is("/time") && !(probes_lost && packet.body()["last"] < packet.body()["first"]);
  };
  bench.boot();
  bench.take(40);
  REQUIRE(bench.drain());
  require_within(bench, second);
  CHECK(count_of(bench, Quality::synced) == 40);
  CHECK(bench.tally().duplicates == 0);
}

TEST_CASE("a batch that waited in the broker for an absent receiver ends with its right time") {
  Bench<> bench;
  bench.wire.up_ms = hour;
  bench.boot();
  bench.take(3, 10 * minute);
  bench.wire.end_delay();
  REQUIRE(bench.drain(2 * hour));
  bench.require_true_bounds();
  bench.take(2, minute);  // the first gets a point, and the second brings it
  require_within(bench, second);
  CHECK(count_of(bench, Quality::received) == 0);
}

TEST_CASE("a guess that waited in the broker does not keep out the better estimate") {
  Bench<> bench;
  bench.boot();
  bench.take(1, minute);
  bench.wire.reachable = false;
  cut_power(bench, 5 * hour);
  bench.take(1, minute);
  cut_power(bench, 5 * hour);
  bench.wire.reachable = true;
  bench.wire.up_ms = hour;
  bench.run(10 * minute);
  bench.wire.end_delay();
  REQUIRE(bench.drain(2 * hour));
  require_within(bench, 2 * minute);
}

TEST_CASE("a sleeping node whose clock journal has filled stays in its epoch once it has drained") {
  Bench<> bench(16);
  bench.config.run_connection = false;
  bench.boot();
  for (int wake = 0; wake < 400; ++wake) {
    bench.wire.connected = wake == 300;
    if (wake <= 300) bench.node->set_time(bench.board.unix_ms());
    bench.take(1, wake == 300 ? minute : second);
    bench.board.advance(20 * minute);
    bench.boot(true);
  }
  CHECK(std::abs(bench.node->time().unix_ms - bench.board.unix_ms()) < second);
}

TEST_CASE("answers too slow to improve the time do not keep a reading waiting") {
  Bench<> bench;
  bench.config.tick = larder::crystal_tick();
  bench.config.heartbeat_s = 0;
  bench.boot();
  bench.take(1, 80 * minute);
  bench.wire.down_ms = 6 * second;
  bench.take();
  REQUIRE(bench.drain(2 * minute));
  CHECK(bench.count_sent("/up/time") <= 4);
  require_within(bench, second);
}

TEST_CASE("a path slower than the longest time-out delivers without the time rather than never") {
  Bench<> bench;
  bench.wire.down_ms = 40 * second;
  bench.boot();
  bench.take(20);
  REQUIRE(bench.run_until([&] { return bench.node->pending() == 0; }, 2 * hour));
  bench.require_all_stored();
}

TEST_CASE("an old, repeated or foreign time answer is not believed") {
  Bench<> bench;
  bench.on_up = drop_all;
  bench.boot();
  bench.take(1, 100);
  const auto answer = [&](int64_t now_ms) {
    const auto asked =
        std::find_if(bench.wire.sent.rbegin(), bench.wire.sent.rend(), [](auto& p) { return p.is("/time"); });
    return json{{"token", asked->body()["token"]}, {"now", now_ms}}.dump();
  };
  const std::string first = answer(bench.board.unix_ms());
  SECTION("after its time-out, and too late to prove a time") { bench.board.advance(10 * second); }
  SECTION("after a reboot") {
    bench.boot();
    bench.run(100);
  }
  bench.tell("time", first);
  CHECK(bench.node->time().quality == larder::TimeQuality::unknown);

  bench.run(100);
  larder::detail::Insight::ask_for_time(*bench.node);
  bench.run(100);
  bench.tell("time", answer(bench.board.unix_ms()));
  bench.tell("time", answer(bench.board.unix_ms() + hour));
  CHECK(bench.node->time().quality == larder::TimeQuality::synced);
  CHECK(std::abs(bench.node->time().unix_ms - bench.board.unix_ms()) < 200);
}

TEST_CASE("an answer to a request from before a sleep is not believed") {
  Bench<> bench;
  bench.config.run_connection = false;
  bench.on_up = drop_all;
  bench.boot();
  bench.wire.connected = true;
  bench.take(1, 100);
  const json answer = {{"token", bench.wire.sent.front().body().at("token")}, {"now", bench.board.unix_ms()}};
  bench.node->sleep(0);
  bench.board.stop_tick(hour);
  bench.board.advance(hour);
  bench.tell("time", answer.dump());
  CHECK(bench.node->time().quality == larder::TimeQuality::unknown);
}

TEST_CASE("two points prove nothing after the tick has been reset, or if they are of one moment") {
  Bench<> bench;
  bench.wire.reachable = false;
  bench.boot();
  bench.node->set_time(bench.board.unix_ms(), 512);
  SECTION("reset") {
    bench.run(hour);
    bench.node->set_time(bench.board.unix_ms());
    bench.board.advance(hour);
    bench.board.set_tick_ms(0);
    CHECK(bench.node->time().quality == larder::TimeQuality::estimated);
  }
  SECTION("one moment") {
    bench.node->set_time(bench.board.unix_ms(), 512);
    for (int days = 0; days < 20; ++days) {
      bench.run(day);
      REQUIRE(bench.node->time().quality == larder::TimeQuality::estimated);
    }
  }
}

TEST_CASE("times and timers hold as the tick passes 2^31 and 2^32") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.first_tick_ms = GENERATE(0x80000000U, 0U) - 90 * 60000U;
  const bool sleeps = GENERATE(false, true);
  bench.boot();
  live_for(bench, hour, sleeps);
  bench.wire.reachable = false;
  live_for(bench, hour, sleeps);
  bench.wire.reachable = true;
  REQUIRE(bench.drain(2 * minute));
  require_within(bench, 200);
}

TEST_CASE("times hold through a hundred days offline, awake or asleep") {
  Bench<> bench;
  const bool sleeps = GENERATE(false, true);
  bench.config.run_connection = false;
  bench.boot();
  REQUIRE(bench.node->set_time(bench.board.unix_ms()));
  for (int days = 0; days < 100; ++days) {
    if (days % 60 == 0 || days == 99) bench.take();
    bench.run(day);
    if (sleeps) bench.boot(true);
  }
  bench.wire.connected = true;
  REQUIRE(bench.drain());
  require_within(bench, 200);
}

TEST_CASE("a time source that steps spoils no synced reading") {
  Bench<> bench;
  const int64_t step_ms = GENERATE(-day, -hour, -25 * second, 25 * second, hour, 400 * day);
  bench.wire.reachable = false;
  bench.boot();
  for (int i = 0; i < 40; ++i) {
    bench.node->set_time(bench.board.unix_ms() + (i == 0 || i == 20 ? step_ms : 0));
    bench.run(minute);
    bench.take(1, 4 * minute);
  }
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  bench.require_true_bounds();
  CHECK(count_of(bench, Quality::synced) >= 32);
}

TEST_CASE("firmware that declares a worse tick than the last one did trusts no rate further than that") {
  Bench<> bench;
  bench.config.tick = larder::crystal_tick();
  bench.boot();
  bench.take(100, 10 * minute);
  bench.config.tick = larder::rc_tick();
  bench.boot();
  bench.take(1, minute);
  bench.board.set_drift_ppm(15000);
  bench.on_down = four_keys_only;
  bench.take(20, 10 * minute);
  bench.require_true_bounds();
}

namespace {

void update_to_another_tick(bool was_overrated) {
  Bench<> bench;
  const int64_t online_ms = GENERATE(5 * minute, 8 * hour);
  const bool synced_after_outage = GENERATE(false, true);
  bench.config.tick = was_overrated ? larder::crystal_tick() : larder::rc_tick();
  bench.boot();
  live_for(bench, online_ms, false);
  bench.wire.reachable = false;
  live_for(bench, 12 * hour, false, [](int64_t ms) { return ms < 6 * hour ? 5000 : -5000; });
  if (synced_after_outage) bench.node->set_time(bench.board.unix_ms());
  live_for(bench, 3 * hour, false, [](int64_t) { return 9000; });
  bench.config.tick = was_overrated ? larder::rc_tick() : larder::crystal_tick();
  bench.board.set_drift_ppm(0);
  bench.boot();
  bench.wire.reachable = true;
  live_for(bench, hour, false);
  if (!was_overrated) bench.require_true_bounds();
  for (const auto& reading : bench.stored()) {
    CAPTURE(reading.seq);
    if (reading.time_quality == Quality::synced) REQUIRE(bench.error_ms(reading) <= larder::synced_within_ms);
  }
  CHECK(bench.stored().back().time_quality == Quality::synced);
}

}  // namespace

TEST_CASE("an update to a better tick proves nothing more of the readings that are pending") {
  update_to_another_tick(false);
}

TEST_CASE("an update that declares a worse tick takes back what the old one proved of pending readings") {
  update_to_another_tick(true);
}

TEST_CASE("a figure that config.tick leaves at 0 is the board's") {
  Bench<> bench;
  (GENERATE(false, true) ? bench.config.tick.tolerance_ppm : bench.config.tick.stability_ppm) = 30000;
  bench.boot();
  live_for(bench, 5 * minute, false, [](int64_t) { return 10000; });
  bench.on_down = four_keys_only;
  live_for(bench, 3 * hour, false);
  bench.require_true_bounds();
}

TEST_CASE("a stamp that was taken before a format is not dated as one from after it") {
  Bench<> bench;
  bench.boot();
  const larder::Stamp stamp = bench.node->stamp();
  bench.taken_at.push_back(bench.board.unix_ms());
  bench.run(minute);
  REQUIRE(bench.node->format());
  REQUIRE(bench.node->append(Soil{}, stamp));
  REQUIRE(bench.drain());
  bench.require_true_bounds();
}

TEST_CASE("a tick that stands still in an announced sleep opens an epoch, and one that runs on does not") {
  Bench<> bench;
  const bool stops = GENERATE(true, false);
  bench.boot();
  for (int wake = 0; wake < 20; ++wake) {
    bench.take();
    REQUIRE(bench.drain());
    bench.node->sleep(300);
    const uint32_t tick_ms = bench.board.tick_ms();
    bench.board.advance(5 * minute);
    if (stops) bench.board.set_tick_ms(tick_ms + 3000);
  }
  require_within(bench, 2 * second);
  CHECK(larder::detail::epoch_of(bench.node->clock().now()) == (stops ? 20 : 1));
}

TEST_CASE("work just before an announced sleep does not pass for a tick that ran through it") {
  Bench<> bench;
  bench.boot();
  bench.take();
  bench.board.advance(50 * second);
  bench.node->sleep(90);
  const uint32_t tick_ms = bench.board.tick_ms();
  bench.board.advance(90 * second);
  bench.board.set_tick_ms(tick_ms);
  CHECK(larder::detail::epoch_of(bench.node->stamp()) == 2);
}

TEST_CASE("a tick that was reset, though said to have run on, opens a new epoch") {
  Bench<> bench;
  bench.boot();
  live_for(bench, hour, true);
  bench.wire.reachable = false;
  bench.board.advance(hour);
  bench.board.set_tick_ms(0);
  bench.boot(true);
  bench.take();
  CHECK(bench.node->time().quality == larder::TimeQuality::estimated);
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  require_within(bench, 200);
}

}  // namespace device_bench
