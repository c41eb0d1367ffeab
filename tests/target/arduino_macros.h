// The names that Arduino's cores for AVR, ESP8266 and ESP32 take as macros. Here each expands to something that cannot
// compile, so a header that uses one fails even where the real macro would silently change its meaning.
#pragma once

#pragma GCC system_header  // so that those which the double has too may be defined again

#include <Arduino.h>
#include <stdlib.h>  // as the real Arduino.h does first

// NOLINTBEGIN
#define TAKEN_BY_ARDUINO ] taken by Arduino [
#define min(...) TAKEN_BY_ARDUINO
#define max(...) TAKEN_BY_ARDUINO
#define abs(...) TAKEN_BY_ARDUINO
#define round(...) TAKEN_BY_ARDUINO
#define constrain(...) TAKEN_BY_ARDUINO
#define radians(...) TAKEN_BY_ARDUINO
#define degrees(...) TAKEN_BY_ARDUINO
#define sq(...) TAKEN_BY_ARDUINO
#define bit(...) TAKEN_BY_ARDUINO
#define word(...) TAKEN_BY_ARDUINO
#define interrupts(...) TAKEN_BY_ARDUINO
#define noInterrupts(...) TAKEN_BY_ARDUINO
#define sei(...) TAKEN_BY_ARDUINO
#define cli(...) TAKEN_BY_ARDUINO
#define lowByte(...) TAKEN_BY_ARDUINO
#define highByte(...) TAKEN_BY_ARDUINO
#define bitRead(...) TAKEN_BY_ARDUINO
#define bitSet(...) TAKEN_BY_ARDUINO
#define bitClear(...) TAKEN_BY_ARDUINO
#define bitWrite(...) TAKEN_BY_ARDUINO
#define bitToggle(...) TAKEN_BY_ARDUINO
#define F(...) TAKEN_BY_ARDUINO
#define PSTR(...) TAKEN_BY_ARDUINO
#define _min(...) TAKEN_BY_ARDUINO
#define _max(...) TAKEN_BY_ARDUINO
#define _BV(...) TAKEN_BY_ARDUINO
#define BIT(...) TAKEN_BY_ARDUINO
#define HIGH TAKEN_BY_ARDUINO
#define LOW TAKEN_BY_ARDUINO
#define INPUT TAKEN_BY_ARDUINO
#define OUTPUT TAKEN_BY_ARDUINO
#define PI TAKEN_BY_ARDUINO
#define EULER TAKEN_BY_ARDUINO
#define SERIAL TAKEN_BY_ARDUINO
#define DISPLAY TAKEN_BY_ARDUINO
#define CHANGE TAKEN_BY_ARDUINO
#define RISING TAKEN_BY_ARDUINO
#define FALLING TAKEN_BY_ARDUINO
#define DEFAULT TAKEN_BY_ARDUINO
#define EXTERNAL TAKEN_BY_ARDUINO
#define INTERNAL TAKEN_BY_ARDUINO
#define DISABLED TAKEN_BY_ARDUINO
#define SPECIAL TAKEN_BY_ARDUINO
#define PULLUP TAKEN_BY_ARDUINO
#define PULLDOWN TAKEN_BY_ARDUINO
#define ANALOG TAKEN_BY_ARDUINO
#define DEC TAKEN_BY_ARDUINO
#define HEX TAKEN_BY_ARDUINO
#define OCT TAKEN_BY_ARDUINO
#define BIN TAKEN_BY_ARDUINO
#define B0 TAKEN_BY_ARDUINO
#define B1 TAKEN_BY_ARDUINO
#define PA TAKEN_BY_ARDUINO
#define PB TAKEN_BY_ARDUINO
#define PC TAKEN_BY_ARDUINO
#define SP TAKEN_BY_ARDUINO
// NOLINTEND
