// What the test firmware needs of a board: UART, timers, random numbers and reset.
// cortex_m.cpp has what is the same on all, and each board's chip.cpp the rest.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace chip {

using Function = void (*)();

// Each firmware defines these. on_timer() is an interrupt handler, called every two milliseconds.
void run();
void on_timer();

void start_peripherals();
[[noreturn]] void on_reset();
[[noreturn]] void on_fault();

uint32_t micros();
uint32_t noise();
void wait_for_interrupt();
[[noreturn]] void reset();

inline volatile uint32_t& at(uintptr_t address) {
  return *reinterpret_cast<volatile uint32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void send(char byte);
bool receive(char& byte);

// A line on the UART starts with this, so that one which a reset cut short is not taken for part of the next.
constexpr char line_start = '\x02';

inline void send(const char* text) {
  while (*text != 0) send(*text++);
}

// One line: a word, and the rest.
inline void say(const char* word, const char* rest) {
  send(line_start);
  send(word);
  send(' ');
  send(rest);
  send('\n');
}

}  // namespace chip
