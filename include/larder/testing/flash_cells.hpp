// The physics under StrictFlash: cells that a program charges and an erase clears, either of which can stop half way.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <vector>

#include "dice.hpp"

namespace larder::testing {

// How many of the cells that a cut catches can be left weak. The values count the levels of some_bits() in play.
enum class Wobble : uint8_t {
  none = 1,
  some = 5,  // up to three in four: a write reads whole and then torn, or blank and then torn
  all = 7,   // a write can also read whole and then blank, or the reverse
};

class FlashCells {
 public:
  FlashCells(size_t size, uint8_t erased_value) : bytes_(size, erased_value), erased_value_(erased_value) {}

  std::vector<uint8_t>& bytes() { return bytes_; }
  [[nodiscard]] const std::vector<uint8_t>& bytes() const { return bytes_; }

  [[nodiscard]] bool is_blank(size_t offset, size_t size) const {
    return std::all_of(bytes_.data() + offset, bytes_.data() + offset + size,
                       [this](uint8_t byte) { return byte == erased_value_; });
  }

  void program(size_t offset, const uint8_t* data, size_t size) {
    std::copy_n(data, size, bytes_.data() + offset);
    for (auto weak = weak_.lower_bound(offset); weak != weak_.end() && weak->first < offset + size; ++weak) {
      weak->second &= static_cast<uint8_t>(~charged(weak->first));
    }
  }

  void erase(size_t offset, size_t size) {
    std::fill_n(bytes_.data() + offset, size, erased_value_);
    weak_.erase(weak_.lower_bound(offset), weak_.lower_bound(offset + size));
  }

  // Chips either charge all bits at once, or work through the bytes in order.
  void tear_program(size_t offset, const uint8_t* data, size_t size, Wobble wobble, Dice& dice) {
    const bool in_order = dice.chance(0.5);
    const size_t whole = in_order ? dice.below(static_cast<uint32_t>(size)) : 0;
    program(offset, data, whole);
    const Tear tear(wobble, dice);
    for (size_t i = whole; i < (in_order ? whole + 1 : size); ++i) {
      move(offset + i, static_cast<uint8_t>(data[i] ^ erased_value_), tear, dice);
    }
  }

  // Many chips charge every cell before they clear any, so a torn erase can leave bits that were never written.
  void tear_erase(size_t offset, size_t size, Wobble wobble, Dice& dice) {
    const bool charges_first = dice.chance(0.25);
    const Tear tear(wobble, dice);
    for (size_t at = offset; at < offset + size; ++at) {
      if (charges_first) bytes_[at] = static_cast<uint8_t>(~erased_value_);
      move(at, charged(at), tear, dice);
    }
  }

  // Weak cells take new values: all charged, all clear, or each as it likes.
  void drift(Dice& dice) {
    const uint32_t way = dice.below(4);
    if (way == 0) return;
    for (const auto& [at, weak] : weak_) {
      const uint8_t now = way == 1 ? 0xFF : way == 2 ? 0 : dice.byte();
      bytes_[at] = static_cast<uint8_t>(((charged(at) & ~weak) | (now & weak)) ^ erased_value_);
    }
  }

 private:
  // How far an operation got. The ends matter most: it seems not to have begun, or seems to be done.
  struct Tear {
    Tear(Wobble wobble, Dice& dice) : progress(dice.below(7)), weakness(dice.below(static_cast<uint32_t>(wobble))) {}
    uint32_t progress;
    uint32_t weakness;
  };

  // Each bit is set with a probability of 0, 1/64, 1/4, 1/2, 3/4, 63/64 or 1.
  static uint8_t some_bits(uint32_t level, Dice& dice) {
    if (level > 3) return static_cast<uint8_t>(~some_low_bits(6 - level, dice));
    return some_low_bits(level, dice);
  }

  static uint8_t some_low_bits(uint32_t level, Dice& dice) {
    if (level == 0) return 0;
    uint64_t bits = dice.next();
    if (level < 3) bits &= bits >> 8;
    if (level < 2) bits &= bits >> 16 & bits >> 32;
    return static_cast<uint8_t>(bits);
  }

  [[nodiscard]] uint8_t charged(size_t at) const { return static_cast<uint8_t>(bytes_[at] ^ erased_value_); }

  void move(size_t at, uint8_t bits, const Tear& tear, Dice& dice) {
    bytes_[at] ^= static_cast<uint8_t>(bits & some_bits(tear.progress, dice));
    const auto weak = static_cast<uint8_t>(bits & some_bits(tear.weakness, dice));
    if (weak != 0) weak_[at] |= weak;
  }

  std::vector<uint8_t> bytes_;
  std::map<size_t, uint8_t> weak_;  // the bits of each byte that are neither charged nor clear
  uint8_t erased_value_;
};

}  // namespace larder::testing
