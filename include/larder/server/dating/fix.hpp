// The time at one stamp, as an interval with a best guess, and what two of those say of a stamp between them.
#pragma once

#include <cmath>

#include "evidence.hpp"

namespace larder::server::dating {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

// How many true milliseconds a tick can last.
struct Rates {
  double low = 1;
  double high = 1;
  double spread = 0;  // the most by which it differs between two moments
  double likely = 1;
};

struct Fix {
  Stamp stamp = 0;
  double low = -unbounded;
  double high = unbounded;
  double guess = 0;
  Rates rates{};
  bool may_follow_stop = false;  // of the tick, since the fix before
  bool is_plain = true;          // no explanation has a fault here, or waits on this
  double own_lead_ms = 0;        // of a source of the device's that was overruled, and may yet be right

  void cover(double from, double to) {
    low = std::min(low, from);
    high = std::max(high, to);
  }
};

// The least time that can have passed.
inline double least_between(const Fix& a, const Fix& b) {
  return ticks_between(a.stamp, b.stamp) * std::min(a.rates.low, b.rates.low);
}

// How `b` differs from what the earlier `a` lets it be: 0 if they agree, and negative if the time has gone back.
inline double jump(const Fix& a, const Fix& b) {
  constexpr double rounding_ms = 1000;  // many sources count whole seconds
  const double back = a.low + least_between(a, b) - b.high;
  if (back > rounding_ms) return -back;
  const double forward = b.low - a.high - ticks_between(a.stamp, b.stamp) * b.rates.high;
  return share_epoch(a.stamp, b.stamp) && forward > rounding_ms ? forward : 0;
}

inline double guess_between(const Fix& a, const Fix& b, Stamp stamp, bool may_stop) {
  const double since = ticks_between(a.stamp, stamp);
  const double until = ticks_between(stamp, b.stamp);
  const double rate = (a.rates.likely + b.rates.likely) / 2;
  const double missing = b.guess - a.guess - (since + until) * rate;
  const bool is_one_epoch = share_epoch(a.stamp, b.stamp);
  const bool has_stopped = may_stop && b.guess - a.guess > (since + until) * b.rates.high;
  if (missing <= 0 || (is_one_epoch && !has_stopped))
    return since == 0 ? a.guess : a.guess + (b.guess - a.guess) * since / (since + until);
  // A stop is put on the side of the farther point. Power cuts get equal parts of the missing time.
  const double cuts = epoch_of(stamp) - epoch_of(a.stamp);
  const double share = is_one_epoch ? (since < until ? 0 : 1) : cuts / (epoch_of(b.stamp) - epoch_of(a.stamp));
  return a.guess + since * rate + missing * share;
}

// On the line between two fixes of one epoch, a steady drift cancels.
inline void keep_near_line(const Fix& a, const Fix& b, Fix& fix) {
  const double since = ticks_between(a.stamp, fix.stamp);
  const double until = ticks_between(fix.stamp, b.stamp);
  if (since * until == 0) return;
  const double bend = a.rates.spread * since * until;
  fix.low = std::max(fix.low, (a.low * until + b.low * since - bend) / (since + until));
  fix.high = std::min(fix.high, (a.high * until + b.high * since + bend) / (since + until));
}

// One of `a` and `b` may be null. `may_stop` says that the tick may have stopped between them.
inline Fix between(const Fix* a, const Fix* b, Stamp stamp, bool may_stop) {
  const bool is_b_nearer = a == nullptr || (b != nullptr && b->stamp - stamp < stamp - a->stamp);
  Fix fix = is_b_nearer ? *b : *a;
  const Fix& other = a == nullptr || b == nullptr ? fix : is_b_nearer ? *a : *b;
  const double slowest = std::min(fix.rates.low, other.rates.low);
  fix.is_plain = fix.is_plain && other.is_plain && !may_stop;
  fix.stamp = stamp;
  const double since = a == nullptr ? 0 : ticks_between(a->stamp, stamp);
  const double until = b == nullptr ? 0 : ticks_between(stamp, b->stamp);
  const bool follows_a = a != nullptr && share_epoch(a->stamp, stamp);
  const bool leads_to_b = b != nullptr && share_epoch(stamp, b->stamp);
  fix.low = a == nullptr ? -unbounded : a->low + since * (follows_a ? a->rates.low : slowest);
  fix.high = b == nullptr ? unbounded : b->high - until * (leads_to_b ? b->rates.low : slowest);
  if (follows_a && !may_stop) fix.high = std::min(fix.high, a->high + since * a->rates.high);
  if (leads_to_b && !may_stop) fix.low = std::max(fix.low, b->low - until * b->rates.high);
  if (follows_a && leads_to_b && !may_stop) keep_near_line(*a, *b, fix);
  if (fix.low > fix.high) std::swap(fix.low, fix.high);
  if (a == nullptr) fix.guess -= until * fix.rates.likely;
  if (b == nullptr) fix.guess += since * fix.rates.likely;
  if (a != nullptr && b != nullptr) fix.guess = guess_between(*a, *b, stamp, may_stop);
  fix.guess = std::clamp(fix.guess, fix.low, fix.high);
  return fix;
}

}  // namespace larder::server::dating
