// After a tick has stopped, no wrong time stays `synced` in the database, whatever else goes wrong.
#include "bench.hpp"

namespace device_bench {
namespace {

// A node that has delivered one reading with a good time.
struct Halting : Bench<> {
  explicit Halting(larder::TickQuality tick, uint32_t max_age_s = 0) {
    config.tick = tick;
    main.max_age_s = max_age_s;
    boot();
    take(1, minute);
  }

  void halt(int64_t ms) {
    board.stop_tick(ms);
    board.advance(ms);
  }

  [[nodiscard]] size_t wrong_times() const {
    const auto readings = stored();
    return static_cast<size_t>(std::count_if(readings.begin(), readings.end(), [this](const auto& reading) {
      return reading.time_quality == larder::server::TimeQuality::synced && error_ms(reading) > 10 * second;
    }));
  }
};

bool receipts_without_time(Packet& packet) { return !packet.is("receipt") || four_keys_only(packet); }
bool is_correction(const Packet& packet) { return packet.payload.find("revised") != std::string::npos; }

}  // namespace

TEST_CASE("a second stop of the tick does not pass for the end of the first") {
  Halting bench(larder::rc_tick());
  bench.halt(6 * minute);
  bench.take(120, minute);
  bench.halt(2 * minute);
  bench.take(10, minute);
  bench.require_all_stored();
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a point that comes long after a stop, and fits both sides of it, proves no time near it") {
  Halting bench(larder::rc_tick());
  bench.halt(6 * minute);
  bench.take(1, minute);
  bench.wire.reachable = false;
  bench.board.set_drift_ppm(10'000);
  bench.take(10, hour);
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a stop that only the node's own source shows is corrected, once the receiver or that source agrees") {
  Halting bench(larder::crystal_tick());
  const bool receiver_answers = GENERATE(true, false);
  bench.on_down = receiver_answers ? receipts_without_time : four_keys_only;
  bench.halt(hour);
  bench.take(1, minute);
  REQUIRE(bench.wrong_times() == 1);
  for (int i = 0; i < (receiver_answers ? 1 : 2); ++i) {
    bench.node->set_time(bench.board.unix_ms());
    bench.take(1, 5 * minute);
  }
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a slow database's receipt for the first copy does not pass for the receipt of its correction") {
  Halting bench(larder::crystal_tick());
  bench.halt(hour);
  bench.on_up = [](Packet& packet) { return !is_correction(packet); };
  bench.take(1, 500);
  REQUIRE(is_correction(bench.batches().back()));
  bench.tell("receipt", receipt_for(bench.batches().at(1).body()));
  bench.on_up = nullptr;
  bench.run(minute);
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a reading that has expired since it was stored still gets its correction") {
  Halting bench(larder::crystal_tick(), 60);
  bench.on_down = four_keys_only;
  bench.halt(hour);
  bench.take(1, 5 * minute);
  REQUIRE(bench.wrong_times() == 1);
  bench.on_down = nullptr;
  bench.take(1, minute);
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a correction is not held back as a guess while the node has no time") {
  Halting bench(larder::crystal_tick());
  bench.halt(hour);
  bench.on_up = [](Packet& packet) { return !is_correction(packet); };
  bench.take(1, 500);
  bench.on_up = drop_all;
  bench.boot();
  bench.take(1, minute);
  bench.on_up = nullptr;
  bench.on_down = four_keys_only;
  REQUIRE(bench.drain());
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("corrections of readings that were freed outlast a power cut, and go on from wake to wake") {
  Halting bench(larder::crystal_tick());
  bench.on_down = four_keys_only;
  bench.halt(hour);
  bench.take(200, second);
  REQUIRE(bench.wrong_times() == 200);
  bench.on_down = nullptr;
  bench.take();
  REQUIRE(bench.run_until([&] { return bench.node->outstanding() > 100; }, minute));
  const bool sleeps = GENERATE(false, true);
  for (int wake = 0; wake < (sleeps ? 12 : 1); ++wake) {
    if (sleeps) bench.node->sleep(0);
    bench.boot(sleeps);
    bench.run(sleeps ? second : minute);
  }
  CHECK(bench.wrong_times() == 0);
  bench.node->sleep(0);
  bench.boot(true);
  bench.node->poll();
  CHECK(bench.node->outstanding() == 0);
}

TEST_CASE("corrections on two lanes get further at each wake, however short") {
  Bench<> bench;
  larder::Lane<Soil> other(larder::droppable_lane("other"));
  bench.before_begin = [&](auto& node) { node.add(other, 8); };
  bench.config.tick = larder::crystal_tick();
  bench.boot();
  bench.take(1, minute);
  bench.on_down = four_keys_only;
  bench.board.stop_tick(hour);
  bench.board.advance(hour);
  for (int i = 0; i < 300; ++i) {
    REQUIRE(other.append(Soil()));
    bench.take(1, second);
  }
  bench.on_down = nullptr;
  bench.take();
  const bool sleeps = GENERATE(true, false);
  for (int wake = 0; wake < 30; ++wake) {
    bench.run(sleeps ? second : 2 * second);
    if (sleeps) bench.node->sleep(0);
    bench.boot(sleeps);
  }
  bench.run(10);
  CHECK(bench.node->outstanding() <= 2);  // a cut may cost each lane its last receipt
  CHECK(bench.stored("other").back().time_quality == larder::server::TimeQuality::estimated);
}

TEST_CASE("a correction that is done is not repeated after a power cut") {
  Halting bench(larder::crystal_tick());
  bench.halt(hour);
  bench.take(20, minute);
  bench.boot();
  bench.run(10);
  CHECK(bench.node->outstanding() <= 1);
}

TEST_CASE("readings between two bad first fixes are not synced once the receiver sides with the later ones") {
  Bench<> bench;
  bench.wire.reachable = false;
  bench.boot();
  for (int i = 0; i < 8; ++i) {
    bench.node->set_time(bench.board.unix_ms() + (i < 2 ? 2 * hour : 0));
    bench.take(1, 5 * minute);
  }
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  CHECK(bench.stored().at(0).time_quality == larder::server::TimeQuality::estimated);
}

TEST_CASE("a database that is restored to just before a correction gets it again") {
  Halting bench(larder::crystal_tick());
  bench.halt(hour);
  bench.take(1, 150);
  REQUIRE(bench.wrong_times() == 1);
  auto backup = std::make_unique<larder::server::MemoryStore>();
  for (const Packet& sent : bench.batches())
    REQUIRE(larder::server::Receiver(*backup).handle({{sent.topic, sent.payload}}, sent.at_ms).replies.size() == 1);
  bench.take(5, hour);
  REQUIRE(bench.wrong_times() == 0);
  bench.store = std::move(backup);
  bench.take(1, minute);
  bench.require_all_stored();
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a first copy that is stored after its correction is corrected again") {
  Halting bench(larder::crystal_tick());
  bench.halt(hour);
  bench.on_up = drop_all;
  bench.take(1, 150);
  Packet delayed = bench.batches().back();
  bench.on_up = nullptr;
  bench.run(minute);
  REQUIRE(is_correction(bench.batches().back()));
  delayed.at_ms = bench.board.unix_ms();
  bench.wire.up.push_back(delayed);
  bench.run(minute);
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("readings that a full clock journal had stamped with UTC are not synced once a stop shows") {
  Halting bench(larder::rc_tick());
  bench.wire.reachable = false;
  while (larder::detail::epoch_of(bench.node->clock().stamp()) != 0) {
    bench.node->set_time(bench.board.unix_ms());
    bench.take(1, 0);
    bench.run(second);
    if (larder::detail::epoch_of(bench.node->clock().stamp()) != 0) bench.run(20 * minute);
  }
  bench.halt(hour);
  bench.take(2, second);
  bench.node->set_time(bench.board.unix_ms());
  if (GENERATE(false, true)) bench.boot();
  bench.wire.reachable = true;
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.wrong_times() == 0);
}

TEST_CASE("a short stop that hides a fast tick is not taken for the tick's rate") {
  Halting bench(larder::rc_tick());
  bench.board.set_drift_ppm(80'000);
  bench.halt(20 * second);
  bench.take(1, 4 * minute);
  const size_t in_the_stop = bench.wrong_times();
  bench.take(30, 4 * minute);
  CHECK(bench.wrong_times() == in_the_stop);
  CHECK(bench.stored().back().time_quality == larder::server::TimeQuality::synced);
}

}  // namespace device_bench
