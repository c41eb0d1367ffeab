#include "rain_gauge.hpp"

bool RainGauge::begin() {
  larder::Config config("gauge-1");
  config.run_connection = true;
  return static_cast<bool>(node_.begin(config));
}

void RainGauge::loop(uint32_t now_ms) {
  if (now_ms - reported_ms_ >= period_ms) {
    reported_ms_ = now_ms;
    // A full journal refuses the reading. Its tips then go with the next.
    const larder::Status status = node_.append(Rain{tips_});
    if (status) tips_ = 0;
  }
  node_.poll();
}
