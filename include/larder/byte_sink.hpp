// Writes bytes into a fixed buffer. Past the end it goes on counting, so a sink with no buffer measures.
#pragma once

#include <stddef.h>
#include <string.h>

#include "detail/socket_macros.hpp"

namespace larder {

class ByteSink {
 public:
  using Tap = void (*)(void* context, const char* bytes, size_t count);

  ByteSink(char* buffer, size_t capacity) : buffer_(buffer), capacity_(capacity) {}

  // Keeps nothing, and hands all bytes to `tap`. It cannot go back.
  [[gnu::always_inline]] static ByteSink tapped(Tap tap, void* context) {
    ByteSink sink(static_cast<char*>(context), 0);
    sink.tap_ = tap;
    return sink;
  }

  char* data() const { return buffer_; }
  size_t size() const { return size_; }  // all that was put, whether or not it fitted
  size_t room() const { return fits() ? capacity_ - size_ : 0; }
  bool fits() const { return size_ <= capacity_; }

  [[gnu::noinline]] void put(char byte) {
    const size_t at = size_++;
    if (at < capacity_) {
      buffer_[at] = byte;
    } else if (tap_ != nullptr) {
      tap_(buffer_, &byte, 1);
    }
  }

  [[gnu::noinline]] void put(const char* bytes, size_t count) {
    const size_t start = size_;
    size_ += count;
    if (tap_ != nullptr) return tap_(buffer_, bytes, count);
    if (start < capacity_ && count != 0) memcpy(buffer_ + start, bytes, fits() ? count : capacity_ - start);
  }

  // Goes back, or on, to a size.
  void rewind(size_t size) { size_ = size; }

  // Marks what is being written as not fitting.
  void overflow() { size_ = capacity_ + 1; }

 private:
  char* buffer_;
  size_t capacity_;
  size_t size_ = 0;
  Tap tap_ = nullptr;
};

template <class Taker>
void tap_into(void* taker, const char* bytes, size_t count) {
  static_cast<Taker*>(taker)->put(bytes, count);
}

// A sink that hands all bytes to `taker.put()`. Inlined, so that the measure of the stack sees who makes it.
template <class Taker>
[[gnu::always_inline]] inline ByteSink sink_for(Taker& taker) {
  return ByteSink::tapped(&tap_into<Taker>, &taker);
}

}  // namespace larder
