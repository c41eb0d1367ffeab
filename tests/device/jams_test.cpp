// Strict brokers on which the same exchange could fail in the same way for ever.
#include "bench.hpp"

namespace device_bench {
namespace {

struct Strict : Bench<> {
  Strict() {
    on_up = [this](Packet& packet) {
      const bool passes = packet.at_ms - passed_ms >= gap_ms && packet.payload.size() <= 1000;
      if (passes) passed_ms = packet.at_ms;
      if (!passes && hangs_up) wire.disconnect();
      return passes;
    };
    boot();
  }

  int64_t gap_ms = 0;
  int64_t passed_ms = 0;
  bool hangs_up = false;
};

}  // namespace

TEST_CASE("a broker that allows one message in five seconds is drained, even if it hangs up on the second") {
  Strict bench;
  bench.gap_ms = 5 * second;
  bench.hangs_up = GENERATE(true, false);
  bench.take(3);
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("a large reading that a broker drops only for the rate arrives") {
  Strict bench;
  bench.gap_ms = GENERATE(range(int64_t{2}, int64_t{15})) * second;
  bench.hangs_up = GENERATE(true, false);
  CAPTURE(bench.gap_ms, bench.hangs_up);
  bench.config.heartbeat_s = 0;
  bench.boot();
  bench.run(minute);
  REQUIRE(bench.node->append_json(json{{"text", std::string(300, 'x')}}.dump().c_str()));
  bench.run(5 * minute);
  bench.take();
  REQUIRE(bench.drain());
  CHECK(bench.stored().size() == 2);
}

TEST_CASE("a spacing that has grown longer than a wake does not outlive its cause, nor is taken for a limit on size") {
  Strict bench;
  bench.hangs_up = true;
  larder::Carry carry = {};
  larder::WakePlan plan;
  plan.budget_ms = 5000;
  plan.max_retry_s = plan.period_s;
  for (int i = 0; i < 40; ++i) {
    bench.gap_ms = i < 20 ? minute : 0;
    bench.take();
    larder::Wake wake(*bench.node, carry, plan);
    for (; wake.poll(); bench.deliver()) bench.board.advance(50);
    bench.board.advance(wake.finish());
    bench.boot(true);
  }
  bench.require_all_stored();
}

TEST_CASE("a restored database is found, though the broker drops each probe that follows a heartbeat") {
  Strict bench;
  bench.take(3);
  REQUIRE(bench.drain());
  bench.gap_ms = 500;
  bench.store = std::make_unique<larder::server::MemoryStore>();
  bench.run(20 * minute);
  bench.require_all_stored();
}

TEST_CASE("a reading that is too large and follows a loss is passed over too") {
  Strict bench;
  bench.store = std::make_unique<WholeStore>();
  const std::string victim = R"({"victim":1})";
  REQUIRE(bench.node->append_json(victim.c_str()));
  for (int i = 0; i < 2; ++i) REQUIRE(bench.node->append_json(json{{"text", std::string(1200, 'x')}}.dump().c_str()));
  *std::search(bench.memory.begin(), bench.memory.end(), victim.begin(), victim.end()) ^= 1;
  bench.run(hour);
  CHECK(bench.tally().lost_by_reason["damaged"] == 1);
}

}  // namespace device_bench
