// Bytes that are read in order, from wherever they are. Some are at hand in memory, and the rest are fetched.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace detail {

constexpr int end_of_bytes = -1;

class ByteSource {
 public:
  // If so, at least one is at hand.
  bool has_more() { return at_ != end_ || fetch(); }

  // The next byte, or end_of_bytes from then on.
  int get() { return has_more() ? static_cast<uint8_t>(*at_++) : end_of_bytes; }

  // The bytes at hand, and the way to pass some of them.
  const char* at() const { return at_; }
  const char* end() const { return end_; }
  void skip_to(const char* at) { at_ = at; }

 protected:
  ByteSource() = default;
  ByteSource(const ByteSource&) = default;
  ~ByteSource() = default;

  void hand_over(const void* bytes, size_t size) {
    at_ = static_cast<const char*>(bytes);
    end_ = at_ + size;
  }

 private:
  // Hands over more. False if there are none.
  virtual bool fetch() = 0;

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace detail
}  // namespace larder
