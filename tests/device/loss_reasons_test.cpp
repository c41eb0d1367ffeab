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

TEST_CASE("a full lane drops nothing until it has to open a sector, whose header says so") {
  Bench<> bench(5);
  bench.main.drop_oldest = true;
  bench.boot();
  const larder::Journal& journal = bench.node->journal();
  for (int evictions = 0; evictions < 3;) {
    const uint32_t dropped = journal.dropped();
    const uint32_t ordinal = journal.chain().newest.ordinal;
    bench.take();
    if (journal.dropped() == dropped) continue;
    REQUIRE(journal.chain().newest.ordinal == ordinal + 1);
    ++evictions;
  }
}

TEST_CASE("a lane that may drop does not say so of its oldest sector if that was destroyed") {
  Bench<> bench(8);
  bench.main.drop_oldest = true;
  bench.boot();
  bench.take();
  const size_t place = bench.node->journal().chain().newest.place;
  bench.take(1000);
  std::fill_n(&bench.memory[place * 4096], 4096, 0xFF);
  bench.boot();
  REQUIRE(bench.drain());
  CHECK(bench.tally().lost > 0);
  CHECK(bench.tally().lost_by_reason.at("damaged") == bench.tally().lost);
}

TEST_CASE("reads that fail now and then, each at another reading, do not add up to damage") {
  Bench<> bench;
  bench.boot();
  for (int i = 0; i < 12; ++i) {
    bench.take();
    const larder::detail::Chain& chain = bench.node->journal().chain();
    const uint32_t at = chain.newest.place * 4096 + chain.tail.last_reading.offset;
    bench.chip.is_unreadable = [at](uint32_t offset, size_t /*size*/) { return offset == at; };
    bench.node->poll();
    bench.chip.is_unreadable = nullptr;
    REQUIRE(bench.drain());
  }
  bench.require_all_stored();
}

TEST_CASE("an append while the chip is silent costs that reading, and no room") {
  Bench<> bench(5);
  bench.boot();
  for (int i = 0; i < 20; ++i) {
    bench.take();
    bench.chip.is_unreadable = [](uint32_t, size_t) { return true; };
    REQUIRE(bench.node->append(Soil()) == larder::Status::flash_error);
    bench.chip.is_unreadable = nullptr;
  }
  CHECK(bench.node->stats().free_bytes > 8192);
}

TEST_CASE("a reading that can never be read is declared, though each run has time for one try") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.take(3);
  const larder::detail::Chain& chain = bench.node->journal().chain();
  const uint32_t at = chain.newest.place * 4096 + chain.tail.last_reading.offset;
  bench.take(3);
  bench.chip.is_unreadable = [at](uint32_t offset, size_t size) { return offset <= at && at < offset + size; };
  for (int run = 0; run < 12; ++run) {
    bench.boot();
    bench.run(11 * second);
  }
  CHECK(bench.tally().stored == 5);
  CHECK(bench.tally().lost_by_reason.at("damaged") == 1);
}

}  // namespace device_bench
