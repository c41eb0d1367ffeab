#include "children/outages.hpp"

#include <algorithm>

namespace larder::cli {

Outages::Outages(const Hearings& of_gateway) {
  if (!of_gateway.is_steady()) return;
  const std::int64_t usual = of_gateway.usual_gap_ms() / quarter_hour_ms;
  const std::int64_t limit = of_gateway.long_gap_ms() / quarter_hour_ms;
  std::int64_t to = of_gateway.last() / quarter_hour_ms;
  for (const std::int64_t gap : of_gateway.gaps()) {
    if (gap > limit) outages_.push_back({to - gap + usual, to});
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

}  // namespace larder::cli
