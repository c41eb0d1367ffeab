// Which sector is erased next, and what is still there afterwards.
#include "helpers.hpp"

namespace larder::test {
namespace {

// Three journals in one region. Each reading takes a sector.
struct Sharers {
  explicit Sharers(uint32_t sectors) : flash({512, sectors, 1, 0xFF}), opened(sectors) {
    pool.start(FlashRegion(flash));
    for (uint32_t i = 0; i < journals.size(); ++i) journals[i].join(pool, i + 1, nullptr, sectors / 3);
    REQUIRE(detail::mount(pool) == Status::blank);
    for (JournalBase& journal : journals) journal.set_mounted();
  }

  void append(uint32_t owner) {
    const std::array<char, 200> payload{};
    const Reading reading = {0, 0, payload.data(), payload.size()};
    if (!journals[owner].append(&reading)) return;
    for (Opened& before : opened) {
      if (before.owner == owner && before.seq + 1 == journals[owner].head()) before.closed = count;
    }
    Opened& sector = opened[journals[owner].chain().newest.place];
    for (const Opened& other : opened)
      early += sector.seq != 0 && is_spare(other) && other.closed < sector.closed ? 1 : 0;
    ++count;
    sector = {0, owner, journals[owner].head()};
  }

  struct Opened {
    int closed = 0;
    uint32_t owner = 0;
    uint32_t seq = 0;  // 0 if it holds no reading
  };

  // A journal keeps its newest two.
  [[nodiscard]] bool is_spare(const Opened& sector) const {
    const JournalBase& owner = journals[sector.owner];
    return sector.seq != 0 && sector.seq <= owner.delivered() && sector.seq + 2 <= owner.head();
  }

  testing::StrictFlash flash;
  detail::Pool pool;
  std::array<JournalBase, 3> journals;
  std::vector<Opened> opened;  // by place
  int count = 0;
  int early = 0;  // how often a reading went while an older one was spare
};

}  // namespace

TEST_CASE("delivered readings are overwritten oldest first, whichever journal held its sectors for long") {
  Sharers region(GENERATE(12U, 21U, 60U));
  testing::Dice dice(1);
  std::array<bool, 3> is_offline{};
  for (int step = 0; step < 2000; ++step) {
    const uint32_t owner = dice.below(3);
    if (dice.chance(0.05)) is_offline[owner] = !is_offline[owner];
    region.append(owner);
    if (!is_offline[owner]) region.journals[owner].release(region.journals[owner].head());
  }
  CHECK(region.count > 1000);
  CHECK(region.early == 0);
}

TEST_CASE("a sector that cannot be erased is tried once in a lap") {
  struct Ailing : testing::StrictFlash {
    using StrictFlash::StrictFlash;
    bool erase(uint32_t sector) { return StrictFlash::erase(sector) && sector != 7; }
  } flash({512, 32, 1, 0xFF});
  Journal journal;
  REQUIRE(journal.begin(flash, 1));
  const std::array<char, 200> payload{};
  const Reading reading = {0, 0, payload.data(), payload.size()};
  for (int i = 0; i < 620; ++i) {
    REQUIRE(journal.append(&reading));
    journal.release(journal.head());
  }
  CHECK(flash.erases_per_sector()[7] <= flash.erases_per_sector()[8] + 1);
  CHECK(journal.usage().erases <= flash.erases_per_sector()[8] + 1);
}

TEST_CASE("the count of erases outlasts a change of the region's size") {
  testing::StrictFlash flash({512, 40, 1, 0xFF});
  const auto [before, after] = GENERATE(table<uint32_t, uint32_t>({{8, 40}, {40, 8}}));
  Journal journal;
  REQUIRE(journal.begin(FlashRegion(flash).slice(0, before), 1));
  const std::array<char, 200> payload{};
  const Reading reading = {0, 0, payload.data(), payload.size()};
  while (journal.usage().erases < 20 || journal.chain().newest.place != 5) {
    REQUIRE(journal.append(&reading));
    journal.release(journal.head());
  }
  REQUIRE(journal.begin(FlashRegion(flash).slice(0, after), 1));
  CHECK(journal.usage().erases == 20);
}

TEST_CASE("a delivered sector without a footer is still read, behind sectors that hold only marks") {
  Trial trial({"", {512, 8, 1, 0xFF}, false}, 1);
  trial.boot();
  REQUIRE(trial.append(16));
  const uint32_t place = trial.journal().chain().newest.place;
  trial.journal().release(1);
  for (int i = 0; i < 3; ++i) {
    trial.journal().chain().tail.resume = detail::Resume::never;
    trial.journal().chain().tail.delivered = 0;
    REQUIRE(trial.journal().flush());
  }
  trial.flash().damage((place + 1) * 512 - 1, 1);
  trial.boot();
  CHECK(gaps_in(trial.journal()).empty());
}

TEST_CASE("a sector whose first entry was torn counts as unused, so the one before it is kept") {
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    Trial trial({"", {1024, 4, 32, 0xFF}, false}, seed);
    trial.boot();
    REQUIRE(trial.append(700));
    const uint32_t place = trial.journal().chain().newest.place;
    trial.flash().cut_power_after(7 + seed % 20);  // past the erase and both headers
    REQUIRE_FALSE(trial.append(700));
    trial.reboot();
    const detail::Chain& chain = trial.journal().chain();
    CHECK(chain.newest.place == place);
    CHECK(trial.journal().head() == 1);
    CHECK(chain.has_unused_top());
    trial.prove_alive();
  }
}

}  // namespace larder::test
