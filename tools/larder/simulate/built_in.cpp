#include <array>

#include "simulate/scenario_source.hpp"

namespace larder::sim {
namespace {

struct BuiltIn {
  std::string_view name;
  std::string_view json;
};

constexpr std::array<BuiltIn, 8> built_ins = {{
    {"office", R"({
  "description": "Office Wi-Fi: a short stall or a reset now and then",
  "devices": 20, "duration_s": 1209600, "qos": 1,
  "link": {"round_trip_ms": 30, "jitter_ms": 20,
           "stalls": {"every_s": 7200, "min_s": 1, "max_s": 20},
           "outages": {"every_s": 172800, "min_s": 30, "max_s": 600},
           "resets": {"every_s": 86400}}
})"},
    {"orchard-4g", R"({
  "description": "An orchard on 4G. The outages are tuned so that no-queue loses about 5.9%",
  "devices": 20, "duration_s": 1209600, "qos": 1,
  "link": {"round_trip_ms": 200, "jitter_ms": 200,
           "stalls": {"every_s": 900, "min_s": 1, "max_s": 40},
           "outages": {"every_s": 10800, "min_s": 30, "max_s": 950},
           "resets": {"every_s": 7200}}
})"},
    {"orchard-deep", R"({
  "description": "Weak signal and unsteady solar power. The outages are tuned so that no-queue loses about 11.1%",
  "devices": 20, "duration_s": 1209600, "qos": 1,
  "device": {"power_cuts": {"every_s": 172800, "min_s": 60, "max_s": 14400},
             "flash_cuts": {"every_s": 172800, "min_s": 1, "max_s": 600}},
  "link": {"round_trip_ms": 600, "jitter_ms": 600,
           "stalls": {"every_s": 600, "min_s": 1, "max_s": 60},
           "outages": {"every_s": 8400, "min_s": 30, "max_s": 1050},
           "resets": {"every_s": 3600}}
})"},
    {"bad-backend", R"({
  "description": "A good link, to a broker that forgets its sessions on restart and a receiver that is away for hours",
  "devices": 20, "duration_s": 1209600, "qos": 1,
  "broker": {"persistent": false, "restarts": {"every_s": 172800, "min_s": 10, "max_s": 120}},
  "receiver": {"absences": {"every_s": 259200, "min_s": 600, "max_s": 28800}}
})"},
    {"recovery", R"({
  "description": "One device first connects after three days, with 864 readings, no time and a pacer that has learnt nothing",
  "duration_s": 261000, "outages_s": [[0, 259200]]
})"},
    {"stampede", R"({
  "description": "500 devices come back at once after two hours, on one 256 kbit/s uplink",
  "devices": 500, "duration_s": 10800, "outages_s": [[1800, 9000]],
  "link": {"uplink_bits_per_s": 256000}
})"},
    {"fleet-day", R"({
  "description": "A day of 500 devices on the link of orchard-4g",
  "devices": 500, "duration_s": 86400, "qos": 1,
  "link": {"round_trip_ms": 200, "jitter_ms": 200,
           "stalls": {"every_s": 900, "min_s": 1, "max_s": 40},
           "outages": {"every_s": 10800, "min_s": 30, "max_s": 950},
           "resets": {"every_s": 7200}}
})"},
    {"random", ""},
}};

}  // namespace

std::optional<std::string> built_in_scenario(std::string_view name, uint64_t seed) {
  for (const BuiltIn& built_in : built_ins) {
    if (built_in.name == name) return built_in.json.empty() ? random_scenario(seed) : std::string(built_in.json);
  }
  return std::nullopt;
}

std::string built_in_names() {
  std::string names;
  for (const BuiltIn& built_in : built_ins) names.append(names.empty() ? "" : ", ").append(built_in.name);
  return names;
}

}  // namespace larder::sim
