// A word that one task writes and another reads. It only loads and stores, which every chip does without a lock.
#pragma once

#include <stdint.h>

namespace larder {
namespace detail {

class SharedValue {
 public:
  uint32_t get() const { return __atomic_load_n(&value_, __ATOMIC_SEQ_CST); }
  void set(uint32_t value) { __atomic_store_n(&value_, value, __ATOMIC_SEQ_CST); }
  void increment() { set(get() + 1); }  // by its one writer

 private:
  uint32_t value_ = 0;
};

}  // namespace detail
}  // namespace larder
