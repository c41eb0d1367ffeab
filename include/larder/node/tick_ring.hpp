// A bounded queue of values of one size, each with its tick, from one task or interrupt to one other. Neither waits.
//
//   | tick (4 bytes) | value |    for each slot, with no padding
#pragma once

#include <stddef.h>
#include <string.h>

#include "../mqtt/shared_value.hpp"

namespace larder {
namespace detail {

class TickRing {
 public:
  static constexpr size_t slot_size(size_t value_size) { return sizeof(uint32_t) + value_size; }

  TickRing(uint8_t* slots, size_t capacity, size_t value_size)
      : slots_(slots), capacity_(capacity), value_size_(value_size) {}

  // The writer. False if every slot is taken.
  [[gnu::always_inline]] bool put(const void* value, uint32_t tick_ms) {
    if (written_.get() - read_.get() == capacity_) return false;
    uint8_t* const slot = slots_ + write_slot_ * (sizeof tick_ms + value_size_);
    memcpy(slot, &tick_ms, sizeof tick_ms);
    memcpy(slot + sizeof tick_ms, value, value_size_);
    if (++write_slot_ == capacity_) write_slot_ = 0;
    written_.increment();
    return true;
  }

  // The rest is for the reader.
  uint32_t size() const { return written_.get() - read_.get(); }

  // Copies out the oldest value, frees its slot, and returns its tick. The ring must not be empty.
  uint32_t take(void* value) {
    const uint8_t* const slot = slots_ + read_slot_ * slot_size(value_size_);
    uint32_t tick_ms = 0;
    memcpy(&tick_ms, slot, sizeof tick_ms);
    memcpy(value, slot + sizeof tick_ms, value_size_);
    if (++read_slot_ == capacity_) read_slot_ = 0;
    read_.increment();
    return tick_ms;
  }

 private:
  uint8_t* slots_;
  size_t capacity_;
  size_t value_size_;
  size_t write_slot_ = 0;
  size_t read_slot_ = 0;
  SharedValue written_;  // these two count values, and may wrap
  SharedValue read_;
};

}  // namespace detail
}  // namespace larder
