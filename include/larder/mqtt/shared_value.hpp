// A word that one task writes and another reads. It only loads and stores, which every chip does without a lock.
#pragma once

#include <stdint.h>

namespace larder {
namespace detail {

class SharedValue {
 public:
  // These are inlined, so that an interrupt handler in RAM calls nothing in flash.
  [[gnu::always_inline]] void increment() { set(get() + 1); }  // by its one writer

#ifndef __AVR__
  [[gnu::always_inline]] uint32_t get() const { return __atomic_load_n(&value_, __ATOMIC_SEQ_CST); }
  [[gnu::always_inline]] void set(uint32_t value) { __atomic_store_n(&value_, value, __ATOMIC_SEQ_CST); }

 private:
#else
  uint32_t get() const {
    const WithoutInterrupts guard;
    return value_;
  }
  void set(uint32_t value) {
    const WithoutInterrupts guard;
    value_ = value;
  }

 private:
  // An AVR moves a word one byte at a time.
  struct WithoutInterrupts {
    WithoutInterrupts() { __asm__ __volatile__("in %0, __SREG__\n\tcli" : "=r"(status) : : "memory"); }
    ~WithoutInterrupts() { __asm__ __volatile__("out __SREG__, %0" : : "r"(status) : "memory"); }
    uint8_t status;
  };

#endif
  uint32_t value_ = 0;
};

}  // namespace detail
}  // namespace larder
