#include "coverage/silences.hpp"

namespace larder::cli {
namespace {

constexpr size_t gaps_for_a_pace = 4;

}  // namespace

std::int64_t allowed_gap_ms(std::int64_t every_ms) { return std::max(every_ms * 5 / 2, 5 * server::minute_ms); }

void Silences::add(server::UnixMs ts) {
  if (first_ == 0) first_ = last_ = ts;
  const std::int64_t gap_ms = ts - last_;
  if (gap_ms == 0) return;
  const bool is_suspect = !keeps_pace(gap_ms);
  const std::int64_t pace_before_ms = is_suspect ? pace_of_last(gaps_.size()) : 0;
  if (server::add_gap(gaps_, gap_ms)) ++gaps_seen_;
  if (is_suspect) suspects_.push_back({{last_, ts, pace_before_ms}, gaps_seen_});
  last_ = ts;
  if (gaps_seen_ == server::gaps_kept) first_pace_ms_ = last_pace_ms();
  if (!suspects_.empty() && gaps_seen_ - suspects_.front().gaps_until == server::gaps_kept) judge_first_suspect();
}

std::vector<Silence> Silences::finish() {
  while (!suspects_.empty()) judge_first_suspect();
  return std::move(found_);
}

// A quick look, which clears nearly every gap.
bool Silences::keeps_pace(std::int64_t gap_ms) const {
  if (gap_ms <= allowed_gap_ms(is_stated_ ? every_ms_ : 0)) return true;
  if (is_stated_ || gaps_.size() <= gaps_for_a_pace) return false;
  return gap_ms <= allowed_gap_ms(*std::min_element(gaps_.begin(), gaps_.end() - 1));
}

// 0 if they do not show one.
std::int64_t Silences::pace_of_last(size_t gaps) const {
  if (is_stated_ || gaps < gaps_for_a_pace) return 0;
  return server::usual_gap_ms(server::Gaps(gaps_.end() - static_cast<std::ptrdiff_t>(gaps), gaps_.end()));
}

void Silences::judge_first_suspect() {
  auto [silence, gaps_until] = suspects_.front();
  suspects_.erase(suspects_.begin());
  silence.every_ms = or_given(std::max(silence.every_ms, pace_of_last(gaps_seen_ - gaps_until)));
  if (silence.to - silence.from > allowed_gap_ms(silence.every_ms)) found_.push_back(silence);
}

}  // namespace larder::cli
