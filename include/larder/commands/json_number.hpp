// Reads a JSON number that JsonScanner has passed, without strtod, which takes the heap in some C libraries.
#pragma once

#include "../json/scanner.hpp"

namespace larder {
namespace detail {

class JsonNumber {
 public:
  explicit JsonNumber(JsonText text) {
    const char* at = text.data;
    const char* end = at + text.size;
    is_number_ = at != end && (*at == '-' || (*at >= '0' && *at <= '9'));
    if (!is_number_) return;
    negative_ = *at == '-';
    if (negative_) ++at;
    for (bool fraction = false; at != end && (*at | 0x20) != 'e'; ++at) {
      if (*at == '.') {
        fraction = true;
      } else {
        take_digit(static_cast<uint32_t>(*at - '0'));
        if (fraction) --exponent_;
      }
    }
    if (at != end) exponent_ += read_exponent(at + 1, end);
  }

  // True if the number is whole, however it is written, and `Integer` holds it.
  template <class Integer>
  bool to_integer(Integer& value) const {
    uint64_t size = 0;
    if (!to_whole(size)) return false;
    const uint64_t bits = negative_ ? ~size + 1 : size;
    const Integer result = static_cast<Integer>(bits);
    if (static_cast<uint64_t>(result) != bits || (size != 0 && (result > 0) == negative_)) return false;
    value = result;
    return true;
  }

  // True if `Real` can hold the number. One with many digits or a large exponent may be off in its last bits.
  template <class Real>
  bool to_real(Real& value) const {
    double result = static_cast<double>(digits_);
    for (int32_t left = exponent_ < 0 ? -exponent_ : exponent_; left > 0 && result > 0;) {
      double power = 1;
      for (int i = 0; i < max_exact_power && left > 0; ++i, --left) power *= 10;
      result = exponent_ < 0 ? result / power : result * power;
    }
    const Real narrowed = static_cast<Real>(result);
    const bool is_finite = narrowed < 1 || narrowed / 2 < narrowed;
    if (!is_number_ || !is_finite) return false;
    value = negative_ ? -narrowed : narrowed;
    return true;
  }

 private:
  static constexpr int max_exact_power = 22;  // of ten, in a double
  static constexpr int32_t far_exponent = 99999;

  static bool push_digit(uint64_t& value, uint32_t digit) {
    if (value > (~uint64_t{0} - digit) / 10) return false;
    value = value * 10 + digit;
    return true;
  }

  void take_digit(uint32_t digit) {
    if (exact_ && push_digit(digits_, digit)) return;
    exact_ = exact_ && digit == 0;
    ++exponent_;
  }

  static int32_t read_exponent(const char* at, const char* end) {
    const int32_t sign = *at == '-' ? -1 : 1;
    int32_t size = 0;
    for (; at != end && size < far_exponent; ++at) {
      if (*at >= '0') size = size * 10 + (*at - '0');
    }
    return sign * size;
  }

  bool to_whole(uint64_t& size) const {
    size = digits_;
    for (int32_t left = exponent_; left < 0 && size != 0; ++left, size /= 10) {
      if (size % 10 != 0) return false;
    }
    for (int32_t left = exponent_; left > 0 && size != 0; --left) {
      if (!push_digit(size, 0)) return false;
    }
    return is_number_ && exact_;
  }

  uint64_t digits_ = 0;  // the number is this, times ten to the exponent
  int32_t exponent_ = 0;
  bool is_number_ = false;
  bool negative_ = false;
  bool exact_ = true;  // no digit but zeros was left out
};

}  // namespace detail
}  // namespace larder
