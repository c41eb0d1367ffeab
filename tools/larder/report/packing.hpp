// What the charts of lanes and of children share on their way into the page.
#pragma once

#include "report/series.hpp"

namespace larder::cli {

struct ChartData {
  static constexpr size_t max_values = 500'000;  // a year of four keys, every five minutes

  Series series{max_values};
  server::UnixMs newest_ts = 0;
  std::string newest_text{};

  void add(const ReadingView& reading);
  // Members of an object, without its braces.
  [[nodiscard]] std::string facts_as_json(std::string_view lane) const;
};

// Compressed by zlib.
std::string deflated_base64(const std::string& text);

// Gives the text of `write` once it is within `max_bytes`, or no series can be thinned further. The largest go first,
// so that a lane of rare alarms keeps each of them.
std::string thinned_to_fit(const std::vector<Series*>& all, size_t max_bytes,
                           const std::function<std::string()>& write);

}  // namespace larder::cli
