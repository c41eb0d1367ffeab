#include "children/outages.hpp"

#include <algorithm>

namespace larder::cli {

Outages::Outages(const Hearings& of_gateway) : usual_gap_(of_gateway.usual_gap_ms() / quarter_hour_ms) {
  const std::int64_t limit = of_gateway.long_gap_ms() / quarter_hour_ms;
  std::int64_t to = of_gateway.last() / quarter_hour_ms;
  for (const std::int64_t gap : of_gateway.gaps()) {
    if (gap > limit) outages_.push_back({to - gap + usual_gap_, to});
    to -= gap;
  }
}

Hearings Outages::taken_out_of(const Hearings& of_child) const {
  std::vector<std::int64_t> gaps = of_child.gaps();
  std::int64_t to = of_child.last() / quarter_hour_ms;
  auto latest = outages_.begin();
  for (std::int64_t& gap : gaps) {
    const std::int64_t from = to - gap;
    while (latest != outages_.end() && latest->from >= to) ++latest;
    for (auto outage = latest; outage != outages_.end() && outage->to > from; ++outage) {
      gap -= std::min(outage->to, to) - std::max(outage->from, from);
    }
    gap = std::max<std::int64_t>(gap, 1);
    to = from;
  }
  return {of_child.last(), gaps};
}

std::int64_t Outages::habitual_ms(server::UnixMs from, server::UnixMs to) const {
  constexpr std::int64_t week = 7 * server::day_ms / quarter_hour_ms;
  constexpr size_t least_for_a_habit = 3;
  const std::int64_t first = from / quarter_hour_ms;
  const auto earlier =
      std::find_if(outages_.begin(), outages_.end(), [first](const Outage& outage) { return outage.to <= first; });
  if (earlier == outages_.begin()) return 0;
  std::vector<std::int64_t> lengths;
  for (auto outage = earlier; outage != outages_.end() && outage->to > first - week; ++outage)
    lengths.push_back(outage->to - outage->from);
  if (lengths.size() < least_for_a_habit) return 0;
  std::sort(lengths.begin(), lengths.end());
  const std::int64_t shortest = lengths[lengths.size() / 2] * 3 / 4;
  std::int64_t total = 0;
  for (auto outage = outages_.begin(); outage != earlier; ++outage) {
    const std::int64_t overlap =
        std::min(outage->to, to / quarter_hour_ms) - std::max(outage->from - usual_gap_, first);
    if (outage->to - outage->from >= shortest) total += std::max<std::int64_t>(overlap, 0);
  }
  return total * quarter_hour_ms;
}

}  // namespace larder::cli
