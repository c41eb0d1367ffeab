// Reads a run of bytes from flash, and keeps their checksum. So what the caller has seen is what is checked.
#pragma once

#include "../byte_source.hpp"
#include "sectors.hpp"

namespace larder {
namespace detail {

class CheckedBytes : public ByteSource {
 public:
  uint32_t left() const { return unread_ + static_cast<uint32_t>(end() - at()); }

  // All that is left.
  void copy_to(void* buffer) {
    const size_t held = static_cast<size_t>(end() - at());
    memcpy(buffer, at(), held);
    read(static_cast<char*>(buffer) + held, unread_);
  }

 protected:
  static constexpr uint8_t chunk_size = 20;

  // The chunk is written before it is read.
  explicit CheckedBytes(const Sectors& sectors) : sectors_(sectors) {}
  ~CheckedBytes() = default;

  const Sectors& sectors() const { return sectors_; }

  // `offset` is in the region.
  void start(uint32_t offset, uint32_t size, uint32_t crc) {
    offset_ = offset;
    unread_ = size;
    crc_ = crc;
    has_failed_ = false;
    hand_over(chunk_, 0);
  }

  // The most bytes of one read, up to chunk_size.
  void read_in_steps_of(uint8_t size) { step_ = size; }

  // Reads what is left, and gives the bits in which its CRC differs from the word after it. False if a read failed.
  bool finish(uint32_t& difference) {
    step_ = chunk_size;
    while (fetch()) {
    }
    if (has_failed_ || !sectors_.read(offset_, chunk_, 4)) return false;
    difference = load32(chunk_) ^ crc_;
    return true;
  }

 private:
  bool fetch() final {
    const uint32_t size = smaller<uint32_t>(unread_, step_);
    if (size == 0 || !read(chunk_, size)) return false;
    hand_over(chunk_, static_cast<size_t>(size));
    return true;
  }

  bool read(void* out, uint32_t size) {
    has_failed_ = has_failed_ || !sectors_.read(offset_, out, static_cast<size_t>(size));
    if (has_failed_) return false;
    crc_ = crc32(crc_, out, static_cast<size_t>(size));
    offset_ += size;
    unread_ -= size;
    return true;
  }

  bool has_failed_ = false;
  uint8_t step_ = chunk_size;
  const Sectors& sectors_;
  uint32_t offset_ = 0;
  uint32_t unread_ = 0;
  uint32_t crc_ = 0;
  uint8_t chunk_[chunk_size];
};

}  // namespace detail
}  // namespace larder
