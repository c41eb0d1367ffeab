// The journal alone: a queue on flash that survives a reboot, and a power cut at any moment.
#include <inttypes.h>
#include <stdio.h>

#include <larder/flash/ram_flash.hpp>
#include <larder/journal/reader.hpp>

int main() {
  static uint8_t memory[4 * 4096];
  larder::RamFlash flash(memory, sizeof memory);  // any flash driver will do
  const uint64_t entropy = 0x5EED;                // on a device, take this from its random generator

  larder::Journal journal;
  if (!journal.begin(flash, entropy)) return 1;
  const char* const events[] = {"door opened", "door closed", "battery low"};
  for (const char* event : events) {
    const larder::Reading reading = {0, 0, event, strlen(event) + 1};  // the stamp and the kind are yours to use
    if (!journal.append(&reading)) return 1;
  }
  journal.release(1);  // the first has been dealt with, so its space may be reused
  if (!journal.flush()) return 1;

  larder::Journal rebooted;
  if (!rebooted.begin(flash, entropy) || !rebooted.flush()) return 1;
  larder::JournalReader reader(rebooted, rebooted.delivered() + 1);
  char text[32];
  for (larder::JournalItem item; reader.next(item, text, sizeof text);) {
    const bool is_whole = item.gap == larder::Gap::none && item.reading.data != nullptr;
    printf("%" PRIu32 ": %s\n", item.first, is_whole ? text : "(missing)");
  }
}
