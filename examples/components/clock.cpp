// The clock alone: stamps events before the time is known, and dates them afterwards, even after a reboot.
#include <stdio.h>

#include <larder/clock/clock.hpp>
#include <larder/flash/ram_flash.hpp>

void print(const char* when, larder::Time time) {
  const char* const qualities[] = {"unknown", "estimated", "synced"};
  printf("%s: %lld, %s\n", when, static_cast<long long>(time.unix_ms), qualities[static_cast<int>(time.quality)]);
}

int main() {
  static uint8_t memory[2 * 4096];
  larder::RamFlash flash(memory, sizeof memory);  // any flash driver will do
  const uint64_t entropy = 0x5EED;                // on a device, take this from its random generator

  larder::Clock clock;
  if (!clock.begin(flash, entropy, 0, larder::crystal_tick())) return 1;
  const larder::Stamp event = clock.advance(5000);  // the board's tick, in ms
  print("at once", clock.time_of(event));

  clock.advance(65000);
  clock.sync(1767225660000, 100);  // a minute later, GPS gives the time to within 100 ms
  clock.save();

  larder::Clock rebooted;
  if (!rebooted.begin(flash, entropy, 0, larder::crystal_tick())) return 1;
  print("after a fix and a reboot", rebooted.time_of(event));
}
