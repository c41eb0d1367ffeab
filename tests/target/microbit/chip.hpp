// The parts of an nRF51 that the test firmware uses: UART, timers, random numbers and reset.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace chip {

// Each firmware defines these. on_timer() is an interrupt handler, called every two milliseconds.
void run();
void on_timer();

uint32_t micros();
uint32_t noise();
void wait_for_interrupt();
[[noreturn]] void reset();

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
