// Bandwidth in one direction, which any number of links can share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace larder::testing {

// Segments pass in the order that they come. A connection offers one at a time, so busy connections take turns.
class Channel {
 public:
  explicit Channel(int64_t bits_per_s = 0) : bits_per_s_(bits_per_s) {}  // 0 for no limit

  // Returns the moment at which the last of `bytes` will have passed.
  int64_t carry(size_t bytes, int64_t now_ms) {
    bytes_ += bytes;
    if (bits_per_s_ == 0) return now_ms;
    free_us_ = std::max(free_us_, now_ms * 1000) + static_cast<int64_t>(bytes) * 8'000'000 / bits_per_s_;
    return (free_us_ + 999) / 1000;
  }

  void count_wasted(size_t bytes) { wasted_bytes_ += bytes; }

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] uint64_t wasted_bytes() const { return wasted_bytes_; }  // carried, but for a connection that ended

 private:
  int64_t bits_per_s_;
  int64_t free_us_ = 0;
  uint64_t bytes_ = 0;
  uint64_t wasted_bytes_ = 0;
};

}  // namespace larder::testing
