// The reason that a loss gives, where the flash alone does not tell.
#include "bench.hpp"

namespace device_bench {

TEST_CASE("after a restore, readings that were never delivered are evicted and not overwritten") {
  Bench<> bench(5);
  bench.main.drop_oldest = true;
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.take(10);
  REQUIRE(bench.drain());
  bench.take(3000);
  bench.store = std::make_unique<larder::server::MemoryStore>();
  REQUIRE(bench.drain());
  const auto& spans = bench.store->streams().begin()->second.spans;
  CHECK(spans.begin()->first == 10);
  CHECK(spans.begin()->second.reason == "overwritten");
  CHECK(spans.lower_bound(11)->second.reason == "evicted");
}

TEST_CASE("on a full drop-oldest lane, damage does not pass for eviction") {
  Bench<> bench(5);
  bench.main.drop_oldest = true;
  bench.boot();
  bench.take(3150);
  for (size_t offset = 1000; offset < bench.memory.size(); offset += 4096) bench.memory[offset] ^= 0x10;
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().lost_by_reason.at("damaged") == 3);  // one in each of the lane's three sectors
}

}  // namespace device_bench
