// What a simulated sensor measures.
#pragma once

#include <larder/reading/fields.hpp>
#include <larder/testing/dice.hpp>
#include <string>
#include <variant>
#include <vector>

#include <larder/testing/sim/scenario.hpp>

namespace larder::sim {

struct Soil {
  static constexpr uint16_t no_moisture = 0xFFFF;

  uint16_t moisture_pct;  // tenths
  int16_t temp_c;         // tenths
  uint16_t ec_us_cm;
  uint16_t battery_mv;

  void describe(Fields& fields) const {
    fields.fixed("moisture_pct", moisture_pct, 1, none_if(no_moisture));
    fields.fixed("temp_c", temp_c, 1);
    fields.integer("ec_us_cm", ec_us_cm);
    fields.integer("battery_mv", battery_mv);
  }
};

struct Weather {
  static constexpr const char* names[] = {"air_temperature_c",      "relative_humidity_pct", "barometric_pressure_hpa",
                                          "wind_speed_m_s",         "wind_gust_speed_m_s",   "wind_direction_deg",
                                          "rain_since_midnight_mm", "irradiance_w_m2"};

  uint16_t values[std::size(names)];  // tenths

  void describe(Fields& fields) const {
    for (size_t i = 0; i < std::size(names); ++i) fields.fixed(names[i], values[i], 1);
  }
};

// What a gateway hears from a sensor behind it.
struct Remote {
  static constexpr const char* child_key = "model,id";

  uint16_t id;
  int16_t rssi;

  void describe(Fields& fields) const {
    fields.integer("id", id);
    fields.integer("rssi", rssi);
  }
};

using Bytes = std::vector<uint8_t>;

// `json` is what the database must come to hold. It is written here, and not by the code that is being checked.
struct Sample {
  std::variant<std::monostate, Soil, Weather, Remote, Bytes> value;  // without one, it is appended as JSON text
  std::string json;
  std::string child{};
};

// The next reading of a lane. Unless its plan says otherwise, the main lane takes Soil and the others JSON text.
Sample draw_sample(const LanePlan& plan, bool is_main, uint32_t children, testing::Dice& dice);

}  // namespace larder::sim
