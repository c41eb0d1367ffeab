// Which shapes the receiver is taken to have, so that the compact wire can name them and leave their text out.
// To be wrong costs one round trip: the receiver then asks.
#pragma once

#include <stdint.h>

namespace larder {
namespace detail {

// Plain data, so it can be kept through deep sleep.
class KnownShapes {
 public:
  // The shape's place among the last few, as one bit. `is_new` says that another has had to make way there.
  uint8_t find_or_add(uint32_t id, bool& is_new) {
    uint8_t index = 0;
    while (index < capacity && ids_[index] != id) ++index;
    is_new = index == capacity;
    if (is_new) {
      index = newest_ = static_cast<uint8_t>((newest_ + 1) % capacity);
      ids_[index] = id;
      if (receipts_owed_ == 0) receipts_owed_ = 1;
    }
    return static_cast<uint8_t>(1 << index);
  }

  bool are_texts_owed() const { return receipts_owed_ != 0; }

  [[gnu::noinline]] void on_receipt() {
    if (receipts_owed_ != 0) --receipts_owed_;
  }

  // The receivers of a group take batches in turn, so it takes several to reach the one that asked.
  void on_asked() { receipts_owed_ = 8; }

 private:
  static constexpr uint8_t capacity = 8;

  uint32_t ids_[capacity] = {};
  uint8_t newest_ = 0;
  uint8_t receipts_owed_ = 1;
};

}  // namespace detail
}  // namespace larder
