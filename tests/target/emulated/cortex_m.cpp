// Start-up and reset, on any Cortex-M.
#include <string.h>

#include "chip.hpp"

// From the linker script.
extern "C" {
extern char data_begin[], data_end[], data_image[], bss_begin[], bss_end[];
extern chip::Function constructors_begin[], constructors_end[];
}

namespace chip {

void on_reset() {
  memcpy(data_begin, data_image, static_cast<size_t>(data_end - data_begin));
  memset(bss_begin, 0, static_cast<size_t>(bss_end - bss_begin));
  for (Function* constructor = constructors_begin; constructor != constructors_end; ++constructor) (*constructor)();
  start_peripherals();
  run();
  for (;;) wait_for_interrupt();
}

// An unaligned load, for one.
void on_fault() {
  say("fault", "a hard fault");
  for (;;) wait_for_interrupt();
}

void wait_for_interrupt() { __asm__ volatile("wfi"); }

void reset() {
  at(0xE000ED0C) = 0x05FA0004;  // AIRCR: SYSRESETREQ
  for (;;) wait_for_interrupt();
}

}  // namespace chip
