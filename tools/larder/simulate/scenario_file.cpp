#include <set>

#include "rig/files.hpp"
#include "simulate/scenario_source.hpp"
#include "simulate/section.hpp"

namespace larder::sim {
namespace {

constexpr uintmax_t max_scenario_bytes = 16 << 20;
constexpr int max_scenario_depth = 16;
constexpr double max_seconds = 5 * 366 * 86400.0;
constexpr double max_fleet_flash_bytes = 2048.0 * 1024 * 1024;
constexpr double max_fleet_readings = 10e6;
constexpr double max_device_days = 40'000;
constexpr int64_t max_packet_bytes = 256 << 20;  // MQTT's own limit

// A parser takes the last of two equal keys without a word, so they are looked for here.
nlohmann::json parse_object(const std::string& text, const std::filesystem::path& file) {
  using Event = nlohmann::json::parse_event_t;
  const auto refuse = [&file](std::string_view why) {
    return cli::Failure(EX_DATAERR, fmt::format("{}: {}", file.string(), why));
  };
  std::vector<std::set<std::string>> keys;
  const auto look = [&](int depth, Event event, const nlohmann::json& parsed) {
    if (depth > max_scenario_depth) throw refuse(fmt::format("nested more than {} deep", max_scenario_depth));
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::object_end) keys.pop_back();
    if (event == Event::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw refuse(fmt::format("the key {:.60} is given twice", parsed.dump(-1, ' ', true)));
    }
    return true;
  };
  try {
    nlohmann::json json = nlohmann::json::parse(text, look, true, true);
    if (!json.is_object()) throw refuse(R"(must hold one JSON object, such as {"outages_s": [[0, 60]]})");
    return json;
  } catch (const nlohmann::json::exception& error) {
    const std::string what = error.what();
    throw refuse("not JSON in UTF-8: " + what.substr(what.find("] ") + 2, 200));
  }
}

void read_spell_times(Section& section, SpellOptions& spells) {
  section.seconds("every_s", spells.every_ms, 10, max_seconds);
  if (spells.every_ms == 0) section.refuse("every_s", "is missing");
  section.seconds("min_s", spells.min_ms, 0, max_seconds);
  spells.max_ms = spells.min_ms;
  section.seconds("max_s", spells.max_ms, static_cast<double>(spells.min_ms) / 1000, max_seconds);
}

void read_spells(Section& parent, const char* key, SpellOptions& spells) {
  parent.section(key, [&spells](Section& section) { read_spell_times(section, spells); });
}

void read_wrong_clock(Section& parent, const char* key, WrongClock& clock) {
  parent.section(key, [&clock](Section& section) {
    read_spell_times(section, clock.spells);
    section.seconds("offset_s", clock.offset_ms, -max_seconds, max_seconds);
    if (clock.offset_ms == 0) section.refuse("offset_s", "is missing, or 0");
  });
}

void read_partial_fault(Section& parent, const char* key, PartialFault& fault) {
  parent.section(key, [&fault](Section& section) {
    read_spell_times(section, fault.spells);
    section.number("share", fault.share, 0, 1);
  });
}

LanePlan read_lane(Section& section, const std::vector<LanePlan>& earlier) {
  LanePlan lane;
  section.text("name", lane.name);
  if (!server::is_name(lane.name)) section.refuse("name", "1 to 64 of A-Z a-z 0-9 _ . : -", lane.name);
  for (const LanePlan& other : earlier) {
    if (other.name == lane.name) section.refuse("name", "different from the other lanes'", lane.name);
  }
  section.seconds("every_s", lane.every_ms, 0.1, max_seconds);
  if (!earlier.empty()) section.integer("sectors", lane.sectors, 2, 65536);
  section.integer("max_age_s", lane.max_age_s, 0, static_cast<int64_t>(max_seconds));
  section.integer("priority", lane.priority, -128, 127);
  section.flag("drop_oldest", lane.drop_oldest);
  section.flag("mixed", lane.mixed);
  section.number("large_share", lane.large_share, 0, 1);
  section.integer("large_bytes", lane.large_bytes, 64, 65536);
  return lane;
}

void read_lanes(Section& device, std::vector<LanePlan>& lanes) {
  const nlohmann::json* list = device.find("lanes");
  if (list == nullptr) return;
  if (!list->is_array() || list->empty() || list->size() > 16) device.refuse("lanes", "a list of 1 to 16 lanes", *list);
  lanes.clear();
  for (const nlohmann::json& lane : *list) {
    device.enter(fmt::format("lanes[{}]", lanes.size()), lane,
                 [&lanes](Section& section) { lanes.push_back(read_lane(section, lanes)); });
  }
}

void read_flash(Section& section, DevicePlan& device) {
  FlashGeometry& flash = device.flash;
  uint32_t flash_bytes = flash.sector_size * flash.sector_count;
  section.integer("flash_bytes", flash_bytes, 2048, 256 << 20);
  section.integer("sector_bytes", flash.sector_size, 512, 128 << 10);
  if (flash_bytes % flash.sector_size != 0) section.refuse("flash_bytes", "a multiple of sector_bytes", flash_bytes);
  flash.sector_count = flash_bytes / flash.sector_size;
  section.integer("program_bytes", flash.program_size, 1, max_program_size);
  section.integer("erased_value", flash.erased_value, 0, 255);
  if (flash.erased_value % 255 != 0) section.refuse("erased_value", "0 or 255", flash.erased_value);
  section.flag("encrypted", device.encrypted);
  if (device.encrypted && flash.program_size < 16) section.refuse("encrypted", "needs program_bytes of 16 or more");
}

Wire read_wire(Section& section) {
  const std::string name = section.choice("wire", {"json", "compact", "plain-puback", "plain-echo"});
  if (name == "json") return Wire::json;
  if (name == "compact") return Wire::compact;
  return name == "plain-puback" ? Wire::plain_puback : Wire::plain_echo;
}

void read_device(Section& section, DevicePlan& device) {
  read_flash(section, device);
  section.integer("buffer_bytes", device.buffer_bytes, 512, 65536);
  section.integer("max_message", device.max_message, 0, max_packet_bytes);
  section.seconds("awake_s", device.awake_ms, 0, 86400);
  section.flag("ecc", device.has_ecc);
  device.wire = read_wire(section);
  section.flag("history", device.has_history);
  if (device.has_history && !device.is_plain()) section.refuse("history", "needs a plain wire");
  section.integer("children", device.children, 0, 65535);
  section.flag("carry", device.carry);
  section.flag("tick_restarts", device.tick_restarts);
  read_lanes(section, device.lanes);
  read_spells(section, "power_cuts", device.power_cuts);
  read_spells(section, "flash_cuts", device.flash_cuts);
  read_spells(section, "brown_outs", device.brown_outs);
  read_spells(section, "updates", device.updates);
  read_spells(section, "rollbacks", device.rollbacks);
}

void read_clock(Section& section, ClockPlan& clock) {
  clock.declared = section.choice("declared", {"rc", "crystal"}) == "rc" ? rc_tick() : crystal_tick();
  section.integer("drift_ppm", clock.drift_ppm, -250'000, 250'000);
  section.integer("wander_ppm", clock.wander_ppm, 0, 250'000);
  section.integer("first_tick_ms", clock.first_tick_ms, 0, UINT32_MAX);
  section.seconds("own_source_every_s", clock.own_source_every_ms, 10, max_seconds);
  read_wrong_clock(section, "own_source_wrong", clock.own_source_wrong);
  read_spells(section, "tick_stops", clock.tick_stops);
}

void read_bandwidth(Section& section, const char* key, int64_t& bits_per_s) {
  section.integer(key, bits_per_s, 0, 10'000'000'000);
  if (bits_per_s != 0 && bits_per_s < 1000) section.refuse(key, "1000 or more, or 0 for no limit", bits_per_s);
}

void read_link(Section& section, LinkPlan& link) {
  section.integer("round_trip_ms", link.round_trip_ms, 2, 600'000);
  section.integer("jitter_ms", link.jitter_ms, 0, 600'000);
  read_bandwidth(section, "uplink_bits_per_s", link.uplink_bits_per_s);
  read_bandwidth(section, "downlink_bits_per_s", link.downlink_bits_per_s);
  read_spells(section, "stalls", link.stalls);
  read_spells(section, "outages", link.outages);
  read_spells(section, "resets", link.resets);
  read_partial_fault(section, "noise", link.noise);
}

void read_broker(Section& section, Scenario& scenario) {
  section.integer("in_flight", scenario.broker.in_flight, 1, 65535);
  section.integer("queue_limit", scenario.broker.queue_limit, 1, 10'000'000);
  section.flag("persistent", scenario.broker.persistent);
  section.integer("max_packet_bytes", scenario.broker.max_packet, 0, max_packet_bytes);
  section.number("messages_per_s", scenario.broker.messages_per_s, 0, 1e6);
  section.flag("hangs_up", scenario.broker.hangs_up);
  read_spells(section, "restarts", scenario.broker_restarts);
}

void read_receiver(Section& section, ReceiverPlan& receiver) {
  section.integer("commit_ms", receiver.options.commit_ms, 0, 60'000);
  section.integer("round_trip_ms", receiver.options.round_trip_ms, 2, 600'000);
  section.number("time_answers_lost", receiver.options.time_answers_lost, 0, 1);
  section.flag("four_key_receipts", receiver.options.four_key_receipts);
  section.flag("sees_steps", receiver.options.sees_steps);
  read_wrong_clock(section, "wrong_clock", receiver.wrong_clock);
  read_spells(section, "absences", receiver.absences);
  read_spells(section, "restores", receiver.restores);
  read_partial_fault(section, "failing_rows", receiver.failing_rows);
}

void read_receivers(Section& top, std::vector<ReceiverPlan>& receivers) {
  top.section("receiver", [&receivers](Section& section) { read_receiver(section, receivers[0]); });
  top.section("second_receiver", [&receivers](Section& section) {
    read_receiver(section, receivers.emplace_back());
    receivers[1].options.client_id = "second-receiver";
    for (ReceiverPlan& receiver : receivers) receiver.options.other_databases = 1;
  });
}

// What a scenario and an outage log have in common. The last duration read stands.
void read_outages(Section& section, std::vector<Outage>& outages, int64_t& duration_ms) {
  section.seconds("duration_s", duration_ms, 1, max_seconds);
  const nlohmann::json* list = section.find("outages_s");
  if (list == nullptr) return;
  if (!list->is_array()) section.refuse("outages_s", "a list of [from, to]", *list);
  for (size_t i = 0; i < list->size(); ++i) {
    const nlohmann::json& pair = (*list)[i];
    if (!pair.is_array() || pair.size() != 2 || !Section::is_within(pair[0], 0, max_seconds) ||
        !Section::is_within(pair[1], pair[0], max_seconds)) {
      section.refuse(fmt::format("outages_s[{}]", i), "[from, to], rising, in seconds from the start, within 5 years",
                     pair);
    }
    outages.push_back({std::llround(pair[0].get<double>() * 1000), std::llround(pair[1].get<double>() * 1000)});
  }
}

// A log is another program's output, so keys that we do not know are let be.
void read_outage_log(const std::filesystem::path& file, std::vector<Outage>& outages, int64_t& duration_ms) {
  const nlohmann::json json = parse_object(read_scenario_file(file), file);
  Section log(json, file.string() + ": ");
  if (log.find("outages_s") == nullptr) log.refuse("outages_s", "is missing");
  read_outages(log, outages, duration_ms);
}

std::vector<Outage> merged_within(std::vector<Outage> outages, int64_t duration_ms) {
  std::sort(outages.begin(), outages.end(), [](Outage a, Outage b) { return a.from_ms < b.from_ms; });
  std::vector<Outage> merged;
  for (Outage outage : outages) {
    outage.to_ms = std::min(outage.to_ms, duration_ms);
    if (outage.from_ms >= outage.to_ms) continue;
    if (merged.empty() || merged.back().to_ms < outage.from_ms) merged.push_back(outage);
    merged.back().to_ms = std::max(merged.back().to_ms, outage.to_ms);
  }
  return merged;
}

void read_calendar(Section& top, const std::filesystem::path& file, Scenario& scenario) {
  std::vector<Outage> outages;
  int64_t duration_ms = 0;
  std::string log;
  top.text("outage_log", log);
  if (!log.empty()) read_outage_log(file.parent_path() / log, outages, duration_ms);
  read_outages(top, outages, duration_ms);
  for (const Outage& outage : outages) scenario.duration_ms = std::max(scenario.duration_ms, outage.to_ms);
  if (duration_ms != 0) scenario.duration_ms = duration_ms;
  scenario.outages = merged_within(std::move(outages), scenario.duration_ms);
}

void check_plain(Section& top, const Scenario& scenario) {
  if (!scenario.device.is_plain()) return;
  for (const char* key : {"receiver", "second_receiver"}) {
    if (top.find(key) != nullptr) top.refuse(key, "cannot go with a plain wire, whose backend has no receipts");
  }
  if (scenario.device.children != 0) top.refuse("device.children", "needs a receiver, and a plain wire has none");
  if (scenario.link.noise.spells.every_ms != 0) top.refuse("link.noise", "needs a checksum, and a plain wire has none");
}

// Every reading and every flash chip is held in memory.
void check_size(const Section& top, const Scenario& scenario) {
  const auto limit = [&top](const char* what, double amount, double most) {
    if (amount > most)
      top.refuse("the fleet", fmt::format("comes to {:.0f} {}; the limit is {:.0f}", amount, what, most));
  };
  const double devices = scenario.devices;
  const double device_ms = devices * static_cast<double>(scenario.duration_ms);
  double readings = 0;
  double large_bytes = 0;
  for (const LanePlan& lane : scenario.device.lanes) {
    const double taken = device_ms / static_cast<double>(lane.every_ms);
    readings += taken;
    large_bytes += taken * lane.large_share * lane.large_bytes;
  }
  limit("readings", readings, max_fleet_readings);
  limit("bytes of large readings", large_bytes, max_fleet_flash_bytes);
  limit("device-days", device_ms / 86'400'000, max_device_days);
  limit("bytes of flash", devices * scenario.device.flash.sector_size * scenario.device.flash.sector_count,
        max_fleet_flash_bytes);
}

}  // namespace

Pace pace_named(std::string_view name) {
  Pace pace = name == "eager" ? eager_pace() : field_pace();
  if (name == "none") {
    pace.start_gap_min_ms = pace.start_gap_max_ms = pace.steady_gap_ms = pace.fallback_gap_ms = 0;
    pace.min_reconnect_ms = pace.max_reconnect_ms = 0;
  }
  return pace;
}

std::string read_scenario_file(const std::filesystem::path& file) {
  try {
    if (std::filesystem::file_size(file) > max_scenario_bytes) {
      throw cli::Failure(EX_DATAERR, fmt::format("{}: larger than {} MiB", file.string(), max_scenario_bytes >> 20));
    }
    return rig::read_file(file);
  } catch (const std::system_error& error) {
    throw cli::Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", file.string(), error.code().message()));
  }
}

Scenario parse_scenario(const std::string& json, const std::filesystem::path& file) {
  const nlohmann::json object = parse_object(json, file);
  Section top(object, file.string() + ": ");
  Scenario scenario;
  top.find("name");
  top.find("description");
  top.integer("devices", scenario.devices, 1, 50'000);
  read_calendar(top, file, scenario);
  scenario.pace = pace_named(top.choice("pace", {"field", "eager", "none"}));
  top.integer("qos", scenario.qos_1, 0, 1);
  top.section("device", [&scenario](Section& section) { read_device(section, scenario.device); });
  top.section("clock", [&scenario](Section& section) { read_clock(section, scenario.clock); });
  top.section("link", [&scenario](Section& section) { read_link(section, scenario.link); });
  top.section("broker", [&scenario](Section& section) { read_broker(section, scenario); });
  read_receivers(top, scenario.receivers);
  check_plain(top, scenario);
  top.refuse_unknown_keys();
  check_size(top, scenario);
  return scenario;
}

}  // namespace larder::sim
