// The journal on flash that works.
#include <numeric>

#include "helpers.hpp"

namespace larder::test {

TEST_CASE("the stream, the seq and the readings survive reboots") {
  const Part part = any_small_part();
  CAPTURE(part.name);
  Trial trial(part, 1);
  for (uint32_t seq = 1; seq <= 200; ++seq) {
    trial.boot();
    REQUIRE(trial.journal().head() == seq - 1);
    trial.deliver(seq % 2 == 0 ? 2 : 0);
    REQUIRE(trial.append(20) == Status::ok);
    REQUIRE(trial.journal().head() == seq);
    trial.audit();
  }
}

TEST_CASE("a delivery is recorded by a flush, or for nothing by the next append") {
  Trial trial(byte_part, 1);
  trial.boot();
  trial.append(16, 5);
  trial.deliver(2);
  CHECK(trial.journal().unsaved() == 2);
  trial.boot();
  CHECK(trial.journal().delivered() == 0);

  trial.deliver(2);
  CHECK(trial.journal().flush() == Status::ok);
  CHECK(trial.journal().unsaved() == 0);
  trial.boot();
  CHECK(trial.journal().delivered() == 2);

  trial.deliver(3);
  trial.append(16);
  const uint64_t programs = trial.flash().counters().programs;
  CHECK(trial.journal().flush() == Status::ok);
  CHECK(trial.flash().counters().programs == programs);
  trial.boot();
  CHECK(trial.journal().delivered() == 5);
  CHECK(gaps_in(trial.journal()).empty());
}

TEST_CASE("a release neither goes back nor passes the head") {
  Trial trial(byte_part, 1);
  trial.boot();
  trial.append(4, 3);
  trial.journal().release(1000);
  trial.journal().release(1);
  CHECK(trial.journal().delivered() == 3);
}

TEST_CASE("a full journal refuses, writes nothing more, and takes readings again once a sector is delivered") {
  const Part part = any_small_part();
  CAPTURE(part.name);
  Trial trial(part, 1);
  trial.boot();
  fill(trial);
  const uint64_t operations = trial.flash().counters().operations();
  CHECK(trial.append(16) == Status::full);
  CHECK(trial.flash().counters().operations() == operations);
  CHECK(gaps_in(trial.journal()).empty());

  trial.deliver(trial.journal().blocking_seq() - 1);
  CHECK(trial.append(16) == Status::full);
  trial.deliver(1);
  CHECK(trial.append(16) == Status::ok);
  trial.audit();
}

TEST_CASE("eviction gives up one sector, whose readings stay pending and are reported gone") {
  Trial trial(byte_part, 1);
  trial.boot();
  fill(trial);
  const uint32_t blocking = trial.journal().blocking_seq();
  REQUIRE(trial.journal().can_evict());
  trial.evict();
  for (int i = 0; i < 5; ++i) REQUIRE(trial.append(16) == Status::ok);  // the first few fit in what was kept for marks
  trial.boot();
  const std::vector<JournalItem> gaps = gaps_in(trial.journal());
  REQUIRE(gaps.size() == 1);
  CHECK(gaps[0].gap == Gap::gone);
  CHECK(gaps[0].last == blocking);
  CHECK(trial.journal().delivered() == 0);
  CHECK(trial.journal().usage().oldest_seq == blocking + 1);
}

TEST_CASE("the largest reading fits, and one byte more is refused") {
  const Part part = GENERATE(byte_part, small_parts.back(), huge_sector_part);
  Trial trial(part, 1);
  trial.boot();
  CHECK(trial.append(trial.journal().max_reading_size() + 1) == Status::too_large);
  CHECK(trial.append(trial.journal().max_reading_size()) == Status::ok);
  CHECK(trial.append(0) == Status::ok);
  trial.boot();
  trial.audit();
}

TEST_CASE("several readings in one write share their program units") {
  Trial trial({"pages", {4096, 2, 256, 0xFF}, false}, 1);
  trial.boot();
  const uint64_t before = trial.flash().counters().bytes_programmed;
  REQUIRE(trial.append(16, 6) == Status::ok);
  CHECK(trial.flash().counters().bytes_programmed - before == 256);
  trial.boot();
  CHECK(trial.journal().head() == 6);
  trial.audit();
}

TEST_CASE("a reading that the buffer cannot hold is reported with its size") {
  Trial trial(byte_part, 1);
  trial.boot();
  trial.append(100);
  JournalReader reader(trial.journal(), 1);
  JournalItem item;
  std::array<uint8_t, 99> buffer{};
  REQUIRE(reader.next(item, buffer.data(), buffer.size()) == Status::ok);
  CHECK(item.gap == Gap::none);
  CHECK(item.reading.size == 100);
  CHECK(item.reading.data == nullptr);
  CHECK(reader.next(item, buffer.data(), buffer.size()) == Status::end);
}

TEST_CASE("with erase_ahead no append erases, no sector is erased twice, and wear is even") {
  Chip chip(byte_part);
  Journal journal;
  REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
  const Reading reading = {0, 0, "sixteen bytes ok", 16};
  for (int i = 0; i < 1000; ++i) {
    const uint64_t erases = chip.flash().counters().erases;
    REQUIRE(journal.append(&reading) == Status::ok);
    REQUIRE(chip.flash().counters().erases == erases);
    journal.release(journal.head());
    journal.erase_ahead();
    journal.erase_ahead();
  }
  const std::vector<uint32_t>& erases = chip.flash().erases_per_sector();
  const auto [least, most] = std::minmax_element(erases.begin(), erases.end());
  CHECK(*most - *least <= 1);
  CHECK(*most - journal.usage().erases <= 1);
  CHECK(std::accumulate(erases.begin(), erases.end(), 0U) <= 1000 / 12 + 3);
}

TEST_CASE("a journal that has not begun refuses everything") {
  Journal journal;
  const Reading reading = {0, 0, "", 0};
  CHECK(journal.append(&reading) == Status::not_begun);
  CHECK(journal.flush() == Status::not_begun);
  journal.erase_ahead();
  CHECK(gaps_in(journal).empty());
}

// armink/FlashDB 291
TEST_CASE("a reboot at any fill level leaves a journal that goes on") {
  const Part part = any_small_part();
  CAPTURE(part.name);
  Trial trial(part, 1);
  trial.boot();
  while (trial.append(16)) {
    const Trial before = trial;
    const uint32_t head = trial.journal().head();
    trial.boot();
    REQUIRE(trial.journal().head() == head);
    trial.prove_alive();
    trial = before;
  }
}

// apache/mynewt-core 2756
TEST_CASE("every size of leftover at the end of a sector mounts") {
  for (size_t leftover = 0; leftover < 64; ++leftover) {
    CAPTURE(leftover);
    Chip chip(byte_part);
    Journal journal;
    REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
    const std::vector<uint8_t> payload(512 - 124 - 9 - 13 - leftover, 0x5A);
    const Reading reading = {0, 0, payload.data(), std::min(payload.size(), journal.max_reading_size())};
    for (uint32_t seq = 1; seq <= 2; ++seq) {
      REQUIRE(journal.append(&reading) == Status::ok);
      REQUIRE(journal.open(chip.region()) == Status::ok);
      REQUIRE(journal.head() == seq);
    }
    CHECK(gaps_in(journal).empty());
  }
}

}  // namespace larder::test
