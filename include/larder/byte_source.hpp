// Bytes that are read one at a time, from wherever they are.
#pragma once

namespace larder {
namespace detail {

constexpr int end_of_bytes = -1;

class ByteSource {
 public:
  // The next byte, or end_of_bytes from then on.
  virtual int get() = 0;

 protected:
  ByteSource() = default;
  ByteSource(const ByteSource&) = default;
  ~ByteSource() = default;
};

}  // namespace detail
}  // namespace larder
