// What is known of one device's clock: moments at which its tick and some source's time were read together.
#pragma once

#include <vector>

#include "../../clock/stamp.hpp"
#include "../../clock/tick_quality.hpp"
#include "../../clock/time.hpp"
#include "../model.hpp"

namespace larder::server {

enum class Source : std::uint8_t {
  receiver,
  own,        // the device's set_time()
  suggested,  // its suggest_time(), which proves nothing
  arrival,    // of a batch that was sent at the stamp. It may have stalled on its way, so this is only an upper bound
};

struct Point {
  Stamp stamp = 0;
  UnixMs unix_ms = 0;  // as the source gave it
  std::int64_t error_ms = 0;
  Source source = Source::receiver;
  TickQuality tick = rc_tick();
  // What has been learnt of the source since: it was behind by this much, give or take the doubt, or it was just wrong.
  std::int64_t correction_ms = 0;
  std::int64_t doubt_ms = 0;
  bool is_void = false;

  [[nodiscard]] bool is_by_our_clock() const { return source == Source::receiver || source == Source::arrival; }

  [[nodiscard]] bool proves() const { return !is_void && source <= Source::own; }

  friend bool operator<(const Point& a, const Point& b) {
    return std::tie(a.stamp, a.source) < std::tie(b.stamp, b.source);
  }
};

// In ascending order.
using Evidence = std::vector<Point>;

// Stamps can be compared only within one clock. A device gets a new one when its flash is erased.
struct ClockKey {
  std::string device;
  std::int64_t id = 0;

  friend bool operator<(const ClockKey& a, const ClockKey& b) {
    return std::tie(a.device, a.id) < std::tie(b.device, b.id);
  }
};

// A part of a clock's evidence, as a store keeps it. page_text.hpp gives the text.
struct ClockPage {
  Stamp from = 0;  // it has the points from here to the next page
  std::string text{};
  UnixMs newest_ms = 0;   // of those points
  bool is_stale = false;  // some readings between them are waiting to be dated again
};

namespace dating {

using larder::detail::epoch_of;
using larder::detail::ms_of;

inline bool share_epoch(Stamp a, Stamp b) { return epoch_of(a) == epoch_of(b); }

// The least that the tick has counted from `a` to `b`. An epoch counts on from one past the last stamp on flash.
inline double ticks_between(Stamp a, Stamp b) {
  return static_cast<double>(std::max<std::int64_t>(ms_of(b) - ms_of(a) - (epoch_of(b) - epoch_of(a)), 0));
}

}  // namespace dating
}  // namespace larder::server
