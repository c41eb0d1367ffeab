// Brokers with limits that they do not state, links that stall, and more than one database.
#include <random>

#include "production.hpp"

namespace device_bench {
namespace {

using larder::Health;

size_t packet_size(const Packet& packet) { return packet.topic.size() + packet.payload.size() + 5; }

// As large as a reading of a TEROS probe.
void append_probe_readings(Bench<>& bench, int count) {
  for (int i = 0; i < count; ++i) {
    const json values = {{"moisture_raw", 2000 + i % 900}, {"temp_c", 11.2}, {"ec_us_cm", 3503}, {"battery_v", 13.61}};
    REQUIRE(bench.node->append_json(values.dump().c_str()));
  }
}

larder::Status append_large(Bench<>& bench, size_t size = 1200) {
  return bench.node->append_json(json{{"text", std::string(size, 'x')}}.dump().c_str());
}

Filter size_limit(Bench<>& bench, size_t limit, bool hangs_up) {
  return [&bench, limit, hangs_up](Packet& packet) {
    if (packet_size(packet) > limit && hangs_up) bench.wire.disconnect();
    return packet_size(packet) <= limit;
  };
}

// Drops whatever comes within `gap_ms` of the last message that it passed.
Filter rate_limit(int64_t gap_ms) {
  return [gap_ms, last_ms = int64_t{0}](Packet& packet) mutable {
    if (packet.at_ms - last_ms < gap_ms) return false;
    last_ms = packet.at_ms;
    return true;
  };
}

int64_t ms_to_drain(Bench<>& bench) {
  const int64_t start_ms = bench.board.unix_ms();
  REQUIRE(bench.drain(day));
  return bench.board.unix_ms() - start_ms;
}

size_t count_over(const Bench<>& bench, size_t limit) {
  const auto& sent = bench.wire.sent;
  return static_cast<size_t>(std::count_if(sent.begin(), sent.end(), [&](auto& p) { return packet_size(p) > limit; }));
}

}  // namespace

TEST_CASE("without parts, a reading that the broker will not carry is passed over, and waits however long that lasts") {
  Bench<> bench;
  bench.store = std::make_unique<WholeStore>();
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  const bool hangs_up = GENERATE(false, true);
  const int place = GENERATE(1, 11, 100);
  CAPTURE(bench.config.pace.max_window, hangs_up, place);
  bench.on_up = size_limit(bench, 1024, hangs_up);
  bench.boot();
  append_probe_readings(bench, place - 1);
  REQUIRE(append_large(bench));
  append_probe_readings(bench, 100 - place);
  REQUIRE(bench.run_until([&] { return bench.tally().stored == 99; }, 10 * minute));
  bench.run(day);
  CHECK(bench.tally().lost == 0);
  CHECK(bench.node->health() == Health::stuck);
  CHECK(count_over(bench, 1200) <= 50);
  bench.on_up = nullptr;
  REQUIRE(bench.drain(hour + minute));
  CHECK(bench.tally().stored == 100);
  CHECK(bench.node->health() == Health::connected);
}

TEST_CASE("without parts, many readings that are too large hold up none of those among them") {
  const uint32_t seed = GENERATE(1U, 2U, 3U);
  CAPTURE(seed);
  std::mt19937 random(seed);
  Bench<> bench;
  bench.store = std::make_unique<WholeStore>();
  bench.on_up = size_limit(bench, 1024, seed == 3);
  bench.boot();
  int64_t large = 0;
  for (int i = 0; i < 120; ++i) {
    const bool is_large = random() % 4 == 0;
    large += is_large ? 1 : 0;
    REQUIRE(append_large(bench, is_large ? 900 + random() % 600 : random() % 700));
    if (seed == 2) bench.run(minute);
  }
  CHECK(bench.run_until([&] { return bench.tally().stored == 120 - large; }, 3 * hour));
  bench.on_up = nullptr;
  REQUIRE(bench.drain(2 * hour));
  CHECK(bench.tally().stored == 120);
}

TEST_CASE("beside a reading that is too large, the others keep their pace on a link that loses a fifth of all") {
  const uint32_t seed = GENERATE(range(1U, 6U));
  const auto run = [seed](bool has_large) {
    std::mt19937 random(seed);
    Bench<> bench;
    bench.config.pace = larder::field_pace();
    bench.on_down = [&](Packet& /*packet*/) { return random() % 5 != 0; };
    bench.on_up = [&](Packet& packet) { return bench.on_down(packet) && packet_size(packet) <= 1024; };
    bench.boot();
    bench.take(3, 3 * minute);
    if (has_large) REQUIRE(append_large(bench));
    bench.take(240, 3 * minute);
    size_t bytes = 0;
    for (const Packet& packet : bench.wire.sent) bytes += packet_size(packet);
    return std::pair(bench.tally(), bytes);
  };
  const auto [tally, bytes] = run(true);
  const size_t usual_bytes = run(false).second;
  CAPTURE(seed, bytes, usual_bytes);
  CHECK(tally.stored >= 241);
  CHECK(tally.lost == 0);
  CHECK(bytes < 2 * usual_bytes);
}

TEST_CASE("silence declares no loss, even where empty batches are answered") {
  Bench<> bench;
  bench.boot();
  bench.take(3, second);
  bench.on_up = [](Packet& packet) { return !packet.is("/data/") || packet.body()["records"].empty(); };
  bench.take(40, 10 * minute);
  CHECK(bench.node->health() == Health::stuck);
  const auto status =
      std::find_if(bench.wire.sent.rbegin(), bench.wire.sent.rend(), [](auto& p) { return p.is("status"); });
  CHECK(status->body()["stuck"] == "main");
  bench.on_up = nullptr;
  REQUIRE(bench.drain(hour + minute));
  bench.require_all_stored();
  CHECK(bench.node->health() == Health::connected);
}

TEST_CASE("a link that loses half of all messages costs no reading") {
  std::mt19937 random(GENERATE(1U, 2U));
  Bench<> bench;
  bench.on_up = [&](Packet& /*packet*/) { return random() % 2 == 0; };
  bench.boot();
  bench.take(150);
  bench.take(150, minute);
  REQUIRE(bench.drain(day));
  bench.require_all_stored();
}

TEST_CASE("a limit of 512 bytes is learnt, and seldom tested") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  const bool is_known = GENERATE(false, true);
  if (is_known) bench.config.max_message = 512;
  bench.on_up = size_limit(bench, 512, false);
  bench.boot();
  append_probe_readings(bench, 864);
  const int64_t ms = ms_to_drain(bench);
  CAPTURE(is_known, ms);
  CHECK(ms <= 1200 * second);
  CHECK(count_over(bench, 512) <= (is_known ? 0 : 5));
  CHECK(bench.tally().stored == 864);
}

TEST_CASE("a limit on size that was guessed from one lost message does not keep sync points out for long") {
  Bench<> bench;
  bench.config.heartbeat_s = 0;
  bench.boot();
  bench.take(1, 20 * minute);
  bench.on_up = drop_all;
  bench.take(1, 500);
  bench.on_up = nullptr;
  bench.take(100, 10 * minute);
  CHECK(bench.require_true_bounds() >= 100);
}

TEST_CASE("a limit that is lowered in a node's life is learnt too") {
  Bench<> bench;
  bench.boot();
  append_probe_readings(bench, 300);
  REQUIRE(bench.drain());
  bench.on_up = size_limit(bench, 700, GENERATE(false, true));
  append_probe_readings(bench, 600);
  CHECK(ms_to_drain(bench) <= 5 * minute);
  CHECK(bench.tally().stored == 900);
}

TEST_CASE("without parts, a reading over a stated limit is declared without being sent, and the next is refused") {
  Bench<> bench;
  bench.store = std::make_unique<WholeStore>();
  bench.config.max_message = 1024;
  bench.boot();
  REQUIRE(append_large(bench));
  REQUIRE(bench.drain(minute));
  CHECK(append_large(bench) == larder::Status::too_large);
  size_t largest = 900;
  while (!append_large(bench, largest)) --largest;
  CHECK(largest > 750);
  REQUIRE(bench.drain(minute));
  CHECK(bench.tally().stored == 1);
  CHECK(bench.tally().lost_by_reason.at("oversize") == 1);
  CHECK(count_over(bench, 1024) == 0);
  bench.config.max_message = 200;
  CHECK(bench.node->begin(bench.config) == larder::Status::max_message_too_small);
}

TEST_CASE("three days of readings take half an hour at most on a link that loses a fifth of all, each way") {
  std::mt19937 random(GENERATE(range(0U, 12U)));
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.on_up = bench.on_down = [&](Packet& /*packet*/) { return random() % 5 != 0; };
  bench.boot();
  bench.take(864);
  CHECK(ms_to_drain(bench) <= 30 * minute);
}

TEST_CASE("the time-out grows past the pace's longest, to whatever the link needs") {
  const auto [round_trip_ms, limit_ms] =
      GENERATE(table<int64_t, int64_t>({{20 * second, 15 * minute}, {100 * second, hour}}));
  Bench<> bench;
  bench.wire.up_ms = bench.wire.down_ms = round_trip_ms / 2;
  bench.boot();
  bench.take(864);
  CHECK(ms_to_drain(bench) <= limit_ms);
  CHECK(bench.tally().duplicates <= 30);
}

TEST_CASE("a broker that drops all over its rate is drained at about that rate") {
  Bench<> bench;
  const auto [pace, gap_ms, readings, limit_ms] = GENERATE(table<larder::Pace, int64_t, int, int64_t>({
      {larder::field_pace(), second, 864, 600 * second},
      {larder::field_pace(), 5 * second, 864, 900 * second},
      {larder::eager_pace(), second, 2400, 150 * second},  // 90 full batches
      {larder::eager_pace(), 100, 2400, 45 * second},
  }));
  bench.config.pace = pace;
  bench.on_up = rate_limit(gap_ms);
  bench.boot();
  append_probe_readings(bench, readings);
  const int64_t ms = ms_to_drain(bench);
  CAPTURE(gap_ms, readings, ms);
  CHECK(ms <= limit_ms);
  CHECK(bench.tally().stored == readings);
}

TEST_CASE("a broker that hangs up on all over its rate is drained too") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.on_up = [&bench, passes = rate_limit(second)](Packet& packet) mutable {
    if (passes(packet)) return true;
    bench.wire.disconnect();
    return false;
  };
  bench.boot();
  append_probe_readings(bench, 864);
  CHECK(ms_to_drain(bench) <= 600 * second);
  CHECK(bench.tally().stored == 864);
}

TEST_CASE("messages that are lost at random are not taken for a limit on the rate") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  Bench<> bench;
  bench.on_up = bench.on_down = [&](Packet& /*packet*/) { return random() % 10 != 0; };
  bench.boot();
  append_probe_readings(bench, 2000);
  CHECK(ms_to_drain(bench) <= 2 * minute);
}

TEST_CASE("a size that has passed before outlasts half an hour in which such messages vanish") {
  Bench<> bench;
  bench.boot();
  REQUIRE(append_large(bench, 700));
  REQUIRE(bench.drain());
  bench.on_up = size_limit(bench, 576, false);
  REQUIRE(append_large(bench, 700));
  bench.take(30, minute);
  bench.on_up = nullptr;
  REQUIRE(bench.drain(hour));
  CHECK(bench.tally().stored == 32);
}

TEST_CASE("a busy lane of high priority leaves turns for the others") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  larder::Lane<> alarms(larder::urgent_lane("alarms"));
  bench.before_begin = [&](auto& node) { node.add(alarms, 2); };
  bench.boot();
  for (int i = 0; i < 120; ++i) {
    REQUIRE(alarms.append_json("{}"));
    bench.take(i % 10 == 0 ? 1 : 0);
    bench.run(second);
  }
  CHECK(bench.stored("main").size() == 12);
}

TEST_CASE("an urgent lane that is busier than the broker's rate leaves turns for the others") {
  Bench<> bench;
  larder::Lane<Soil> alarms(larder::urgent_lane("alarms"));
  bench.before_begin = [&](auto& node) { node.add(alarms, 16); };
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.on_up = rate_limit(second);
  bench.boot();
  bench.take(100);
  for (int i = 0; i < 2000; ++i) {
    REQUIRE(alarms.append(Soil()));
    bench.run(500);
  }
  CHECK(bench.stored().size() == 100);
  CHECK(bench.stored("alarms").size() > 1900);
}

TEST_CASE("at eager pace several batches fly at once, and a long round trip still drains 150 readings a second") {
  Bench<> bench;
  bench.wire.up_ms = bench.wire.down_ms = 300;
  bench.boot();
  append_probe_readings(bench, 2700);
  const int64_t ms = ms_to_drain(bench);
  CAPTURE(ms);
  CHECK(2700 * second / ms >= 150);
  CHECK(bench.tally().stored == 2700);
  CHECK(bench.tally().duplicates == 0);
}

TEST_CASE("a client that has room for two batches slows the window, and costs no time-out") {
  Bench<> bench;
  bench.wire.room = 2;
  bench.boot();
  append_probe_readings(bench, 2000);
  REQUIRE(bench.run_until([&] { return bench.node->health() == Health::no_receipts || bench.node->pending() == 0; },
                          minute));
  CHECK(bench.tally().stored == 2000);
  CHECK(bench.wire.refused > 0);
}

TEST_CASE("an alarm on an urgent lane takes one trip, even just after a stall") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  larder::Lane<> alarms(larder::urgent_lane("alarms"));
  bench.before_begin = [&](auto& node) { node.add(alarms, 2); };
  bench.boot();
  bench.take(4, 10 * second);
  const bool time_is_stale = GENERATE(false, true);
  if (time_is_stale) bench.run(12 * minute);
  bench.on_up = drop_all;
  const bool eats_alarm = GENERATE(false, true);
  if (eats_alarm) REQUIRE(alarms.append_json(R"({"door":"ajar"})"));
  bench.take(1, 12 * second);
  bench.on_up = nullptr;
  REQUIRE(alarms.append_json(R"({"door":"open"})"));
  const int64_t alarm_ms = bench.board.unix_ms();
  CHECK(bench.run_until([&] { return !bench.stored("alarms").empty(); }, 150));
  bench.take(2, minute);  // the stall may pass for a limit on size, which keeps the points out of one batch
  REQUIRE(bench.drain());
  CHECK(std::abs(bench.stored("alarms").back().ts - alarm_ms) < second);
  CHECK(bench.stored("alarms").back().time_quality == larder::server::TimeQuality::synced);
}

TEST_CASE("a second database that was away gets all, though it always answers last") {
  Bench<> bench;
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  const int64_t every_ms = GENERATE(as<int64_t>(), second, 5 * minute);
  Production production(bench, GENERATE(50, 3000));
  bench.boot();
  bench.take(20, every_ms);
  production.is_up = false;
  bench.take(300, every_ms);
  production.is_up = true;
  bench.take(20, every_ms);
  bench.run(2 * minute);
  CHECK(production.stored() == 340);
  bench.require_all_stored();
  CHECK(bench.tally().duplicates <= 340);
}

TEST_CASE("a second receiver that restarts has the same rows on either wire, though a full lane reuses space at once") {
  Bench<> bench(4);
  if (GENERATE(false, true)) bench.config.encoder = larder::compact_encoder();
  Production production(bench, 3000);
  bench.receiver().set_other_databases(1);
  bench.boot();
  int64_t taken = 0;
  for (int step = 0; step < 20; ++step) {
    while (bench.node->append(Soil{static_cast<uint32_t>(taken)})) ++taken;
    bench.run(300);
  }
  REQUIRE(bench.drain());
  CHECK(production.stored() == taken);
}

TEST_CASE("a second database that fails on one row is not sent all that follows it for ever") {
  Bench<> bench;
  Production production(bench, 50);
  production.store.fail_on([](const auto& /*key*/, const auto& reading) { return reading.seq == 20; });
  bench.boot();
  bench.take(200);
  bench.take(100, 10 * minute);
  CHECK(bench.tally().duplicates < 800);
  production.store.fail_on(nullptr);
  bench.take(2, 20 * minute);
  CHECK(production.stored() == 302);
}

TEST_CASE("a node that is told of a second database waits for its answer before it sleeps") {
  Bench<> bench;
  Production production(bench, 500);
  bench.receiver().set_other_databases(1);
  for (int wake = 0; wake < 30; ++wake) {
    production.is_up = wake < 5 || wake >= 25;
    bench.boot(wake != 0);
    bench.take();
    REQUIRE(bench.drain(20 * second));
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
  }
  CHECK(production.stored() == 30);
}

TEST_CASE("old receipts that come again cause no resend") {
  Bench<> bench;
  std::vector<std::string> receipts;
  bench.on_down = [&](Packet& packet) {
    if (packet.is("receipt")) receipts.push_back(packet.payload);
    return true;
  };
  bench.boot();
  bench.take(800);
  REQUIRE(bench.drain());
  bench.on_down = nullptr;
  for (const std::string& receipt : receipts) bench.tell("receipt", receipt);
  CHECK(bench.node->outstanding() == 0);
}

}  // namespace device_bench
