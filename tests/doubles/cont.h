// A double of the ESP8266 Arduino core's means of running a function on another stack.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are the core's
struct cont_t {
  unsigned stack[sizeof(void*) == 4 ? 1024 : 16384];  // the core has 4 KiB, and a desktop's frames are larger
};
// NOLINTEND(readability-identifier-naming)

extern cont_t* g_pcont;  // the one that a yield suspends

void cont_init(cont_t* cont);

// Starts `function`, or goes on from where it yielded. Returns when it ends or yields.
void cont_run(cont_t* cont, void (*function)());
