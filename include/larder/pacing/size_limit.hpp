// Learns how large a message may be from those that a broker drops. It falls to what is known to pass, and then grows.
#pragma once

#include "../detail/bytes.hpp"

namespace larder {
namespace detail {

class SizeLimit {
 public:
  // 0 for no limit.
  uint32_t bytes() const { return limit_; }

  // A message of this size needs no other reason to be dropped.
  bool explains(uint32_t size) const { return passed_ != 0 && size > passed_ + passed_ / 16 + 16; }

  // `was_cut` says that the limit kept something out of this message.
  void on_receipt(uint32_t size, bool was_cut) {
    passed_ = larger(passed_, size);
    if (size >= odd_drop_size_ - odd_drop_size_ / 8) odd_drops_ = 0;
    if (limit_ != 0 && size >= ceiling_) limit_ = drops_ = 0;  // so it was not size after all
    if (limit_ == 0 || !was_cut) return;
    const uint32_t grown = limit_ + larger<uint32_t>(limit_ / 8, 64);
    limit_ = batches_before_test_ == 0 ? grown : larger(limit_, smaller(grown, ceiling_ - ceiling_ / 8));
    if (batches_before_test_ != 0) --batches_before_test_;
  }

  // A message was dropped while the link worked. True if its size can explain that.
  bool on_dropped(uint32_t size) {
    // One of this size has passed before, so it takes a few to show that the broker's limit has been lowered.
    if (size <= passed_) {
      odd_drop_size_ = size;
      if (++odd_drops_ < odd_drops_to_learn_again) return false;
      passed_ = odd_drops_ = drops_ = 0;
    }
    if (limit_ != 0 && size > limit_ && size >= ceiling_) return true;  // a reading that had to go alone
    ceiling_ = size;
    limit_ = passed_ == 0 ? size / 4 + 1 : passed_ + smaller((size - passed_) / 3, larger<uint32_t>(passed_ / 4, 64));
    // Each test of a real limit costs a time-out, so they grow rare. The first drop may be chance, and holds nothing.
    batches_before_test_ = drops_ == 0 ? 0 : drops_ == 1 ? 128 : 2048;
    if (drops_ < 2) ++drops_;
    return true;
  }

 private:
  static constexpr uint8_t odd_drops_to_learn_again = 3;

  uint32_t limit_ = 0;
  uint32_t passed_ = 0;               // the largest that was receipted since the limit last seemed to have been lowered
  uint32_t ceiling_ = 0;              // the last that was dropped for its size
  uint32_t odd_drop_size_ = 0;        // the last that was dropped though it was no larger than `passed_`
  uint16_t batches_before_test_ = 0;  // of the ceiling
  uint8_t drops_ = 0;
  uint8_t odd_drops_ = 0;
};

}  // namespace detail
}  // namespace larder
