#include "rain_gauge.hpp"

void RainGauge::loop(uint32_t now_ms) {
  if (now_ms - reported_ms_ < period_ms) return;
  reported_ms_ = now_ms;
  // A full journal refuses the reading. Its tips then go with the next.
  if (lane_.append(Rain{tips_})) tips_ = 0;
}
