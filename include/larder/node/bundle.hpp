// Readings that wait in RAM to be appended in one write, for flash with large program units.
#pragma once

#include "../clock/stamp.hpp"
#include "../reading/values.hpp"

namespace larder {

template <class T, size_t Capacity>
class Bundle {
 public:
  Bundle() = default;
  Bundle(const Bundle&) = delete;
  Bundle& operator=(const Bundle&) = delete;

  // False if the bundle is full. `stamp` is from the lane's stamp(), or at_unix_ms().
  bool add(const T& value, Stamp stamp) {
    if (is_full()) return false;
    readings_[count_] = packed_[count_].pack(value, stamp, checked_kind_);
    ++count_;
    return true;
  }

  void clear() { count_ = 0; }
  bool is_full() const { return count_ == Capacity; }
  size_t size() const { return count_; }
  const Reading* readings() const { return readings_; }

 private:
  Reading readings_[Capacity] = {};
  detail::Packed<T> packed_[Capacity] = {};
  size_t count_ = 0;
  uint32_t checked_kind_ = 0;
};

}  // namespace larder
