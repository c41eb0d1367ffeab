// Flash that rots, fails and wears out.
#include "helpers.hpp"

namespace larder::test {
namespace {

// A ring that has wrapped, with pending readings in every sector, some of them in groups and after marks.
void live_in(Trial& trial, bool with_groups) {
  trial.boot();
  wrap(trial);
  for (uint32_t turn = 0; trial.journal().usage().free_bytes > trial.journal().max_reading_size() / 2; ++turn) {
    if (turn % 5 == 4) trial.boot();
    trial.append(trial.dice().below(40), with_groups && turn % 4 == 0 ? 3 : 1);
  }
  trial.send();
}

void forgive(Trial& trial, const std::vector<uint32_t>& lost) {
  for (const uint32_t seq : lost) trial.promises().excuse(seq);
}

uint32_t first_seq_in(Trial& trial, uint32_t sector) {
  const detail::Sectors sectors(trial.journal().region());
  detail::SectorHeader header{};
  REQUIRE(sectors.read_header(sector % sectors.sector_count(), header) == Status::ok);
  return header.first_seq;
}

}  // namespace

TEST_CASE("any one damaged byte costs at most one reading, which is declared") {
  const Part part = any_small_part();
  Trial trial(part, 1);
  live_in(trial, !part.encrypted);  // a cipher block that two readings share takes both
  const Trial sound = trial;
  const uint32_t head = trial.journal().head();
  const auto size = static_cast<uint32_t>(trial.flash().bytes().size());
  size_t lost_in_all = 0;
  for (uint32_t offset = 0; offset < size; ++offset) {
    // Pages are mostly padding, of which a sample is enough.
    if (offset % part.geometry.program_size >= 64 && offset % 7 != 0) continue;
    trial = sound;
    const auto bits = static_cast<uint8_t>(1 + testing::Dice(offset).below(255));
    CAPTURE(part.name, offset, bits);
    trial.flash().damage(offset, bits);
    trial.boot();
    const std::vector<uint32_t> lost = trial.lost();
    REQUIRE(lost.size() <= 1);
    // A unit with one bit programmed may be a torn group, whose other bits show tomorrow. It spends all it could hold.
    const uint32_t most_in_unit = std::max(part.geometry.program_size / detail::min_reading_size, 1U);
    if (!part.encrypted) REQUIRE(trial.journal().head() <= head + most_in_unit);
    lost_in_all += lost.size();
    forgive(trial, lost);
    trial.prove_alive();
  }
  CHECK(lost_in_all > 100);
}

TEST_CASE("a destroyed sector costs only its own readings, and none of its seqs is used again") {
  const Part part = any_small_part();
  const int way = GENERATE(0, 1, 2, 3);
  Trial trial(part, 1);
  live_in(trial, true);
  const Trial sound = trial;
  const uint32_t size = trial.journal().region().sector_size();
  const uint32_t count = trial.journal().region().sector_count();
  for (uint32_t sector = 0; sector < count; ++sector) {
    CAPTURE(part.name, way, sector);
    trial = sound;
    const uint32_t first = first_seq_in(trial, sector);
    const uint32_t next = first_seq_in(trial, sector + 1);
    if (way == 3) trial.flash().make_unreadable(sector * size, size);
    for (uint32_t at = sector * size; at < (sector + 1) * size; ++at) {
      trial.flash().bytes()[at] = way == 0 ? 0xFF : way == 1 ? 0 : trial.dice().byte();
    }
    trial.boot();
    const std::vector<uint32_t> lost = trial.lost();
    for (const uint32_t seq : lost) CHECK((seq >= first && (seq < next || next < first)));
    forgive(trial, lost);
    trial.prove_alive();
  }
}

// rickkas7/PublishQueueAsyncRK 1
TEST_CASE("a reading that rots while the journal is open is declared damaged and passed") {
  Chip chip(byte_part);
  Journal journal;
  REQUIRE(journal.begin(chip.region(), 1) == Status::ok);
  const Reading reading = {0, 0, "sixteen bytes ok", 16};
  for (int i = 0; i < 3; ++i) REQUIRE(journal.append(&reading) == Status::ok);
  chip.flash().damage(192 + 8 + 24 + 12, 1);
  const std::vector<JournalItem> gaps = gaps_in(journal);
  REQUIRE(gaps.size() == 1);
  CHECK((gaps[0].first == 2 && gaps[0].last == 2 && gaps[0].gap == Gap::damaged && !gaps[0].doubtful));
}

TEST_CASE("a burst of failed reads anywhere in a mount changes nothing that it concludes") {
  const uint64_t burst = GENERATE(1U, 3U, 7U, 40U, 100000U);
  Trial trial(byte_part, 1);
  live_in(trial, true);
  const uint32_t head = trial.journal().head();
  const FlashRegion region = trial.journal().region();
  for (uint64_t after = 0; after < 150; ++after) {
    CAPTURE(burst, after);
    trial.flash().fail_reads(burst, after);
    const Status status = trial.journal().open(region);
    trial.flash().fail_reads(0);
    if (burst > 7 && status == Status::flash_error) continue;
    REQUIRE(status == Status::ok);
    REQUIRE(trial.journal().head() == head);
    REQUIRE(trial.lost().empty());
  }
}

TEST_CASE("a gap that failed reads caused is marked doubtful, and a silent chip declares none") {
  Trial trial(byte_part, 1);
  trial.boot();
  trial.append(16, 5);
  fill(trial);
  uint32_t doubts = 0;
  for (uint64_t after = 0; after < 200; ++after) {
    trial.flash().fail_reads(3, after);
    for (const JournalItem& item : gaps_in(trial.journal())) {
      REQUIRE(item.doubtful);
      ++doubts;
    }
  }
  CHECK(doubts > 0);
  trial.flash().cut_power();
  JournalItem item;
  CHECK(JournalReader(trial.journal(), 1).next(item, nullptr, 0) == Status::flash_error);
}

TEST_CASE("programs, erases and reads that fail now and then lose nothing") {
  const Part part = any_small_part();
  for (uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(part.name, seed);
    Trial trial(part, seed);
    trial.boot();
    for (int turn = 0; turn < 40; ++turn) {
      testing::FlashFaults& faults = trial.flash().faults();
      faults.failed_programs = faults.silent_programs = 0.02;
      faults.failed_erases = 0.1;
      faults.failed_reads = seed % 2 == 0 ? 0 : 0.01;
      for (int i = 0; i < 10; ++i) trial.step();
      faults = {};
      if (turn % 2 == 0 || !trial.journal().is_open()) trial.boot();
      trial.audit();
    }
    trial.prove_alive();
  }
}

TEST_CASE("a flash that wears out accepts only what it holds, and then says that it failed") {
  const Part part = any_small_part();
  CAPTURE(part.name);
  Trial trial(part, 1);
  trial.flash().faults().endurance = 5;
  trial.boot();
  uint32_t failures = 0;
  for (int turn = 0; turn < 2000 && failures < 5; ++turn) {
    const uint64_t erases = trial.flash().counters().erases;
    const Status status = trial.append(16);
    REQUIRE(trial.flash().counters().erases - erases < part.geometry.sector_count);
    failures += status == Status::flash_error ? 1 : 0;
    if (turn % 7 == 0) trial.boot();
    trial.audit();
    if (!status) trial.deliver(trial.journal().pending());
  }
  CHECK(failures == 5);
}

TEST_CASE("entries that fail without a trace do not bring the ring round to the sector that knows the head") {
  // While it ails it takes headers and no entries, and an erase of `newest` stops after the sector's far half.
  struct Ailing : testing::StrictFlash {
    using StrictFlash::StrictFlash;
    bool program(uint32_t offset, const void* data, size_t size) {
      return (!ails || offset % 512 < 192) && StrictFlash::program(offset, data, size);
    }
    bool erase(uint32_t sector) {
      if (!ails || sector != newest) return StrictFlash::erase(sector);
      std::fill_n(&bytes()[sector * 512 + 256], 256, 0xFF);
      return false;
    }
    bool ails = false;
    uint32_t newest = 0;
  };
  const uint32_t sectors = GENERATE(2U, 3U, 4U);
  CAPTURE(sectors);
  Ailing flash({512, sectors, 1, 0xFF});
  Journal journal;
  REQUIRE(journal.begin(flash, 1) == Status::ok);
  Reading reading = {0, 0, "sixteen bytes ok", 16};
  for (reading.stamp = 1; reading.stamp <= 12; ++reading.stamp) REQUIRE(journal.append(&reading) == Status::ok);
  journal.release(12);

  flash.ails = true;
  for (int i = 0; i < 3; ++i) {
    REQUIRE(journal.append(&reading) == Status::flash_error);
    journal.erase_ahead();
  }
  Journal rebooted;
  REQUIRE(rebooted.open(flash) == Status::ok);
  CHECK(rebooted.head() == 12);
  CHECK(rebooted.top_stamp() >= 12);

  flash.ails = false;
  CHECK(journal.append(&reading) == Status::ok);
  REQUIRE(rebooted.open(flash) == Status::ok);
  CHECK(rebooted.head() == 13);
  CHECK(gaps_in(rebooted, 13).empty());
}

TEST_CASE("a ring of two that is polled between appends survives the loss of either sector") {
  Trial trial(small_parts[1], 1);
  trial.boot();
  for (int turn = 0; turn < 40; ++turn) {
    REQUIRE(trial.append(16) == Status::ok);
    trial.deliver(1);
    trial.journal().erase_ahead();
    const Trial sound = trial;
    for (const uint32_t sector : {0U, 1U}) {
      CAPTURE(turn, sector);
      trial.flash().destroy(sector);
      REQUIRE_NOTHROW(trial.boot());
      CHECK(trial.lost().empty());
      trial = sound;
    }
  }
}

TEST_CASE("the ring goes round a sector that will not erase") {
  struct Stubborn : testing::StrictFlash {
    using StrictFlash::StrictFlash;
    bool erase(uint32_t sector) { return (sector != 1 || erases_per_sector()[1] == 0) && StrictFlash::erase(sector); }
  } flash(byte_part.geometry);
  Journal journal;
  const Reading reading = {0, 0, "sixteen bytes ok", 16};
  for (uint32_t seq = 1; seq <= 300; ++seq) {
    REQUIRE(journal.begin(flash, 1) == Status::ok);
    journal.release(seq < 6 ? 0 : seq - 6);
    REQUIRE(journal.append(&reading) == Status::ok);
    REQUIRE(journal.head() == seq);
    REQUIRE(gaps_in(journal, journal.delivered() + 1).empty());
  }
}

}  // namespace larder::test
