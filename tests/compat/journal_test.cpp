// An update from an earlier release, whose own code writes the flash.
#include <larder/server/checksums.hpp>
#include <larder/server/ledger.hpp>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <larder/testing/strict_flash.hpp>
#include <nlohmann/json.hpp>

#include "ends.hpp"
#include "support/catch.hpp"

#if defined(HAS_FIRST_RELEASE) && defined(HAS_SECOND_RELEASE)

namespace compat {
namespace {

class Pump {
 public:
  static constexpr int64_t start_ms = 1767225600000;

  explicit Pump(uint16_t unit) : chip({4096, 32, unit, 0xFF}) {
    flash_.read = [this](uint32_t offset, void* out, size_t size) { return chip.read(offset, out, size); };
    flash_.program = [this](uint32_t offset, const void* data, size_t size) {
      return chip.program(offset, data, size);
    };
    flash_.erase = [this](uint32_t sector) { return chip.erase(sector); };
    flash_.unit = unit;
  }

  std::string boot(const Release& release) {
    world.tick_ms = 0;
    world.arrived.clear();
    firmware = release.make_controller(world, flash_);
    return firmware->begin();
  }

  void run(int polls) {
    for (int i = 0; i < polls && chip.has_power(); ++i, now_ms += 100, world.tick_ms += 100) {
      firmware->poll();
      for (const Packet& packet : std::exchange(world.sent, {})) {
        if (!chip.has_power()) break;
        if (drops_batches && packet.topic.find("/data/") != std::string::npos) continue;
        for (const auto& reply :
             larder::server::Receiver(store).handle({{packet.topic, packet.payload}}, now_ms).replies)
          world.arrived.push_back({reply.topic, reply.payload});
      }
    }
  }

  // Returns how many were accepted.
  size_t take(size_t count) {
    const size_t before = taken_ms.size();
    while (taken_ms.size() < before + count && firmware->append(static_cast<uint32_t>(taken_ms.size())))
      taken_ms.push_back(now_ms);
    return taken_ms.size() - before;
  }

  void send_command() {
    const nlohmann::json command = {{"id", "once"}, {"name", "open"}, {"expires", start_ms + 86'400'000}};
    world.arrived.push_back(
        {"larder/probe/down/command", larder::server::with_checksum("probe/down/command", command.dump())});
    run(10);
  }

  void require_all_stored(size_t logged) const {
    for (const auto& [key, rows] : store.streams()) {
      REQUIRE(rows.conflicts.empty());
      REQUIRE(rows.readings.size() >= (key.lane == "log" ? logged : taken_ms.size()));
      for (size_t i = 0; key.lane == "main" && i < taken_ms.size(); ++i) {
        const auto& reading = rows.readings.at(static_cast<int64_t>(i) + 1);
        REQUIRE(reading.payload == R"({"number":)" + std::to_string(i) + '}');
        REQUIRE(std::abs(reading.ts - taken_ms[i]) < 1000);
      }
    }
    REQUIRE(store.streams().size() == 2);
  }

  larder::testing::StrictFlash chip;
  Surroundings world;
  larder::server::MemoryStore store;
  std::unique_ptr<Controller> firmware;
  std::vector<int64_t> taken_ms;
  int64_t now_ms = start_ms;
  bool drops_batches = false;

 private:
  Flash flash_;
};

void live_as(const Release& release, Pump& pump, size_t pending) {
  REQUIRE(pump.boot(release) == "ok");
  pump.take(20);
  pump.run(20);
  pump.send_command();
  REQUIRE(pump.world.commands_run == 1);
  pump.world.is_online = false;
  pump.take(pending);
  REQUIRE(pump.firmware->append_to_log(R"({"note":"old"})"));
  pump.world.is_online = true;
}

}  // namespace

TEST_CASE(
    "what an earlier release left pending arrives with its time, and no command runs again, wherever the update is "
    "cut") {
  const uint16_t unit = GENERATE(uint16_t{1}, uint16_t{32});
  const bool is_first = GENERATE(true, false);
  bool was_cut = true;
  for (uint64_t operations = 0; was_cut; ++operations) {
    CAPTURE(unit, is_first, operations);
    Pump pump(unit);
    live_as(is_first ? first_release() : second_release(), pump, 220);
    pump.chip.faults().unstable_cells = pump.chip.faults().vanishing_writes = true;
    pump.chip.reseed(operations);
    pump.chip.cut_power_after(operations);
    pump.boot(this_release());
    pump.firmware->append_to_log(R"({"note":"new"})");
    pump.run(40);
    was_cut = !pump.chip.has_power();
    pump.chip.restore_power();
    REQUIRE(pump.boot(this_release()) == "ok");
    pump.run(40);
    pump.send_command();
    REQUIRE(pump.world.commands_run == 1);
    pump.require_all_stored(1);
    REQUIRE(pump.chip.misuse().empty());
  }
}

TEST_CASE("readings that an earlier release left pending in several epochs are dated by the points that it stored") {
  const Release earlier = GENERATE(true, false) ? first_release() : second_release();
  Pump pump(1);
  pump.drops_batches = true;
  for (int64_t boot = 1; boot <= 5; ++boot) {
    REQUIRE(pump.boot(earlier) == "ok");
    REQUIRE(pump.firmware->append_to_log("{}"));
    for (int i = 0; i < 4; ++i) {
      pump.take(1);
      pump.run(100);
    }
    pump.now_ms += boot * boot * 3'600'000;
  }
  pump.drops_batches = false;
  REQUIRE(pump.boot(this_release()) == "ok");
  pump.run(100);
  pump.require_all_stored(5);
  for (const auto& [key, rows] : pump.store.streams()) {
    for (const auto& [seq, reading] : rows.readings) CHECK(reading.ts_error_ms.value_or(INT64_MAX) <= 10'000);
  }
}

TEST_CASE("a journal that 0.1.0 had filled drains, and its sectors are then used again") {
  Pump pump(1);
  live_as(first_release(), pump, 100'000);
  REQUIRE(pump.boot(this_release()) == "ok");
  pump.run(400);
  CHECK(pump.take(100'000) > 7000);
  pump.run(600);
  pump.require_all_stored(1);
}

TEST_CASE("a rollback to 0.1.0 refuses the region, and leaves it as it is") {
  Pump pump(1);
  live_as(first_release(), pump, 5);
  REQUIRE(pump.boot(this_release()) == "ok");
  const std::vector<uint8_t> before = pump.chip.bytes();
  CHECK(pump.boot(first_release()) == "the journal was written by a newer Larder");
  CHECK((pump.chip.bytes() == before));
}

TEST_CASE("a rollback to 0.2.0 delivers what this release left in a full journal, and so does the next update") {
  Pump pump(GENERATE(uint16_t{1}, uint16_t{32}));
  live_as(second_release(), pump, 5);
  REQUIRE(pump.boot(this_release()) == "ok");
  pump.run(40);
  pump.world.is_online = false;
  pump.take(100'000);
  for (int refusal = 0; refusal < 10; ++refusal) REQUIRE(pump.take(1) == 0);
  pump.run(1);
  pump.world.is_online = true;

  for (const Release& release : {second_release(), this_release()}) {
    REQUIRE(pump.boot(release) == "ok");
    pump.run(600);
    pump.send_command();
    CHECK(pump.world.commands_run == 1);
    pump.require_all_stored(1);
    REQUIRE(pump.take(5) == 5);
  }
  CHECK(pump.chip.misuse().empty());
}

}  // namespace compat

#endif
