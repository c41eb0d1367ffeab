// At most once, whatever happens to the flash that holds the ids.
#include <set>

#include "valve.hpp"

namespace device_bench {
namespace {

struct IdSector {
  uint32_t copy;
  uint32_t ordinal;  // 0 if the sector is not one of the ids'
  uint32_t used_end;
};

IdSector ids_in(larder::testing::StrictFlash& flash, uint32_t place) {
  using namespace larder::detail;  // NOLINT(google-build-using-namespace)
  const Sectors sectors{larder::FlashRegion(flash)};
  Sector sector{};
  if (!sectors.read_sector(place, sector) || !DroppedLanes::is_of_commands(sector.label)) return {};
  return {sector.label == label_of("$commands.a") ? 0U : 1U, sector.ordinal,
          sectors.start_of(place) + sectors.used_end(sector)};
}

// Commands that outlast a test, so that only the stored id keeps each from a second run.
struct CommandSeries {
  // Stops at a power cut. An outcome, once reported, must never change.
  void ask_all(Valve<>& valve) {
    for (size_t i = 0; i < count && valve.flash.has_power(); ++i) {
      const std::string id = std::to_string(i);
      const std::string outcome = valve.ask(id, expires);
      if (outcome.empty()) continue;
      CAPTURE(id, outcome);
      REQUIRE(outcomes.emplace(id, outcome).first->second == outcome);
      REQUIRE(valve.runs_of(id) <= 1);
      if (outcome != "unknown/interrupted") REQUIRE((outcome == "done" && valve.runs_of(id) == 1));
    }
  }

  size_t count;
  int64_t expires;
  std::map<std::string, std::string> outcomes{};
};

}  // namespace

TEST_CASE("no command runs twice when power fails at any flash operation, and again in the recovery") {
  const larder::FlashGeometry geometry =
      GENERATE(larder::FlashGeometry{512, 8, 1, 0xFF}, larder::FlashGeometry{512, 8, 16, 0x00},
               larder::FlashGeometry{2048, 8, 256, 0xFF});
  size_t interrupted = 0;
  for (uint64_t cut = 0;; ++cut) {
    CAPTURE(geometry.program_size, cut);
    Valve<> valve(geometry, cut);
    valve.flash.faults().torn_reads_fail = geometry.program_size == 16;
    valve.boot();
    CommandSeries series{7, valve.now() + day};
    valve.flash.cut_power_after(cut);
    series.ask_all(valve);
    if (valve.flash.has_power()) {
      REQUIRE(valve.flash.counters().erases > geometry.sector_count);  // some sector has been reused
      break;
    }
    valve.flash.restore_power();
    valve.flash.cut_power_after(cut % 13);
    if (valve.try_boot()) series.ask_all(valve);
    valve.boot();
    series.ask_all(valve);
    REQUIRE(series.outcomes.size() == series.count);
    REQUIRE(valve.runs.size() >= series.count - 2);
    REQUIRE(valve.flash.misuse().empty());
    for (const auto& [id, outcome] : series.outcomes) interrupted += outcome != "done" ? 1U : 0U;
  }
  REQUIRE(interrupted > 0);
}

TEST_CASE("no command runs twice on flash with unstable cells and failing writes, under a clock that steps") {
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Valve<4> valve({512, 8, 4, 0xFF}, seed);
    valve.boot();
    valve.flash.faults().unstable_cells = true;
    valve.flash.faults().silent_programs = 0.005;
    Texts sent;
    for (int step = 0; step < 150; ++step) {
      if (random() % 4 == 0) valve.flash.cut_power_after(random() % 20);
      const bool is_new = sent.empty() || random() % 2 == 0;
      if (is_new) sent.push_back(command_text(std::to_string(step), valve.now() + 10 * minute));
      valve.ask(sent[sent.size() - 1 - (is_new ? 0 : random() % std::min<size_t>(sent.size(), 8))]);
      valve.board.advance(static_cast<int64_t>(random() % 5) * minute);
      if (valve.flash.has_power()) continue;
      valve.clock_step_ms = -static_cast<int64_t>(random() % 20) * minute;
      valve.boot();
    }
    REQUIRE(std::set<std::string>(valve.runs.begin(), valve.runs.end()).size() == valve.runs.size());
    REQUIRE_FALSE(valve.runs.empty());
  }
}

TEST_CASE("one damaged byte or destroyed sector costs no command its id") {
  const larder::FlashGeometry geometry = {512, 8, 1, 0xFF};
  Valve<> origin(geometry);
  origin.boot();
  const int64_t expires = origin.now() + day;
  for (const char* id : {"a", "b", "c", "d"}) REQUIRE(origin.ask(id, expires) == "done");
  // The last command is known only from the newest entries.
  origin.act = [&](const larder::Command&) {
    origin.flash.cut_power();
    return larder::CommandResult::done;
  };
  origin.ask("e", expires);

  const auto check_after = [&](const std::function<void(larder::testing::StrictFlash&)>& spoil) {
    Valve<> valve(geometry);
    valve.flash = origin.flash;
    spoil(valve.flash);
    valve.boot();
    REQUIRE(valve.ask("d", expires) == "done");
    REQUIRE(valve.ask("e", expires) == "unknown/interrupted");
    REQUIRE(valve.ask("new", expires) == "done");
    REQUIRE(valve.runs == Texts{"new"});
  };
  for (uint32_t sector = 0; sector < geometry.sector_count; ++sector) {
    if (ids_in(origin.flash, sector).ordinal == 0) continue;
    CAPTURE(sector);
    check_after([&](auto& flash) { flash.destroy(sector); });
    for (uint32_t offset = sector * geometry.sector_size; offset < (sector + 1) * geometry.sector_size; ++offset) {
      CAPTURE(offset);
      check_after([&](auto& flash) { flash.damage(offset, static_cast<uint8_t>(1U << offset % 8)); });
    }
  }
}

namespace {

// Damages the last byte programmed in one copy of the ids.
void damage_newest_ids(larder::testing::StrictFlash& flash, uint32_t copy) {
  IdSector newest{};
  for (uint32_t place = 0; place < flash.geometry().sector_count; ++place) {
    const IdSector found = ids_in(flash, place);
    if (found.copy == copy && found.ordinal > newest.ordinal) newest = found;
  }
  REQUIRE(newest.ordinal != 0);
  flash.damage(newest.used_end - 1, 1);
}

}  // namespace

TEST_CASE("a damaged copy of the command ids is mended at the next start") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + day;
  REQUIRE(valve.ask("a", expires) == "done");
  const uint32_t first = GENERATE(0U, 1U);
  damage_newest_ids(valve.flash, first);
  valve.boot();
  damage_newest_ids(valve.flash, 1 - first);
  valve.boot();
  REQUIRE(valve.ask("a", expires) == "done");
  REQUIRE(valve.runs == Texts{"a"});
}

TEST_CASE("with both copies of the ids damaged, no command runs that may have run before") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + 30 * day;
  REQUIRE(valve.ask("a", expires) == "done");
  damage_newest_ids(valve.flash, 0);
  damage_newest_ids(valve.flash, 1);
  for (int boots = 0; boots < 2; ++boots) {
    valve.boot();
    REQUIRE(valve.commands->has_lost_ids());
    REQUIRE(valve.ask("a", expires) == "unknown/forgotten");
    REQUIRE(valve.ask("b", valve.now() + hour) == "unknown/forgotten");
  }
  SECTION("until the lost ones must have expired") { valve.board.advance(32 * day); }
  SECTION("or the firmware resumes") {
    valve.commands->resume();
    valve.run(100);
  }
  valve.boot();
  REQUIRE(valve.ask("c", valve.now() + hour) == "done");
  REQUIRE_FALSE(valve.commands->has_lost_ids());
  REQUIRE(valve.runs == Texts{"a", "c"});
}

TEST_CASE("a command whose id cannot be written is busy, and runs once the flash works") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + day;
  REQUIRE(valve.ask("a", expires) == "done");
  valve.flash.faults().failed_programs = 1;
  REQUIRE(valve.ask("b", expires) == "busy/flash_error");
  REQUIRE(valve.runs == Texts{"a"});
  valve.flash.faults().failed_programs = 0;
  if (GENERATE(false, true)) valve.boot();
  REQUIRE(valve.ask("b", expires) == "done");
  REQUIRE(valve.ask("a", expires) == "done");
  REQUIRE(valve.runs == Texts{"a", "b"});
}

TEST_CASE("firmware with fewer slots for command ids runs none of the old commands again") {
  Valve<> before;
  before.boot();
  const int64_t expires = before.now() + day;
  for (const char* id : {"a", "b", "c"}) REQUIRE(before.ask(id, expires) == "done");
  Valve<2> after;
  after.flash = before.flash;
  after.boot();
  REQUIRE(after.ask("c", expires) == "unknown/forgotten");
  REQUIRE(after.ask("d", expires + 1) == "done");
  REQUIRE(after.runs == Texts{"d"});
}

}  // namespace device_bench
