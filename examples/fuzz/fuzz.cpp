// Runs the rain gauge through power cuts, outages, stalls, updates and wrong clocks, against the real receiver.
//
//   rain-fuzz [FIRST_SEED [RUNS]]
#include <larder/testing/fuzz.hpp>

#include "rain_gauge.hpp"

int main(int argc, char** argv) {
  using larder::testing::Rig;
  RainGauge* gauge = nullptr;

  const auto setup = [&](Rig& rig) {
    gauge = &rig.make<RainGauge>(rig.node<Rain>());  // a power cut destroys both
    rig.expect(gauge->begin(), "the gauge begins");
  };
  const auto loop = [&](Rig& rig) {
    if (rig.dice().chance(0.02)) gauge->on_tip();
    gauge->loop(rig.millis());
  };
  return larder::testing::Fuzz(setup, loop).main(argc, argv);
}
