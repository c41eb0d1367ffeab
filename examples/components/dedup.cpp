// The dedup window alone: tells repeats from new readings in a few hundred bytes, in whatever order they come.
#include <inttypes.h>
#include <stdio.h>

#include <larder/dedup/window.hpp>

int main() {
  larder::DedupWindow<> window;  // one for each lane of each device
  const uint64_t stream = 0xA11CE;

  // After an outage the newest reading comes first, and then the backlog. A lost answer makes for repeats.
  const uint32_t arrivals[] = {1, 900, 2, 2, 3, 900, 1};
  for (const uint32_t seq : arrivals) {
    if (window.check(stream, seq) == larder::Novelty::seen) continue;
    printf("stored %" PRIu32 "\n", seq);
    window.add(stream, seq);  // only once it is stored, so that a failure there loses nothing
  }
}
