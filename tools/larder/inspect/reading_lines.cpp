#include "inspect/reading_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <larder/clock/clock_entry.hpp>
#include <larder/json/scanner.hpp>
#include <larder/reading/values.hpp>
#include <set>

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

server::BatchClock read_clock(const FoundJournal* found, const TickQuality& tick) {
  if (found == nullptr) return {0, 0, tick};
  std::set<server::Point> points;
  JournalReader reader(found->journal, 1);
  for (detail::ClockEntry entry{}; detail::read_clock_entry(reader, entry, tick.tolerance_ppm);) {
    for (const detail::SyncPoint& point : {entry.point, entry.second}) {
      if (detail::epoch_of(point.stamp) == 0) continue;
      points.insert({point.stamp, point.unix_ms, point.error_ms, static_cast<server::Source>(point.source),
                     point.had_worse_tick ? worst_tick() : tick});
    }
  }
  return {static_cast<uint32_t>(found->journal.stream()), 0, tick, {points.begin(), points.end()}};
}

std::string with_time(std::optional<server::UnixMs> ts, bool is_synced, const Reading& reading) {
  const char* flag = ts && (!is_synced || reading.kind == estimated_json_kind) ? R"("time":"estimated",)" : "";
  return fmt::format(R"("ts":{},{}"values":{})", ts ? std::to_string(*ts) : "null", flag, stored_values(reading));
}

}  // namespace

ReadingLines::ReadingLines(const DumpContents& contents, const FoundJournal& lane, const TickQuality& tick)
    : clock_(read_clock(clock_of_lane(contents, lane), tick)), dating_(clock_.points) {}

std::string ReadingLines::members(const Reading& reading) {
  const int64_t ms = detail::ms_of(reading.stamp);
  if (detail::epoch_of(reading.stamp) == 0) return with_time(ms != 0 ? std::optional(ms) : std::nullopt, true, reading);
  return fmt::format(R"("at":[{},{}],{}"values":{})", detail::epoch_of(reading.stamp), ms,
                     reading.kind == estimated_json_kind ? R"("time":"guess",)" : "", stored_values(reading));
}

std::string ReadingLines::line(const Reading& reading) const {
  const std::optional<server::Dated> dated = dating_.date(reading.stamp);
  const bool is_synced = dated && dated->quality() == server::TimeQuality::synced;
  std::string text = '{' +
                     (detail::epoch_of(reading.stamp) == 0
                          ? members(reading)
                          : with_time(dated ? std::optional(dated->ts) : std::nullopt, is_synced, reading)) +
                     '}';
  const auto breaks_line = [](char c) { return c == '\n' || c == '\r'; };
  std::replace_if(text.begin(), text.end(), breaks_line, ' ');
  return text;
}

}  // namespace larder::cli
