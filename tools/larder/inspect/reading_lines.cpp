#include "inspect/reading_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <larder/json/scanner.hpp>
#include <larder/reading/values.hpp>

namespace larder::cli {
namespace {

// A node's journals share a region, or in format 1 lie side by side. Either way the clock's comes first.
const FoundJournal* clock_of_lane(const DumpContents& contents, const FoundJournal& lane) {
  for (const FoundJournal* at = &lane; at != contents.journals.data() && at[-1].flash->end() >= at->flash->base;) {
    if ((--at)->is_named("$clock")) return at;
  }
  return nullptr;
}

// A struct that was stored without a base comes out as its bytes, as does text that is not JSON.
std::string stored_values(const Reading& reading) {
  if (is_json_kind(reading.kind) && is_json_object(reading.data, reading.size)) {
    return {static_cast<const char*>(reading.data), reading.size};
  }
  std::string base64(2 * reading.size + 4, '\0');
  JsonWriter json(base64.data(), base64.size());
  json.base64(static_cast<const uint8_t*>(reading.data), reading.size);
  return fmt::format(R"({{"kind":{},"base64":"{}"}})", reading.kind, base64.substr(0, json.size()));
}

}  // namespace

ReadingLines::ReadingLines(const DumpContents& contents, const FoundJournal& lane, const TickQuality& tick) {
  if (const FoundJournal* clock = clock_of_lane(contents, lane)) clock_.journal() = clock->journal;
  clock_.start(tick, 0, false, 0);
}

std::string ReadingLines::members(const Reading& reading) const {
  const Time time = detail::as_vouched_for(clock_.time_of(reading.stamp), reading);
  const bool is_dated = time.quality != TimeQuality::unknown && time.unix_ms >= 0;
  const char* flag = is_dated && time.quality == TimeQuality::estimated ? R"("time":"estimated",)" : "";
  return fmt::format(R"("ts":{},{}"values":{})", is_dated ? std::to_string(time.unix_ms) : "null", flag,
                     stored_values(reading));
}

std::string ReadingLines::line(const Reading& reading) const {
  std::string text = '{' + members(reading) + '}';
  const auto breaks_line = [](char c) { return c == '\n' || c == '\r'; };
  std::replace_if(text.begin(), text.end(), breaks_line, ' ');
  return text;
}

}  // namespace larder::cli
