// A backend that keeps only the last value, and a service with a limit on its rate.
#include <larder/forward/thingsboard.hpp>

#include "plain_bench.hpp"

namespace device_bench {
namespace {

struct LastValue : Plain {
  explicit LastValue(bool by_echo = true) : Plain(by_echo) {
    config.pace = larder::field_pace();
    config.encoder.history_topic = "farm/history/17";
  }

  [[nodiscard]] std::vector<int> seqs_on(const std::string& topic) const {
    std::vector<int> found;
    for (const Packet& packet : heard) {
      if (packet.topic == topic) found.push_back(packet.body()["seq"]);
    }
    return found;
  }
};

}  // namespace

TEST_CASE("after a day's outage the present value goes first, and the others go apart") {
  LastValue bench(GENERATE(true, false));
  bench.start();
  bench.take(288);
  const int64_t start_ms = bench.board.unix_ms();
  REQUIRE(bench.drain());
  CHECK(bench.seqs_on("farm/17") == std::vector<int>{288});
  CHECK(bench.heard.front().topic == "farm/17");
  CHECK(bench.heard.front().at_ms - start_ms < second);
  CHECK(bench.seqs_on("farm/history/17").size() == 287);
}

TEST_CASE("readings that are taken while history goes reach the state topic at once") {
  LastValue bench;
  bench.start();
  bench.take(288);
  bench.run(12 * second);
  for (int seq = 289; seq < 295; ++seq) {
    bench.take(1, 2 * second);
    REQUIRE(bench.seqs_on("farm/17").back() == seq);
  }
  REQUIRE(bench.node->pending() != 0);
  REQUIRE(bench.drain());
  CHECK(bench.seqs().size() == 294);
}

TEST_CASE("a present value that was dropped goes again before the history") {
  LastValue bench;
  bench.start();
  bench.take(200);
  bench.passes = [drops = 1](Packet& packet) mutable { return packet.topic != "farm/17" || drops-- <= 0; };
  REQUIRE(bench.run_until([&bench] { return !bench.seqs_on("farm/17").empty(); }, hour));
  CHECK(bench.heard.size() < 200);
  CHECK(bench.seqs_on("farm/17") == std::vector<int>{200});
}

TEST_CASE("a present value that can never pass does not hold up the history") {
  LastValue bench;
  bench.start();
  bench.take(50);
  bench.passes = [](Packet& packet) { return packet.topic != "farm/17"; };
  bench.run(hour);
  CHECK(bench.seqs().size() == 49);
}

TEST_CASE("only the state topic is retained") {
  LastValue bench;
  bench.config.encoder.retain = true;
  bench.start();
  bench.take(3);
  REQUIRE(bench.drain());
  REQUIRE(bench.wire.sent.size() == 3);
  for (const Packet& packet : bench.wire.sent) CHECK(packet.retain == (packet.topic == "farm/17"));
}

TEST_CASE("a topic for history has to be another topic, of a plain encoder") {
  LastValue bench;
  bench.start();
  const std::string topic = GENERATE(as<std::string>(), "", "farm/#", "farm/17", "sound");
  if (topic == "sound") bench.config.encoder = larder::thingsboard_encoder();
  bench.config.encoder.history_topic = topic.c_str();
  CHECK(bench.node->begin(bench.config) == larder::Status::bad_topic);
}

TEST_CASE("a device that has never had the time does not wait for it, and one that has had it does") {
  Plain bench;
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.take(1, second);
  CHECK(bench.heard.size() == 1);

  bench.start();
  bench.boot();
  bench.take(1, 15 * second);
  CHECK(bench.seqs().size() == 1);
  bench.node->set_time(bench.board.unix_ms());
  REQUIRE(bench.drain());
  CHECK(bench.heard.back().body().contains("ts"));
}

TEST_CASE("a stated rate is kept by a fast tick, and over new connections") {
  const int per_minute = GENERATE(1, 30);
  Plain plain;
  Bench<> with_receipts;
  Bench<>& bench = GENERATE(true, false) ? plain : with_receipts;
  bench.config.max_per_minute = static_cast<uint16_t>(per_minute);
  bench.config.pace.max_batch = bench.config.pace.start_batch = 1;
  bench.board.set_drift_ppm(80000);
  bench.boot();
  bench.take(100);
  for (int i = 0; i < 20; ++i) {
    bench.run(3 * second);
    bench.wire.drop();
  }
  REQUIRE(bench.drain(3 * hour));
  const auto& sent = bench.wire.sent;
  REQUIRE(sent.size() >= 100);
  for (size_t i = 0, span = static_cast<size_t>(per_minute); i + span < sent.size(); ++i)
    REQUIRE(sent[i + span].at_ms - sent[i].at_ms >= minute);
}

TEST_CASE("a sleep that the tick does not count still counts towards a stated rate") {
  LastValue bench;
  bench.config.max_per_minute = 1;
  bench.start();
  bench.take(50);
  for (int seq = 51; seq < 56; ++seq) {
    bench.start();
    bench.take(1, 5 * second);
    REQUIRE(bench.seqs_on("farm/17").back() == seq);
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
  }
}

TEST_CASE("a node says so when its echoes are rewritten") {
  Plain bench;
  bench.passes = [](Packet& packet) { return (packet.payload += ' ', true); };
  bench.start();
  bench.take(5, hour);
  CHECK(bench.node->health() == larder::Health::no_echo);
  CHECK_THAT(describe(bench.node->health()), Catch::Contains("no echo"));
}

}  // namespace device_bench
