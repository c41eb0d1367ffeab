// Reads one entry from flash, and checks it on the way. So what the caller has seen is what passed.
#pragma once

#include "../byte_source.hpp"
#include "entry.hpp"
#include "sectors.hpp"

namespace larder {
namespace detail {

// As a ByteSource it gives the numbers and then the payload.
class EntryBytes final : public ByteSource {
 public:
  // Both references must outlive it.
  EntryBytes(const Sectors& sectors, const SectorHeader& header) : sectors_(sectors), header_(header) {}

  // False unless a sound head is at this offset in the sector, once the bits of `mend` in it have been inverted.
  [[gnu::noinline]] bool open(uint32_t offset, uint64_t mend = 0) {
    const uint32_t end = sectors_.entries_end();
    at_ = sectors_.start_of(header_.place) + offset;
    if (offset >= end || end - offset < short_head_size + crc_size) return false;
    store64(chunk_, 0);
    if (!sectors_.read(at_, chunk_, short_head_size)) return false;
    store64(chunk_, load64(chunk_) ^ (mend & 0xFFFFFF));
    // The two bytes after a short head may lie in a unit that was torn, and cannot be read.
    if (EntryHead::is_long(chunk_) && !sectors_.read(at_ + short_head_size, chunk_ + short_head_size, 2)) return false;
    store64(chunk_, load64(chunk_) ^ (mend >> 24 << 24));
    const uint32_t seed = entry_seed(header_, offset);
    if (!head_.decode(chunk_, seed) || head_.entry_size() > end - offset) return false;
    low_index_ = static_cast<uint8_t>(chunk_[1] >> 4);
    crc_ = crc32(seed, chunk_, static_cast<size_t>(head_.own_size()));
    at_ += head_.own_size();
    left_ = head_.body_size;
    used_ = held_ = 0;
    has_failed_ = false;
    return true;
  }

  const EntryHead& head() const { return head_; }
  uint32_t low_index() const { return low_index_; }
  uint32_t left() const { return left_ + held_ - used_; }

  int get() override {
    if (used_ == held_) fetch(sizeof chunk_);
    return used_ == held_ ? end_of_bytes : chunk_[used_++];
  }

  // 0 if there are no more. It reads no further than it has to.
  uint64_t number() {
    return read_varint([this] {
      if (used_ == held_) fetch(1);
      return get();
    });
  }

  // Copies all that is left.
  void copy_to(void* buffer) {
    uint8_t* to = static_cast<uint8_t*>(buffer);
    while (used_ != held_) *to++ = chunk_[used_++];
    take(to, left_);
  }

  // Reads what is left. True if the entry is sound with an index from `least` to `most`, which goes to `index`.
  [[gnu::noinline]] bool finish(uint32_t least, uint32_t most, uint32_t& index) {
    while (left_ != 0) fetch(sizeof chunk_);
    if (has_failed_ || !sectors_.read(at_, chunk_, crc_size)) return false;
    index = unscramble_index(load32(chunk_) ^ crc_);
    return index >= least && index <= most && (index & 15) == low_index_;
  }

  bool finish_as(uint32_t index) { return finish(index, index, index); }

 private:
  void fetch(uint32_t most) {
    const uint32_t size = smaller(left_, most);
    used_ = 0;
    held_ = take(chunk_, size) ? static_cast<uint8_t>(size) : 0;
  }

  bool take(void* out, uint32_t size) {
    has_failed_ = has_failed_ || !sectors_.read(at_, out, static_cast<size_t>(size));
    if (!has_failed_) crc_ = crc32(crc_, out, static_cast<size_t>(size));
    at_ += size;
    left_ -= size;
    return !has_failed_;
  }

  const Sectors& sectors_;
  const SectorHeader& header_;
  EntryHead head_ = EntryHead();
  uint32_t at_ = 0;
  uint32_t left_ = 0;  // of the body, not yet fetched
  uint32_t crc_ = 0;
  uint8_t chunk_[16] = {};
  uint8_t used_ = 0;
  uint8_t held_ = 0;
  uint8_t low_index_ = 0;
  bool has_failed_ = false;
};

}  // namespace detail
}  // namespace larder
