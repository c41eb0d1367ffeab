// The registers of QEMU's AST1030, a Cortex-M4.
#include "../emulated/chip.hpp"

namespace chip {
namespace {

constexpr uintptr_t uart = 0x7E784000;  // a 16550, with its registers four bytes apart
constexpr uintptr_t line_status = uart + 0x14;
constexpr uintptr_t systick = 0xE000E010;
constexpr uint32_t tick_us = 2000;
constexpr uint32_t cycles_per_us = 200;

volatile uint32_t ticks = 0;

void on_systick() {
  ticks = ticks + 1;
  on_timer();
}

// From the reset vector on; the linker script puts the stack pointer before it.
[[gnu::section(".vectors"), gnu::used]] const Function vectors[] = {
    on_reset, on_fault, on_fault, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, on_systick};

}  // namespace

void start_peripherals() {
  at(uart + 0x08) = 0xC1;                         // FCR: the longest FIFO
  at(systick + 4) = tick_us * cycles_per_us - 1;  // RVR
  at(systick + 8) = 0;                            // CVR
  at(systick) = 7;                                // CSR: the CPU's clock, with the interrupt
}

uint32_t micros() { return ticks * tick_us; }
uint32_t noise() { return at(0x7E6E2540); }  // the system controller's random numbers

void send(char byte) {
  while ((at(line_status) & 0x20) == 0) {
  }
  at(uart) = static_cast<uint8_t>(byte);
}

bool receive(char& byte) {
  if ((at(line_status) & 1) == 0) return false;
  byte = static_cast<char>(at(uart));
  return true;
}

}  // namespace chip
