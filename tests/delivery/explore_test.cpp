// Every order of loss, repeat, delay, time-out, hang-up, reboot and restore, within small bounds.
// `tools/soak delivery` explores larger ones.
#include "delivery/explorer.hpp"
#include "support/catch.hpp"

namespace larder::model {

TEST_CASE("no state frees a reading without its receipt, and every state drains once the link heals") {
  const Bounds bounds = GENERATE(Bounds{2, 2, 3, 2}, Bounds{3, 1, 4, 2}, Bounds{3, 1, 3, 2, 0, true},
                                 Bounds{3, 0, 12, 2, 2}, Bounds{3, 1, 5, 2, 0, false, 2});
  CAPTURE(bounds.readings, bounds.faults, bounds.transmissions, bounds.failing_seq);
  CHECK(Explorer(bounds).run() > 1000);
}

}  // namespace larder::model
