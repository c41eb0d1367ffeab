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

// What `known` says of the stamp of `fix`. Across a power cut, the tick has counted at the `slowest`.
inline void limit_by(const Fix& known, bool is_earlier, double slowest, bool may_stop, Fix& fix) {
  const bool is_one_epoch = share_epoch(known.stamp, fix.stamp);
  const double ticks = is_earlier ? ticks_between(known.stamp, fix.stamp) : ticks_between(fix.stamp, known.stamp);
  const double least = ticks * (is_one_epoch ? known.rates.low : slowest);
  const double most = is_one_epoch && !may_stop ? ticks * known.rates.high : unbounded;
  fix.low = std::max(fix.low, is_earlier ? known.low + least : known.low - most);
  fix.high = std::min(fix.high, is_earlier ? known.high + most : known.high - least);
}

// One of `a` and `b` may be null. `may_stop` says that the tick may have stopped between them.
inline Fix between(const Fix* a, const Fix* b, Stamp stamp, bool may_stop) {
  const Fix& first = a != nullptr ? *a : *b;
  const Fix& last = b != nullptr ? *b : *a;
  const double slowest = std::min(first.rates.low, last.rates.low);
  Fix fix = last.stamp - stamp < stamp - first.stamp ? last : first;
  fix.is_plain = first.is_plain && last.is_plain && !may_stop;
  fix.stamp = stamp;
  fix.low = -unbounded;
  fix.high = unbounded;
  if (a != nullptr) limit_by(*a, true, slowest, may_stop, fix);
  if (b != nullptr) limit_by(*b, false, slowest, may_stop, fix);
  if (a == nullptr) {
    fix.guess -= ticks_between(stamp, last.stamp) * fix.rates.likely;
  } else if (b == nullptr) {
    fix.guess += ticks_between(first.stamp, stamp) * fix.rates.likely;
  } else {
    if (share_epoch(a->stamp, b->stamp) && !may_stop) keep_near_line(*a, *b, fix);
    fix.guess = guess_between(*a, *b, stamp, may_stop);
  }
  if (fix.low > fix.high) std::swap(fix.low, fix.high);
  fix.guess = std::clamp(fix.guess, fix.low, fix.high);
  return fix;
}

}  // namespace larder::server::dating
