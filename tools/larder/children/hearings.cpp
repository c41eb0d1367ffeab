#include "children/hearings.hpp"

#include <algorithm>
#include <functional>

#include "status/wording.hpp"

namespace larder::cli {

server::UnixMs hearing_time(server::UnixMs ts, server::UnixMs received_at, bool has_stamp) {
  return has_stamp ? ts : std::min(ts, received_at);
}

Hearings::Hearings(server::UnixMs last, const std::vector<std::int64_t>& gaps, size_t kept) : kept_(kept), last_(last) {
  if (last == 0) return;
  quarters_.reserve(gaps.size() + 2);
  quarters_.push_back(last / quarter_hour_ms);
  for (const std::int64_t gap : gaps) quarters_.push_back(quarters_.back() - gap);
}

bool Hearings::add(server::UnixMs at) {
  last_ = std::max(last_, at);
  return add_quarter(at / quarter_hour_ms);
}

void Hearings::add(const Hearings& other) {
  last_ = std::max(last_, other.last_);
  for (const std::int64_t quarter : other.quarters_) {
    if (!add_quarter(quarter)) return;
  }
}

bool Hearings::add_quarter(std::int64_t quarter) {
  const auto place = std::lower_bound(quarters_.begin(), quarters_.end(), quarter, std::greater<>());
  if (place == quarters_.end() && quarters_.size() >= kept_) return false;
  if (place == quarters_.end() || *place != quarter) quarters_.insert(place, quarter);
  quarters_.resize(std::min(quarters_.size(), kept_));
  return true;
}

bool Hearings::covers(server::UnixMs at) const {
  const std::int64_t quarter = at / quarter_hour_ms;
  const auto place = std::lower_bound(quarters_.begin(), quarters_.end(), quarter, std::greater<>());
  return place != quarters_.end() ? *place == quarter : quarters_.size() >= kept_;
}

std::vector<std::int64_t> Hearings::gaps() const {
  std::vector<std::int64_t> gaps;
  gaps.reserve(quarters_.size());
  for (size_t i = 1; i < quarters_.size(); ++i) gaps.push_back(quarters_[i - 1] - quarters_[i]);
  return gaps;
}

Hearings Hearings::before(server::UnixMs time) const {
  Hearings earlier(0, {}, kept_);
  for (const std::int64_t quarter : quarters_) {
    if (quarter * quarter_hour_ms < time) earlier.add(quarter * quarter_hour_ms);
  }
  return earlier;
}

std::int64_t Hearings::longest_gap_ms(server::UnixMs from, server::UnixMs to) const {
  const std::int64_t first = from / quarter_hour_ms;
  const std::int64_t last = to / quarter_hour_ms;
  std::int64_t longest = 0;
  for (size_t i = 1; i < quarters_.size() && quarters_[i - 1] > first; ++i) {
    longest = std::max(longest, std::min(quarters_[i - 1], last) - std::max(quarters_[i], first));
  }
  return longest * quarter_hour_ms;
}

std::int64_t Hearings::usual_gap_ms() const {
  std::vector<std::int64_t> all = gaps();
  if (all.empty()) return 0;
  const auto middle = all.begin() + static_cast<std::ptrdiff_t>(all.size() / 2);
  std::nth_element(all.begin(), middle, all.end());
  return *middle * quarter_hour_ms;
}

bool Hearings::is_steady() const {
  constexpr size_t least_hearings = 12;
  constexpr size_t gaps_for_a_long_one = kept_of_child - 1;
  if (count() < least_hearings || (quarters_.front() - quarters_.back()) * quarter_hour_ms < 6 * hour_ms) return false;
  const std::vector<std::int64_t> all = gaps();
  const std::int64_t limit = long_gap_ms() / quarter_hour_ms;
  const auto long_ones = std::count_if(all.begin(), all.end(), [limit](std::int64_t gap) { return gap > limit; });
  return static_cast<size_t>(long_ones) <= (all.size() + gaps_for_a_long_one - 1) / gaps_for_a_long_one;
}

std::int64_t Hearings::allowed_silence_ms() const { return 3 * longest_gap_ms(0, last_) + quarter_hour_ms; }

}  // namespace larder::cli
