// Evidence and a stamp in, a time and its bound out. docs/internals/dating.md explains how.
#pragma once

#include "verdict.hpp"

namespace larder::server {

struct Dated {
  UnixMs ts = 0;
  std::optional<std::int64_t> error_ms{};  // the most that `ts` can be out, if there is a most

  [[nodiscard]] TimeQuality quality() const {
    return error_ms && *error_ms <= synced_within_ms ? TimeQuality::synced : TimeQuality::estimated;
  }
};

// The bound that `fix` gives a time near its guess.
inline Dated dated_as(const dating::Fix& fix, double ts) {
  const UnixMs whole = std::llround(ts);
  const double error_ms = std::max(fix.high - static_cast<double>(whole), static_cast<double>(whole) - fix.low);
  if (std::isinf(error_ms)) return {whole};
  return {whole, std::llround(error_ms) + 2};  // a tick and a time are both rounded down
}

// The evidence is judged once, and then dates any number of stamps.
class Dating {
 public:
  explicit Dating(const Evidence& evidence) {
    dating::Verdict verdict(evidence);
    cost_ = verdict.cost();
    jumps_ = verdict.jumps();
    fixes_ = std::move(verdict).fixes();
  }

  // Nothing if there is no evidence at all.
  [[nodiscard]] std::optional<dating::Fix> fix_at(Stamp stamp) const {
    if (fixes_.empty()) return std::nullopt;
    const auto after = first_from(stamp);
    const dating::Fix* const b = after == fixes_.end() ? nullptr : &*after;
    if (b != nullptr && b->stamp == stamp) return *b;
    return dating::between(after == fixes_.begin() ? nullptr : &after[-1], b, stamp,
                           b != nullptr && b->may_follow_stop);
  }

  [[nodiscard]] std::optional<Dated> date(Stamp stamp) const {
    const std::optional<dating::Fix> fix = fix_at(stamp);
    return fix ? std::optional(dated_as(*fix, fix->guess)) : std::nullopt;
  }

  // What the explanation costs: 0 without a fault, and more for each.
  [[nodiscard]] std::int64_t cost() const { return cost_; }

  // How often a source has contradicted itself.
  [[nodiscard]] std::ptrdiff_t jumps() const { return jumps_; }

  // Whether every explanation takes the points from `from` up to `to` as they are.
  [[nodiscard]] bool is_plain(Stamp from = 0, Stamp to = ~Stamp{0}) const {
    return std::all_of(first_from(from), first_from(to),
                       [](const dating::Fix& fix) { return fix.is_plain && !fix.may_follow_stop; });
  }

 private:
  [[nodiscard]] std::vector<dating::Fix>::const_iterator first_from(Stamp stamp) const {
    return std::partition_point(fixes_.begin(), fixes_.end(),
                                [stamp](const dating::Fix& fix) { return fix.stamp < stamp; });
  }

  std::vector<dating::Fix> fixes_;
  std::int64_t cost_ = 0;
  std::ptrdiff_t jumps_ = 0;
};

inline std::optional<Dated> date(const Evidence& evidence, Stamp stamp) { return Dating(evidence).date(stamp); }

}  // namespace larder::server
