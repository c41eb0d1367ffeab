// Start-up and registers, from the nRF51 reference manual.
#include "chip.hpp"

#include <string.h>

using Function = void (*)();

// From the linker script.
extern "C" {
extern char data_begin[], data_end[], data_image[], bss_begin[], bss_end[];
extern Function constructors_begin[], constructors_end[];
}

namespace chip {
namespace {

constexpr uintptr_t uart = 0x40002000;
constexpr uintptr_t timer0 = 0x40008000;  // the clock
constexpr uintptr_t timer1 = 0x40009000;  // the interrupt
constexpr uintptr_t rng = 0x4000D000;
constexpr uint32_t timer1_irq = 9;

volatile uint32_t& at(uintptr_t address) {
  return *reinterpret_cast<volatile uint32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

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

void on_timer1() {
  at(timer1 + 0x140) = 0;  // COMPARE[0]
  on_timer();
}

// From the reset vector on; the linker script puts the stack pointer before it.
[[gnu::section(".vectors"), gnu::used]] const Function vectors[] = {
    on_reset, on_fault, on_fault, {}, {}, {}, {}, {}, {}, {},       {}, {}, {}, {}, {},  // the core's
    {},       {},       {},       {}, {}, {}, {}, {}, {}, on_timer1};

}  // namespace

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

void wait_for_interrupt() { __asm__ volatile("wfi"); }

void reset() {
  at(0xE000ED0C) = 0x05FA0004;  // AIRCR: SYSRESETREQ
  for (;;) wait_for_interrupt();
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
