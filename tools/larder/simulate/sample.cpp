#include "simulate/sample.hpp"

#include <fmt/core.h>

#include <array>

namespace larder::sim {
namespace {

std::string tenths(int value) {
  return fmt::format("{}{}.{}", value < 0 ? "-" : "", std::abs(value) / 10, std::abs(value) % 10);
}

Sample soil_sample(testing::Dice& dice) {
  const Soil soil = {dice.chance(0.02) ? Soil::no_moisture : static_cast<uint16_t>(dice.below(600)),
                     static_cast<int16_t>(static_cast<int>(dice.below(500)) - 100),
                     static_cast<uint16_t>(dice.below(5000)), static_cast<uint16_t>(3000 + dice.below(1200))};
  return {soil, fmt::format(R"({{"moisture_pct":{},"temp_c":{},"ec_us_cm":{},"battery_mv":{}}})",
                            soil.moisture_pct == Soil::no_moisture ? "null" : tenths(soil.moisture_pct),
                            tenths(soil.temp_c), soil.ec_us_cm, soil.battery_mv)};
}

Sample weather_sample(testing::Dice& dice) {
  Weather weather = {};
  std::string json;
  for (size_t i = 0; i < std::size(Weather::names); ++i) {
    weather.values[i] = static_cast<uint16_t>(dice.below(12'000));
    json += fmt::format(R"({}"{}":{})", i == 0 ? '{' : ',', Weather::names[i], tenths(weather.values[i]));
  }
  return {weather, json + '}'};
}

Sample diagnostic_sample(testing::Dice& dice) {
  const uint32_t free_heap = dice.below(200'000);
  return {{}, fmt::format(R"({{"link":"{}","free_heap":{}}})", free_heap % 3 == 0 ? "lte" : "wifi", free_heap)};
}

// Drawn in groups of three bytes, which are four characters of base64.
Sample bytes_sample(testing::Dice& dice) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  Bytes bytes;
  std::string text;
  for (uint32_t groups = 1 + dice.below(12); groups > 0; --groups) {
    const uint32_t group = dice.below(1 << 24);
    for (const int shift : {16, 8, 0}) bytes.push_back(static_cast<uint8_t>(group >> shift));
    for (const int shift : {18, 12, 6, 0}) text += digits[group >> shift & 63];
  }
  return {bytes, fmt::format(R"({{"kind":0,"base64":"{}"}})", text)};
}

Sample large_sample(uint32_t most_bytes, testing::Dice& dice) {
  std::string json = R"({"log":")";
  const size_t size = most_bytes - dice.below(most_bytes / 2);
  while (json.size() + 2 < size) json += static_cast<char>('a' + dice.below(26));
  return {{}, json + "\"}"};
}

// Every other sensor's readings are structs, which have no model.
Sample child_sample(uint32_t children, testing::Dice& dice) {
  const Remote remote = {static_cast<uint16_t>(dice.below(children)),
                         static_cast<int16_t>(-40 - static_cast<int>(dice.below(60)))};
  const std::string members = fmt::format(R"("id":{},"rssi":{})", remote.id, remote.rssi);
  if (remote.id % 2 == 0) return {remote, '{' + members + '}', fmt::format("/{}", remote.id)};
  return {{}, '{' + members + R"(,"model":"Tower"})", fmt::format("Tower/{}", remote.id)};
}

}  // namespace

Sample draw_sample(const LanePlan& plan, bool is_main, uint32_t children, testing::Dice& dice) {
  if (dice.chance(plan.large_share)) return large_sample(plan.large_bytes, dice);
  if (children != 0 && dice.chance(0.8)) return child_sample(children, dice);
  if (!plan.mixed) return is_main ? soil_sample(dice) : diagnostic_sample(dice);
  constexpr std::array kinds = {soil_sample, weather_sample, diagnostic_sample, bytes_sample};
  return kinds[dice.below(kinds.size())](dice);
}

}  // namespace larder::sim
