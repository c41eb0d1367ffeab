// A limit on some load, such as a message's size, that grows by a step while messages pass and is cut when they do not.
// Brokers and modems seldom state their limits, and a lossy link drops messages of any load.
//
// - A cut goes back to the largest load that has passed, but by half at most. The first goes all the way, so that even
//   a short run gets a message through.
// - Only a load that has not passed before cuts the limit. If one that has is dropped too, the link counts as lossy for
//   a while, and a cut takes three drops without a pass of their load.
// - From the third such drop, what has passed counts for less and less. So a limit that has been lowered is found too.
// - Each time that the limit grows into a cut, its step near there gets smaller. So a real limit is seldom tested.
#pragma once

#include "../detail/bytes.hpp"

namespace larder {
namespace detail {

class Aimd {
 public:
  static constexpr uint32_t most = uint32_t{1} << 20;
  static constexpr uint32_t least = most / 256;

  // Any path is taken to carry the `usual` load.
  explicit Aimd(uint32_t usual) : passed_(usual) {}

  uint32_t limit() const { return limit_; }
  // A lower limit would have made it smaller, and it has not passed before.
  bool can_lessen(uint32_t load) const { return load <= limit_ + limit_ / 16 && limit_ > least; }
  bool can_explain(uint32_t load) const { return can_lessen(load) && load > passed_; }

  // Nothing has shown that this load passes, so its first drop is not put down to a lossy link.
  void allow_at_least(uint32_t load) {
    if (load <= limit_) return;
    limit_ = load;
    lossy_for_ = 0;
  }

  void on_passed(uint32_t load) {
    passed_ = larger(passed_, load);
    if (load >= dropped_ - dropped_ / 16) drops_ = 0;
    if (load >= ceiling_) step_ = limit_;
    if (lossy_for_ != 0) --lossy_for_;
    has_grown_ = true;
    const uint32_t near = ceiling_ - ceiling_ / 8;
    limit_ = smaller(limit_ + larger(step_, (near - smaller(near, limit_)) / 4) + 1, uint32_t{most});
  }

  void on_dropped(uint32_t load) {
    const bool was_proven = load <= passed_;
    dropped_ = load;
    if (was_proven && lossy_for_ == 0) step_ = larger(step_, limit_ / 4);  // the last cut may have been chance too
    if (was_proven) lossy_for_ = passes_to_forget;
    if (++drops_ > 2) passed_ /= 2;
    if (load <= passed_ || (lossy_for_ != 0 && drops_ <= 2)) return;
    const uint32_t back_to = larger(passed_, ceiling_ == 0 ? 0 : load / 2);
    limit_ = larger(smaller(smaller(limit_, load - load / 8), back_to), uint32_t{least});
    step_ = has_grown_ && !was_proven ? smaller(step_, limit_) / 16 : limit_;
    ceiling_ = load;
    passed_ = smaller(passed_, limit_);
    drops_ = 0;
    has_grown_ = false;
  }

 private:
  static constexpr uint8_t passes_to_forget = 32;

  uint32_t limit_ = most;
  uint32_t step_ = 0;
  uint32_t passed_;       // the largest load that did
  uint32_t dropped_ = 0;  // the last that was
  uint32_t ceiling_ = 0;  // the last that cut the limit
  uint16_t lossy_for_ = 0;
  uint8_t drops_ = 0;
  bool has_grown_ = false;  // since the last cut
};

}  // namespace detail
}  // namespace larder
