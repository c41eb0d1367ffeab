// Writes bytes into a fixed buffer. Past the end it goes on counting, so a sink with no buffer measures.
#pragma once

#include <stddef.h>

#include "detail/socket_macros.hpp"

namespace larder {

class ByteSink {
 public:
  ByteSink(char* buffer, size_t capacity) : buffer_(buffer), capacity_(capacity) {}

  // Keeps nothing, and hands each byte to `tap`. It cannot go back.
  static ByteSink tapped(void (*tap)(void* context, char byte), void* context) {
    ByteSink sink(static_cast<char*>(context), 0);
    sink.tap_ = tap;
    return sink;
  }

  char* data() const { return buffer_; }
  size_t size() const { return size_; }  // all that was put, whether or not it fitted
  size_t room() const { return fits() ? capacity_ - size_ : 0; }
  bool fits() const { return size_ <= capacity_; }

  void put(char byte) {
    if (size_ < capacity_) buffer_[size_] = byte;
    if (tap_ != nullptr) tap_(buffer_, byte);
    ++size_;
  }

  // Goes back, or on, to a size.
  void rewind(size_t size) { size_ = size; }

  // Marks what is being written as not fitting.
  void overflow() { size_ = capacity_ + 1; }

 private:
  char* buffer_;
  size_t capacity_;
  size_t size_ = 0;
  void (*tap_)(void*, char) = nullptr;
};

// A sink that hands each byte to `taker.put()`.
template <class Taker>
ByteSink sink_for(Taker& taker) {
  return ByteSink::tapped([](void* context, char byte) { static_cast<Taker*>(context)->put(byte); }, &taker);
}

}  // namespace larder
