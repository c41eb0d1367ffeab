// The rules of a lane whose readings expire. Its `max_age_s` links them.
#pragma once

#include "../clock/clock.hpp"

namespace larder {
namespace detail {

struct Retention {
  // How long until a reading expires, or 0 if it has.
  uint32_t (*seconds_to_live)(uint32_t max_age_s, const Clock& clock, Stamp stamp);

  // For a journal that is full: whether all readings that are in the way have expired.
  bool (*has_oldest_expired)(uint32_t max_age_s, const Clock& clock, const Journal& journal);

  static const Retention& calls() {
    static constexpr Retention all = {&life_left_s, &are_all_expired};
    return all;
  }

 private:
  static uint32_t life_left_s(uint32_t max_age_s, const Clock& clock, Stamp stamp) {
    const int64_t age_s = clock.least_age_ms(stamp) / 1000;
    return age_s >= max_age_s ? 0 : max_age_s - static_cast<uint32_t>(age_s);
  }

  // Times that the caller gave need not be in order, so this looks at every one.
  static bool are_all_expired(uint32_t max_age_s, const Clock& clock, const Journal& journal) {
    JournalReader reader(journal, journal.delivered() + 1);
    for (JournalItem item; reader.next(item, nullptr, 0) && !item.doubtful;) {
      if (item.gap == Gap::none && life_left_s(max_age_s, clock, item.reading.stamp) != 0) return false;
      if (item.last >= journal.blocking_seq()) return true;
    }
    return false;
  }
};

}  // namespace detail
}  // namespace larder
