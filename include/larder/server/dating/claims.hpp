// What each point says if it is right, and the rates that its epoch's tick can have.
#pragma once

#include <array>
#include <utility>

#include "fix.hpp"

namespace larder::server::dating {

struct Claim : Fix {
  Source source = Source::receiver;
  std::size_t run = 0;

  // The receiver's answers and its arrivals are by one clock.
  [[nodiscard]] std::size_t clock() const { return source == Source::own ? 1 : 0; }
};

struct Claims {
  std::vector<Claim> checked;
  std::vector<Claim> suggested;
};

namespace detail {

using Points = Evidence::const_iterator;

inline double time_of(const Point& point) { return static_cast<double>(point.unix_ms + point.correction_ms); }
inline double error_of(const Point& point) { return static_cast<double>(point.error_ms + point.doubt_ms); }

inline bool is_drift(const Point& a, const Point& b, const Rates& rates) {
  const double ticks = ticks_between(a.stamp, b.stamp);
  const double passed = time_of(b) - time_of(a);
  const double noise = error_of(a) + error_of(b);
  return passed + noise >= ticks * rates.low && passed - noise <= ticks * rates.high;
}

// For one epoch. Any stretch without a fault shows the rate to within the tick's stability, so none spans a jump. A
// fault that passes for drift spoils two stretches at most, and in opposite ways, so the middle one of three or more
// can be believed.
inline Rates rates_of(Points first, Points end) {
  double tolerance = 0;
  double stability = 0;
  for (auto point = first; point != end; ++point) {
    tolerance = std::max(tolerance, std::min(point->tick.tolerance_ppm / 1e6, 0.5));
    stability = std::max(stability, point->tick.stability_ppm / 1e6);
  }
  Rates rates{1 / (1 + tolerance), 1 / (1 - tolerance)};
  std::vector<double> lows;
  std::vector<double> highs;
  std::array<const Point*, 2> starts{};
  std::array<const Point*, 2> lasts{};
  for (auto point = first; point != end; ++point) {
    if (!point->proves()) continue;
    const Point*& start = starts[static_cast<std::size_t>(point->source)];
    const Point* const last = std::exchange(lasts[static_cast<std::size_t>(point->source)], &*point);
    if (last == nullptr || !is_drift(*last, *point, rates) || !is_drift(*start, *point, rates)) start = &*point;
    const double ticks = ticks_between(start->stamp, point->stamp);
    const double noise = error_of(*start) + error_of(*point);
    if (ticks * stability <= 4 * noise) continue;
    const double passed = time_of(*point) - time_of(*std::exchange(start, &*point));
    lows.push_back((passed - noise) / ticks);
    highs.push_back((passed + noise) / ticks);
  }
  if (lows.size() >= 3) {
    const auto low = lows.begin() + static_cast<std::ptrdiff_t>((lows.size() - 1) / 2);
    const auto high = highs.begin() + static_cast<std::ptrdiff_t>(highs.size() / 2);
    std::nth_element(lows.begin(), low, lows.end());
    std::nth_element(highs.begin(), high, highs.end());
    // Stability is declared in ticks a millisecond, which is the inverse.
    rates.low = std::max(rates.low, 1 / (1 / *low + stability));
    rates.high = std::min(rates.high, 1 / std::max(1 / *high - stability, 0.5));
  }
  rates.spread = std::min(stability * rates.high * rates.high, rates.high - rates.low);
  return rates;
}

// `ours` is the last claim by the receiver's clock. An arrival is no earlier than that allows.
inline void add_epoch(Points first, Points end, std::optional<Claim>& ours, Claims& claims) {
  const Rates rates = rates_of(first, end);
  Stamp last_proof = 0;
  for (auto point = first; point != end; ++point) last_proof = point->proves() ? point->stamp : last_proof;
  std::optional<Claim> proof;
  double way_ms = 0;
  for (auto point = first; point != end; ++point) {
    if (point->is_void) continue;
    const double time = time_of(*point);
    Claim claim{{point->stamp, time - error_of(*point), time + error_of(*point), time, rates}, point->source};
    if (point->source == Source::arrival) {
      claim.low = -unbounded;
      // Before a point, an arrival matters only if it shows the one before to be wrong.
      if (point->stamp <= last_proof && (!proof || jump(*proof, claim) == 0)) continue;
      if (ours && jump(*ours, claim) == 0) claim.low = std::min(between(&*ours, nullptr, claim.stamp, false).low, time);
      claim.guess -= way_ms;
    }
    if (point->source == Source::receiver) way_ms = static_cast<double>(point->error_ms);
    if (point->is_by_our_clock()) ours = claim;
    if (point->proves()) proof = claim;
    (point->source == Source::suggested ? claims.suggested : claims.checked).push_back(claim);
  }
}

}  // namespace detail

inline Claims claims_in(const Evidence& evidence) {
  Claims claims;
  claims.checked.reserve(evidence.size());
  std::optional<Claim> ours;
  for (auto first = evidence.begin(); first != evidence.end();) {
    const auto end = std::find_if(first, evidence.end(),
                                  [first](const Point& point) { return !share_epoch(point.stamp, first->stamp); });
    detail::add_epoch(first, end, ours, claims);
    first = end;
  }
  return claims;
}

}  // namespace larder::server::dating
