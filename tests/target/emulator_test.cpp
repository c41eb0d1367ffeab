// The device library on emulated boards and their flash, with real mosquitto and `larder receive`.
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "bridge.hpp"

namespace larder::test {
namespace {

constexpr int64_t synced_limit_ms = 10000;

struct Wanted {
  uint32_t readings;
  int resets_of_each_kind;
};

uint32_t choose_seed() {
  const char* given = std::getenv("LARDER_SEED");
  return given != nullptr ? static_cast<uint32_t>(std::stoul(given)) : std::random_device()();
}

bool has_run_enough(const SensorRecord& record, Wanted wanted) {
  const auto is_enough = [wanted](const auto& kind) { return kind.second >= wanted.resets_of_each_kind; };
  return record.accepted >= wanted.readings &&
         std::count_if(record.resets.begin(), record.resets.end(), is_enough) == 3;
}

void require_as_offered(const rig::Database::Row& row, const SensorRecord& record, std::set<uint32_t>& stored) {
  CAPTURE(row);
  const auto values = nlohmann::json::parse(row[1]);
  const uint32_t n = values.at("n");
  const double temp_c = (static_cast<int>(n % 500) - 250) / 10.0;
  REQUIRE(values == nlohmann::json{{"n", n}, {"temp_c", temp_c}, {"half", n / 2.0}});
  REQUIRE(stored.insert(n).second);

  const Offer& offer = record.offers.at(n);
  REQUIRE_FALSE(offer.refused);
  if (offer.seq == 0) return;
  REQUIRE(std::stoul(row[0]) == offer.seq);
  if (row[3] != "synced") return;
  REQUIRE(std::stoll(row[2]) >= offer.asked_ms - synced_limit_ms);
  REQUIRE(std::stoll(row[2]) <= offer.answered_ms + synced_limit_ms);
}

void require_the_promise(rig::Database db, const SensorRecord& record) {
  std::set<uint32_t> stored;
  for (const auto& row : db.run("SELECT seq, payload, ts, time_quality FROM readings")) {
    require_as_offered(row, record, stored);
  }
  for (const auto& [n, offer] : record.offers) {
    const uint32_t reading = n;
    CAPTURE(reading);
    if (offer.seq != 0) REQUIRE(stored.count(reading) == 1);
  }
  // The resets go on meanwhile, and may spend more seqs.
  const uint32_t head = record.idle_head.value();
  const int64_t lost = db.number(fmt::format(
      "SELECT coalesce(sum(min(last_seq, {0}) + 1 - first_seq), 0) FROM losses WHERE first_seq <= {0}", head));
  CHECK(static_cast<int64_t>(stored.size()) + lost == head);
  CHECK(db.number("SELECT count(*) FROM losses WHERE reason != 'torn'") == 0);
  CHECK(db.number("SELECT count(*) FROM conflicts") == 0);
  CHECK(db.number("SELECT count(DISTINCT stream) FROM readings") == 1);
  CHECK(db.number("SELECT count(*) FROM readings WHERE time_quality = 'synced'") > 0);
}

std::string first_line_of(const std::string& machine, const std::string& firmware) {
  const Scratch scratch;
  Emulator emulator(scratch.path(), machine, firmware, 1);
  std::vector<std::string> lines;
  REQUIRE(rig::eventually([&] { return !(lines = emulator.hear()).empty(); }));
  return lines.front();
}

}  // namespace

TEST_CASE("the nRF driver conforms on an emulated flash controller") {
  CHECK(first_line_of("microbit", "conformance") == "result conforms");
}

TEST_CASE("while a SoftDevice is enabled the nRF driver writes nothing, and begin and append say flash_error") {
  CHECK(first_line_of("microbit", "softdevice") == "result refused");
}

TEST_CASE("the SPI NOR driver finds the size of emulated chips, and conforms on them") {
  const auto [model, mebibytes] = GENERATE(table<std::string, int>({{"w25q80bl", 1},
                                                                    {"gd25q64", 8},
                                                                    {"is25lp128", 16},
                                                                    {"mx25l25635f", 32},
                                                                    {"w25q256", 32},
                                                                    {"at25df321a", 4},
                                                                    {"w25q512jv", 64},
                                                                    {"mt25ql01g", 128}}));
  CAPTURE(model);
  CHECK(first_line_of("ast1030-evb,fmc-model=" + model, "nor-conformance") ==
        fmt::format("conforms MiB={:03}", mebibytes));
}

namespace {

void deliver_through_resets(const std::string& machine, const std::string& firmware, Wanted wanted) {
  const uint32_t seed = choose_seed();
  INFO("LARDER_SEED=" << seed);
  TestRig rig;
  rig.start_backend();
  Emulator emulator(rig.path(), machine, firmware, seed);
  Bridge bridge(emulator, rig.broker().port());
  const SensorRecord& record = bridge.record();

  while (!has_run_enough(record, wanted)) {
    const uint32_t before = record.accepted;
    REQUIRE(rig::eventually([&] {
      bridge.set_link(record.offers.size() % 150 < 100);
      bridge.offer();
      bridge.pump();
      return record.accepted > before;
    }));
  }

  bridge.set_link(true);
  REQUIRE(rig::eventually([&] {
    emulator.tell("report");
    bridge.pump();
    return record.idle_head.has_value();
  }));
  require_the_promise(rig.database(), record);
  CHECK(record.wear >= 2);  // the ring has been written all the way round
  fmt::print("{} readings accepted, wear {}; resets: {}\n", record.accepted, record.wear,
             nlohmann::json(record.resets).dump());
}

}  // namespace

TEST_CASE("a Cortex-M0 that is reset again and again delivers every reading") {
  deliver_through_resets("microbit", "sensor", {600, 10});
}

TEST_CASE("a Cortex-M0 on the compact wire delivers every reading through resets") {
  deliver_through_resets("microbit", "compact-sensor", {600, 10});
}

TEST_CASE("a node on an emulated SPI NOR chip of 64 MiB delivers every reading through resets") {
  deliver_through_resets("ast1030-evb,fmc-model=w25q512jv", "nor-sensor", {250, 3});
}

}  // namespace larder::test
