#include "children/hearings.hpp"

#include <algorithm>
#include <functional>

#include "status/wording.hpp"

namespace larder::cli {
namespace {

constexpr std::int64_t quarter_hour_ms = 15 * minute_ms;
constexpr size_t hearings_kept = 32;

}  // namespace

Hearings::Hearings(server::UnixMs last, const std::vector<std::int64_t>& gaps) : last_(last) {
  if (last == 0) return;
  quarters_.reserve(gaps.size() + 2);
  quarters_.push_back(last / quarter_hour_ms);
  for (const std::int64_t gap : gaps) quarters_.push_back(quarters_.back() - gap);
}

void Hearings::add(server::UnixMs at) {
  last_ = std::max(last_, at);
  add_quarter(at / quarter_hour_ms);
}

void Hearings::add(const Hearings& other) {
  last_ = std::max(last_, other.last_);
  for (const std::int64_t quarter : other.quarters_) {
    if (!add_quarter(quarter)) return;
  }
}

// False if it is too old to keep.
bool Hearings::add_quarter(std::int64_t quarter) {
  const auto place = std::lower_bound(quarters_.begin(), quarters_.end(), quarter, std::greater<>());
  if (place == quarters_.end() && quarters_.size() >= hearings_kept) return false;
  if (place == quarters_.end() || *place != quarter) quarters_.insert(place, quarter);
  quarters_.resize(std::min(quarters_.size(), hearings_kept));
  return true;
}

std::vector<std::int64_t> Hearings::gaps() const {
  std::vector<std::int64_t> gaps;
  gaps.reserve(quarters_.size());
  for (size_t i = 1; i < quarters_.size(); ++i) gaps.push_back(quarters_[i - 1] - quarters_[i]);
  return gaps;
}

std::int64_t Hearings::longest_gap_ms(server::UnixMs from) const {
  std::int64_t longest = 0;
  for (size_t i = 1; i < quarters_.size(); ++i) {
    longest = std::max(longest, quarters_[i - 1] - std::max(quarters_[i], from / quarter_hour_ms));
  }
  return longest * quarter_hour_ms;
}

bool Hearings::is_steady() const {
  constexpr size_t least_hearings = 12;
  if (count() < least_hearings || (quarters_.front() - quarters_.back()) * quarter_hour_ms < 6 * hour_ms) return false;
  std::vector<std::int64_t> sorted = gaps();
  std::sort(sorted.begin(), sorted.end());
  // The longest is left out, since the gateway may have been off.
  return sorted[sorted.size() - 2] <= 4 * sorted[sorted.size() / 2];
}

std::int64_t Hearings::allowed_silence_ms() const { return 3 * longest_gap_ms() + quarter_hour_ms; }

}  // namespace larder::cli
