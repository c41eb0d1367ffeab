// Thirty sensors of three kinds behind one node, which is offline for a week.
#pragma once

#include "measure/offline_gateway.hpp"

namespace larder::measure {

// Each value wanders by a step or two from one report to the next.
class Sensors {
 public:
  static constexpr size_t count = 30;

  std::string report(size_t sensor) {
    const auto next = [&](size_t value, int start) {
      return start + (offsets_.at(sensor).at(value) += static_cast<int>(dice_.below(5)) - 2);
    };
    const size_t id = 1000 + 137 * sensor;
    if (sensor % 3 == 0)
      return Json{{"model", "Soil"}, {"id", id}, {"moisture", next(0, 300)}, {"temp_c", next(1, 120) / 10.0}}.dump();
    if (sensor % 3 == 1) return Json{{"model", "Tank"}, {"id", id}, {"level_mm", next(0, 1500)}}.dump();
    return Json{{"model", "Weather"},
                {"id", id},
                {"temp_c", next(0, 150) / 10.0},
                {"humidity", next(1, 600) / 10.0},
                {"battery_mv", next(2, 3000)}}
        .dump();
  }

 private:
  testing::Dice dice_{1};
  std::array<std::array<int, 3>, count> offsets_{};
};

// Every sensor reports each quarter of an hour, in turn.
inline Json gateway_week(const Encoder& encoder) {
  constexpr size_t readings = Sensors::count * OfflineGateway::turns_a_week;
  OfflineGateway gateway("model,id", 256, encoder);
  Sensors sensors;
  for (size_t i = 0; i < readings; ++i) gateway.take(sensors.report(i % Sensors::count), Sensors::count);
  const uint64_t programmed = gateway.flash_bytes();
  const CountingLink& link = gateway.deliver();
  return {{"readings", link.readings().size()},
          {"children", link.children()},
          {"flash_bytes", each(programmed, readings)},
          {"wire_bytes", each(link.bytes(), readings)}};
}

}  // namespace larder::measure
