#include <nlohmann/json.hpp>

#include "simulate/scenario_source.hpp"

namespace larder::sim {
namespace {

// Every draw is a statement of its own or in a braced list, so the order of draws is the same with any compiler.
class Mixer {
 public:
  using Json = nlohmann::json;

  explicit Mixer(uint64_t seed)
      : dice_(~seed),
        duration_s_(pick({7200, 21600, 21600, 86400, 259200})),
        max_packet_(dice_.chance(0.35) ? 400 + below(pick({200, 1600})) : 0) {}

  Json scenario() {
    Json json = {{"devices", duration_s_ > 21600 ? 1 : pick({1, 1, 2, 3})},
                 {"duration_s", duration_s_},
                 {"pace", pick({"field", "field", "eager"})},
                 {"qos", pick({0, 1})},
                 {"device", device()},
                 {"clock", clock()},
                 {"link", link()},
                 {"broker", broker()},
                 {"receiver", receiver(dice_.chance(0.2))}};
    // Without `through`, a device cannot learn what a database has missed.
    if (json["receiver"]["four_key_receipts"] == false && dice_.chance(0.25)) {
      json["second_receiver"] = receiver(false);
      json["broker"]["queue_limit"] = pick({2, 30, 1000});
    }
    if (dice_.chance(0.5)) {
      const int from_s = dice_.chance(0.3) ? 0 : below(duration_s_ / 2);
      json["outages_s"] = Json::array({Json::array({from_s, from_s + 1 + below(duration_s_)})});
    }
    if (dice_.chance(0.3)) maybe(json["device"], "brown_outs", 1, {20, 200});
    maybe(json["device"], "updates", 1, {30});
    maybe(json["device"], "rollbacks", 1, {600, duration_s_ / 4});
    if (json["receiver"]["four_key_receipts"] == false && dice_.chance(0.5)) json["device"]["wire"] = "compact";
    // Small regions find the journal's corners, and a usual one has backlogs and refills that are long.
    if (dice_.chance(0.25)) json["device"].update({{"flash_bytes", 262144}, {"sector_bytes", 4096}});
    // A receipt of four keys has no checksum.
    if (json["receiver"]["four_key_receipts"] == false) maybe_partial(json["link"], "noise", {0.02, 0.1, 0.5});
    maybe_partial(json["receiver"], "failing_rows", {0.01, 0.1, 0.1, 1.0});
    // A constraint that nobody removes.
    if (dice_.chance(0.15)) {
      json["receiver"]["failing_rows"] = {
          {"every_s", duration_s_ / 40}, {"min_s", duration_s_}, {"max_s", duration_s_}, {"share", pick({0.01, 0.03})}};
    }
    if (dice_.chance(0.2)) json["device"]["children"] = pick({2, 30, 2000});
    json["receiver"]["sees_steps"] = dice_.chance(0.5);
    if (dice_.chance(0.1)) make_plain(json);
    json["device"]["ecc"] =
        json["device"]["program_bytes"] >= 8 && json["device"]["encrypted"] == false && dice_.chance(0.3);
    if (json["device"].contains("awake_s")) json["device"]["tick_restarts"] = dice_.chance(0.3);
    return json;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[dice_.below(static_cast<uint32_t>(choices.size()))];
  }

  int below(int limit) { return static_cast<int>(dice_.below(static_cast<uint32_t>(limit))); }

  // Half of the scenarios have any one fault, from a few times a run to every few readings.
  void maybe(Json& parent, const char* key, int min_s, std::initializer_list<int> max_s) {
    if (dice_.chance(0.5)) return;
    parent[key] = {{"every_s", duration_s_ / pick({2, 8, 40})}, {"min_s", min_s}, {"max_s", pick(max_s)}};
  }

  void maybe_partial(Json& parent, const char* key, std::initializer_list<double> shares) {
    if (!dice_.chance(0.25)) return;
    const int max_s = pick({600, duration_s_, duration_s_});
    parent[key] = {{"every_s", duration_s_ / pick({2, 8, 40})},
                   {"min_s", max_s / pick({600, 1})},
                   {"max_s", max_s},
                   {"share", pick(shares)}};
  }

  // Out by `unit_s` or by years, either way. Two sources that agreed on a wrong time would leave nothing to go by.
  void maybe_wrong_clock(Json& parent, const char* key, double chance, int unit_s) {
    if (!dice_.chance(chance)) return;
    const int sign = pick({-1, 1});
    parent[key] = {{"every_s", duration_s_ / pick({2, 8})},
                   {"min_s", 1},
                   {"max_s", pick({600, duration_s_ / 8, duration_s_ / 2})},
                   {"offset_s", sign * unit_s * pick({1, 60, 120, 700'000})}};
  }

  // Only the device's own source gives such a backend a time.
  void make_plain(Json& json) {
    json["device"]["wire"] = pick({"plain-puback", "plain-echo"});
    json["device"].erase("children");
    json["link"].erase("noise");
    json.erase("receiver");
    json.erase("second_receiver");
    if (dice_.chance(0.5)) json["clock"]["own_source_every_s"] = pick({60, 600});
    json["device"]["history"] = dice_.chance(0.5);
  }

  Json lane(const char* name, int readings) {
    Json json = {{"name", name}, {"every_s", duration_s_ / readings}, {"priority", pick({-1, 0, 1, 2})}};
    json["drop_oldest"] = dice_.chance(0.3);
    if (dice_.chance(0.25)) json["max_age_s"] = duration_s_ / pick({4, 20, 100});
    json["mixed"] = dice_.chance(0.4);
    if (dice_.chance(max_packet_ == 0 ? 0.1 : 0.6)) {
      json.update({{"large_share", pick({0.01, 0.05})}, {"large_bytes", max_packet_ == 0 ? 1000 : max_packet_ + 100}});
    }
    return json;
  }

  Json device() {
    const int program_bytes = pick({1, 1, 4, 8, 16, 32, 256});
    const int sector_bytes = program_bytes == 256 ? pick({2048, 4096}) : pick({512, 512, 1024, 4096});
    Json lanes = Json::array({lane("main", pick({100, 300}))});
    int sectors = 2 + pick({2, 3, 6, 16});
    for (const char* name : {"diagnostics", "state"}) {
      if (!dice_.chance(0.3)) continue;
      lanes.push_back(lane(name, pick({20, 100})));
      const int own = pick({2, 3});
      lanes.back()["sectors"] = own;
      sectors += own;
    }
    Json json = {{"flash_bytes", sectors * sector_bytes},
                 {"sector_bytes", sector_bytes},
                 {"program_bytes", program_bytes},
                 {"erased_value", pick({255, 255, 0})},
                 {"encrypted", program_bytes >= 16 && dice_.chance(0.3)},
                 {"buffer_bytes", 512 + below(pick({1, 600, 4000, 16'000}))},
                 {"lanes", lanes}};
    if (max_packet_ != 0 && dice_.chance(0.3)) json["max_message"] = max_packet_;
    if (dice_.chance(0.35)) json.update({{"awake_s", pick({5, 30, 120})}, {"carry", dice_.chance(0.6)}});
    maybe(json, "power_cuts", 0, {2, 600, duration_s_ / 10});
    maybe(json, "flash_cuts", 0, {2, 600});
    return json;
  }

  Json clock() {
    const bool is_crystal = dice_.chance(0.3);
    const TickQuality declared = is_crystal ? crystal_tick() : rc_tick();
    const int wander_ppm = static_cast<int>(declared.stability_ppm) * pick({0, 1, 9}) / 10;
    const int reach_ppm = (static_cast<int>(declared.tolerance_ppm) * 9 / 10 - wander_ppm / 2) / pick({1, 10});
    Json json = {{"declared", is_crystal ? "crystal" : "rc"},
                 {"drift_ppm", below(2 * reach_ppm) - reach_ppm},
                 {"wander_ppm", wander_ppm}};
    const auto wrap_ms = pick<int64_t>({0, int64_t{1} << 31, int64_t{1} << 32});
    if (wrap_ms != 0) json["first_tick_ms"] = wrap_ms - 1 - below(duration_s_ * 250);
    if (dice_.chance(0.25)) {
      json["own_source_every_s"] = pick({600, 3600, 21600});
      maybe_wrong_clock(json, "own_source_wrong", 0.5, 150);
    }
    if (dice_.chance(0.15)) {
      json["tick_stops"] = {
          {"every_s", duration_s_ / pick({2, 8})}, {"min_s", 1}, {"max_s", pick({60, duration_s_ / 12})}};
    }
    return json;
  }

  Json link() {
    Json json = {{"round_trip_ms", pick({20, 200, 200, 1500, 4000})},
                 {"jitter_ms", pick({0, 100, 2000})},
                 {"uplink_bits_per_s", pick({0, 9600, 256000})},
                 {"downlink_bits_per_s", pick({0, 9600})}};
    maybe(json, "stalls", 1, {10, 120});
    maybe(json, "outages", 1, {120, duration_s_ / 8});
    maybe(json, "resets", 0, {0});
    return json;
  }

  Json broker() {
    Json json = {{"in_flight", pick({1, 20})}, {"queue_limit", pick({2, 30, 1000})}, {"persistent", dice_.chance(0.5)}};
    if (max_packet_ != 0) json["max_packet_bytes"] = max_packet_;
    if (dice_.chance(0.25)) json["messages_per_s"] = pick({0.2, 1.0, 1.0, 10.0});
    json["hangs_up"] = dice_.chance(0.4);
    maybe(json, "restarts", 0, {5, 600});
    return json;
  }

  Json receiver(bool four_keys) {
    Json json = {{"commit_ms", pick({1, 10, 3000})},
                 {"round_trip_ms", pick({2, 2, 300})},
                 {"time_answers_lost", pick({0.0, 0.0, 0.5, 1.0})},
                 {"four_key_receipts", four_keys}};
    maybe_wrong_clock(json, "wrong_clock", 0.15, 60);
    maybe(json, "absences", 0, {30, duration_s_ / 8});
    // Without `through`, a device cannot learn that the database has gone back.
    if (!four_keys && dice_.chance(0.3)) {
      json["restores"] = {{"every_s", duration_s_ / 4}, {"min_s", 0}, {"max_s", duration_s_ / 2}};
    }
    return json;
  }

  testing::Dice dice_;
  int duration_s_;
  int max_packet_;  // the broker's limit, or 0
};

}  // namespace

std::string random_scenario(uint64_t seed) { return Mixer(seed).scenario().dump(2); }

}  // namespace larder::sim
