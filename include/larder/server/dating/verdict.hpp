// Turns claims into fixes: the time at each claim's stamp, in an interval that covers every explanation.
#pragma once

#include <map>

#include "explanations.hpp"

namespace larder::server::dating {

class Verdict {
 public:
  explicit Verdict(const Evidence& evidence) : claims_(claims_in(evidence)), runs_(sort_into_runs(claims_.checked)) {
    const std::vector<Claim>& claims = claims_.checked;
    is_believed_.assign(claims.size(), true);
    Explanations explanations;
    if (!runs_.empty()) explanations = explain(claims, runs_);
    cost_ = explanations.cost;
    measure_likely_rates(explanations.steps);
    fixes_.assign(claims.begin(), claims.end());
    if (!runs_.empty()) cover(explanations.steps);
    allow_for_late_arrivals();
    add_suggested_epochs();
    narrow();
    allow_for_overruled();
  }

  [[nodiscard]] std::int64_t cost() const { return cost_; }
  [[nodiscard]] std::ptrdiff_t jumps() const {
    return std::count_if(runs_.begin(), runs_.end(), [](const Run& run) { return run.jump_in_ms != 0; });
  }
  std::vector<Fix> fixes() && { return std::move(fixes_); }

 private:
  static constexpr std::size_t no_claim = detail::no_claim;

  [[nodiscard]] const Claim* claim_at(std::size_t i) const { return i == no_claim ? nullptr : &claims_.checked[i]; }

  // Over all that an epoch's tick has run between points that are believed. One with too little of that takes the rate
  // of all epochs.
  void measure_likely_rates(const std::vector<Step>& steps) {
    struct Sum {
      double ticks = 0, passed = 0, noise = 0;
    };
    std::vector<Claim>& claims = claims_.checked;
    std::vector<std::size_t> from(claims.size(), no_claim);
    for (std::size_t i = 1; runs_.empty() && i < claims.size(); ++i) from[i] = i - 1;
    for (const Step& step : steps) {
      if (step.is_likeliest && step.to != no_claim && !step.has_stop) from[step.to] = step.from;
    }
    std::vector<std::pair<std::size_t, Sum>> epochs;
    Sum all;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const Claim& claim = claims[i];
      if (i == 0 || !share_epoch(claims[i - 1].stamp, claim.stamp)) epochs.emplace_back();
      epochs.back().first = i + 1;
      const Claim* const before = claim_at(from[i]);
      if (before == nullptr || !share_epoch(before->stamp, claim.stamp) || claim.source == Source::arrival ||
          before->source == Source::arrival)
        continue;
      Sum& sum = epochs.back().second;
      all.noise += sum.ticks == 0 ? claim.high - claim.low : 0;
      sum.noise = std::max(sum.noise, claim.high - claim.low);
      for (Sum* each : {&sum, &all}) {
        each->ticks += ticks_between(before->stamp, claim.stamp);
        each->passed += claim.guess - before->guess;
      }
    }
    std::size_t i = 0;
    for (const auto& [end, own] : epochs) {
      Rates rates = claims[i].rates;
      const auto tells = [&rates](const Sum& sum) { return sum.ticks * (rates.high - rates.low) > 20 * sum.noise; };
      const Sum& sum = tells(own) ? own : all;
      rates.likely = std::clamp(tells(sum) ? sum.passed / sum.ticks : 1, rates.low, rates.high);
      for (; i < end; ++i) claims[i].rates = rates;
    }
  }

  void cover(const std::vector<Step>& steps) {
    for (std::size_t i = 0; i < fixes_.size(); ++i) {
      fixes_[i].low = -(fixes_[i].high = -unbounded);
      fixes_[i].is_plain = !runs_[claims_.checked[i].run].may_outlast;
    }
    for (const Step& step : steps) {
      const std::size_t end = std::min(step.to, fixes_.size());
      for (std::size_t i = step.from + 1; step.has_stop && i <= end; ++i) fixes_[i].may_follow_stop = true;
      if (step.to != no_claim) fixes_[end].cover(claim_at(end)->low, claim_at(end)->high);
      if (step.from + 1 != end) cover_wrong(step, end);
    }
  }

  // The claims that a step passes over. A source that is wrong is out by one amount, which shows best where it is
  // nearest to one that is right. It is not believed even then, so its own word stays within the bound.
  void cover_wrong(const Step& step, std::size_t end) {
    const std::vector<Claim>& claims = claims_.checked;
    const auto by_others = [&](std::size_t i) {
      return step.from == step.to ? Fix{claims[i].stamp, -unbounded, unbounded, claims[i].guess}
                                  : between(claim_at(step.from), claim_at(step.to), claims[i].stamp, step.has_stop);
    };
    std::map<std::size_t, Fix> offsets;  // by run
    for (std::size_t i = step.from + 1; i < end; ++i) {
      const Fix fix = by_others(i);
      const Fix offset{0, fix.low - claims[i].high, fix.high - claims[i].low, fix.guess - claims[i].guess};
      Fix& best = offsets.try_emplace(claims[i].run, offset).first->second;
      if (offset.high - offset.low < best.high - best.low) best = offset;
    }
    for (std::size_t i = step.from + 1; i < end; ++i) {
      const Fix fix = by_others(i);
      const Fix& offset = offsets[claims[i].run];
      const double low = std::clamp(claims[i].low + std::min(offset.low, 0.0), fix.low, fix.high);
      const double high = std::clamp(claims[i].high + std::max(offset.high, 0.0), fix.low, fix.high);
      fixes_[i].cover(low, high);
      fixes_[i].is_plain = false;
      if (!step.is_likeliest) continue;
      fixes_[i].guess =
          std::isinf(offset.high - offset.low) ? fix.guess : std::clamp(claims[i].guess + offset.guess, low, high);
      is_believed_[i] = false;
    }
  }

  // A batch that is late has stalled, or the tick has stopped. The next point will tell.
  void allow_for_late_arrivals() {
    for (std::size_t i = fixes_.size(); i-- > 1;) lower_high(fixes_[i - 1], fixes_[i]);
    std::optional<Fix> expected;
    for (std::size_t i = 0; i < fixes_.size(); ++i) {
      Fix& fix = fixes_[i];
      const bool is_bound_only =
          claims_.checked[i].source == Source::arrival && expected && share_epoch(expected->stamp, fix.stamp);
      if (is_bound_only) expected = between(&*expected, nullptr, fix.stamp, false);
      if (is_bound_only && fix.high > expected->high + synced_within_ms) {
        fix.may_follow_stop = true;
        fix.guess = expected->guess;
      } else if (!is_bound_only) {
        expected = fix;
      }
    }
  }

  // Where an epoch has nothing better, its last suggestion gives the guess.
  void add_suggested_epochs() {
    const std::size_t checked = fixes_.size();
    const std::vector<Claim>& suggested = claims_.suggested;
    for (std::size_t i = 0; i < suggested.size(); ++i) {
      const Claim& claim = suggested[i];
      const bool is_last = i + 1 == suggested.size() || !share_epoch(claim.stamp, suggested[i + 1].stamp);
      if (is_last && nearest_in_epoch(claims_.checked, claim.stamp) == nullptr)
        fixes_.push_back({claim.stamp, -unbounded, unbounded, claim.guess, claim.rates});
    }
    std::inplace_merge(fixes_.begin(), fixes_.begin() + static_cast<std::ptrdiff_t>(checked), fixes_.end(),
                       [](const Fix& a, const Fix& b) { return a.stamp < b.stamp; });
  }

  static bool runs_on(const Fix& a, const Fix& b) { return share_epoch(a.stamp, b.stamp) && !b.may_follow_stop; }
  static double most_between(const Fix& a, const Fix& b) {
    return runs_on(a, b) ? ticks_between(a.stamp, b.stamp) * b.rates.high : unbounded;
  }

  static void lower_high(Fix& a, const Fix& b) { limit(a, -unbounded, b.high - least_between(a, b)); }

  // Limits that would leave nothing are ignored.
  static void limit(Fix& fix, double low, double high) {
    if (low > fix.high || high < fix.low) return;
    fix.low = std::max(fix.low, low);
    fix.high = std::min(fix.high, high);
  }

  // A sharp fix sharpens its neighbours, and the guesses keep a rate that the tick can have.
  void narrow() {
    for (std::size_t i = fixes_.size(); i-- > 1;) {
      const Fix& b = fixes_[i];
      Fix& a = fixes_[i - 1];
      limit(a, b.low - most_between(a, b), b.high - least_between(a, b));
    }
    for (std::size_t i = 0; i < fixes_.size(); ++i) {
      Fix& b = fixes_[i];
      if (i != 0) {
        const Fix& a = fixes_[i - 1];
        limit(b, a.low + least_between(a, b), a.high + most_between(a, b));
        b.guess = std::clamp(b.guess, a.guess + least_between(a, b), a.guess + most_between(a, b));
      }
      b.guess = std::clamp(b.guess, b.low, b.high);
    }
  }

  static const Claim* nearest_in_epoch(const std::vector<Claim>& claims, Stamp stamp) {
    const auto after =
        std::partition_point(claims.begin(), claims.end(), [stamp](const Claim& claim) { return claim.stamp < stamp; });
    const Claim* found = after != claims.end() && share_epoch(after->stamp, stamp) ? &*after : nullptr;
    if (after == claims.begin() || !share_epoch(after[-1].stamp, stamp)) return found;
    return found == nullptr || stamp - after[-1].stamp < found->stamp - stamp ? &after[-1] : found;
  }

  // The receiver has the benefit of the guess over the device's sources. But nothing shows that it is right, so the
  // bound covers them too until they have been outlasted.
  void allow_for_overruled() {
    std::vector<Claim> own;
    for (std::size_t i = 0; !runs_.empty() && i < claims_.checked.size(); ++i) {
      const Run& run = runs_[claims_.checked[i].run];
      if (run.clock == 0) continue;
      own.push_back(claims_.checked[i]);
      own.back().is_plain = is_believed_[i] || !run.against_other_ms || run.is_outlasted();
    }
    for (Fix& fix : fixes_) {
      for (const std::vector<Claim>* claims : {&own, &claims_.suggested}) {
        const Claim* const claim = nearest_in_epoch(*claims, fix.stamp);
        if (claim == nullptr || (claims == &own && claim->is_plain)) continue;
        const bool is_before = claim->stamp <= fix.stamp;
        const Fix said = between(is_before ? claim : nullptr, is_before ? nullptr : claim, fix.stamp, false);
        if (std::max(said.low - fix.high, fix.low - said.high) <= (claims == &own ? 0 : synced_within_ms)) continue;
        fix.cover(said.low, said.high);
        fix.own_lead_ms = said.guess - fix.guess;
        fix.is_plain = false;
      }
    }
  }

  Claims claims_;
  std::vector<Run> runs_;
  std::vector<bool> is_believed_;  // by the likeliest explanation
  std::vector<Fix> fixes_;
  std::int64_t cost_ = 0;
};

}  // namespace larder::server::dating
