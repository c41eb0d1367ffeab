// The micro:bit's registers, from the nRF51 reference manual.
#include "../emulated/chip.hpp"

// Firmware that plays a SoftDevice defines it. For the rest it is null, and so a fault.
extern "C" [[gnu::weak]] void on_supervisor_call();

namespace chip {
namespace {

constexpr uintptr_t uart = 0x40002000;
constexpr uintptr_t timer0 = 0x40008000;  // the clock
constexpr uintptr_t timer1 = 0x40009000;  // the interrupt
constexpr uintptr_t rng = 0x4000D000;
constexpr uint32_t timer1_irq = 9;

void on_timer1() {
  at(timer1 + 0x140) = 0;  // COMPARE[0]
  on_timer();
}

// From the reset vector on; the linker script puts the stack pointer before it.
[[gnu::section(".vectors"), gnu::used]] const Function vectors[] = {
    on_reset, on_fault, on_fault, {}, {}, {}, {}, {}, {}, {},       on_supervisor_call, {}, {}, {}, {},  // the core's
    {},       {},       {},       {}, {}, {}, {}, {}, {}, on_timer1};

}  // namespace

void start_peripherals() {
  at(uart + 0x500) = 4;  // ENABLE
  at(uart + 0x000) = 1;  // STARTRX
  at(uart + 0x008) = 1;  // STARTTX
  at(rng + 0x000) = 1;   // START

  at(timer0 + 0x508) = 3;  // BITMODE: 32
  at(timer0 + 0x510) = 4;  // PRESCALER: 1 MHz
  at(timer0 + 0x000) = 1;  // START

  at(timer1 + 0x510) = 4;
  at(timer1 + 0x540) = 2000;      // CC[0]
  at(timer1 + 0x200) = 1;         // SHORTS: COMPARE[0] clears
  at(timer1 + 0x304) = 1U << 16;  // INTENSET: COMPARE[0]
  at(timer1 + 0x000) = 1;
  at(0xE000E100) = 1U << timer1_irq;  // the NVIC's ISER
}

uint32_t micros() {
  at(timer0 + 0x040) = 1;  // CAPTURE[0]
  return at(timer0 + 0x540);
}

uint32_t noise() {
  uint32_t bits = 0;
  for (int i = 0; i < 4; ++i) {
    at(rng + 0x100) = 0;  // VALRDY
    while (at(rng + 0x100) == 0) {
    }
    bits = bits << 8 | at(rng + 0x508);  // VALUE
  }
  return bits;
}

void send(char byte) {
  at(uart + 0x11C) = 0;  // TXDRDY
  at(uart + 0x51C) = static_cast<uint8_t>(byte);
  while (at(uart + 0x11C) == 0) {
  }
}

bool receive(char& byte) {
  if (at(uart + 0x108) == 0) return false;  // RXDRDY
  at(uart + 0x108) = 0;
  byte = static_cast<char>(at(uart + 0x518));
  return true;
}

}  // namespace chip
