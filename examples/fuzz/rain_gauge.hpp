// A team's own firmware logic: a tipping-bucket rain gauge. It touches no hardware, so it runs on the desktop as it is.
#pragma once

#include <larder/larder.hpp>

struct Rain {
  uint32_t tips;  // since the reading before

  void describe(larder::Fields& fields) const { fields.integer("tips", tips); }
};

class RainGauge {
 public:
  static constexpr uint32_t period_ms = 60000;

  explicit RainGauge(larder::Node<Rain>& node) : node_(node) {}

  bool begin();
  void on_tip() { ++tips_; }
  void loop(uint32_t now_ms);

 private:
  larder::Node<Rain>& node_;
  uint32_t tips_ = 0;
  uint32_t reported_ms_ = 0;
};
