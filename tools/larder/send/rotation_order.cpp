#include "send/rotation_order.hpp"

#include <algorithm>
#include <map>

#include "send/rotation_names.hpp"

namespace larder::cli {
namespace {

// The files whose names differ only in a count, or only in a date, by that number.
using RotationSeries = std::multimap<int64_t, RotationTurn*>;

void put_turn_before(RotationTurn& earlier, const RotationTurn& later) {
  earlier.born_ns = std::min(earlier.born_ns, later.born_ns - 1);
  earlier.changed_ns = std::min(earlier.changed_ns, later.changed_ns - 1);
}

// With logrotate the newest file has the lowest count, and with some programs the highest.
enum class CountDirection { unknown, falling, rising };

// The step from the previous file to the current one shows it, or else a neighbour that may be unread. A step from
// another kind of name shows nothing, so then the name's usual meaning holds.
CountDirection direction_of_counts(const RotationSeries& series, const RotationProgress& progress) {
  const auto find = [&series](const std::string& name) {
    return std::find_if(series.begin(), series.end(), [&name](const auto& file) { return file.second->name == name; });
  };
  const auto may_be_unread = [&](int64_t count) {
    const auto file = series.find(count);
    return file != series.end() && file->second->changed_ns > progress.unread_since_ns;
  };
  const auto current = find(progress.current);
  const auto previous = find(progress.previous);
  const bool usually_falls = rank_of_name(series.rbegin()->second->name) < 0;
  if (current == series.end()) return usually_falls ? CountDirection::falling : CountDirection::unknown;
  if (previous != series.end()) {
    if (previous == std::next(current)) return CountDirection::falling;
    return previous->first == current->first - 1 ? CountDirection::rising : CountDirection::unknown;
  }
  if (may_be_unread(current->first - 1)) return CountDirection::falling;
  if (usually_falls) return progress.previous.empty() ? CountDirection::unknown : CountDirection::falling;
  return may_be_unread(current->first + 1) ? CountDirection::rising : CountDirection::unknown;
}

void order_by_dates(const RotationSeries& series) {
  for (auto file = series.rbegin(); file != series.rend(); ++file) {
    const auto later = series.upper_bound(file->first);
    if (later == series.end()) continue;
    const auto end = series.upper_bound(later->first);
    std::for_each(later, end, [&file](const auto& next) { put_turn_before(*file->second, *next.second); });
  }
}

void order_by_falling_counts(const RotationSeries& series) {
  for (auto later = series.begin(), file = std::next(later); file != series.end(); later = file++) {
    put_turn_before(*file->second, *later->second);
  }
}

// A count that rises may start again, as the day of the month does. Then a gap or an old file lies between the rounds.
void order_by_rising_counts(const RotationSeries& series, int64_t unread_since_ns) {
  for (auto later = series.rbegin(), file = std::next(later); file != series.rend(); later = file++) {
    const bool are_new = file->second->born_ns > unread_since_ns && later->second->changed_ns > unread_since_ns;
    if (are_new && later->first == file->first + 1) put_turn_before(*file->second, *later->second);
  }
}

}  // namespace

// A file may have been made before another and changed after it, or both may lie within one tick of the clock.
bool RotationTurn::is_after(const RotationTurn& other) const {
  const bool seems_later = born_ns > other.born_ns || changed_ns > other.changed_ns;
  const bool seems_earlier = born_ns < other.born_ns || changed_ns < other.changed_ns;
  return seems_later != seems_earlier ? seems_later : rank_of_name(name) > rank_of_name(other.name);
}

void correct_times_by_names(const std::vector<RotationTurn*>& files, const std::string& log,
                            const RotationProgress& progress) {
  std::map<std::string, RotationSeries> dated;
  std::map<std::string, RotationSeries> counted;
  for (RotationTurn* file : files) {
    if (const auto number = number_in_name(file->name, log)) {
      (number->is_date ? dated : counted)[number->shape].emplace(number->value, file);
    }
  }
  for (const auto& [shape, series] : dated) order_by_dates(series);
  for (const auto& [shape, series] : counted) {
    const CountDirection direction = direction_of_counts(series, progress);
    if (direction == CountDirection::falling) order_by_falling_counts(series);
    if (direction == CountDirection::rising) order_by_rising_counts(series, progress.unread_since_ns);
  }
}

}  // namespace larder::cli
