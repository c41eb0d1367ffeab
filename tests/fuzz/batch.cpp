// Any message is either malformed, or a batch that accounts for its range and holds only JSON.
#include <larder/server/batch_parser.hpp>
#include <nlohmann/json.hpp>

#include "fuzz.hpp"

void larder::test::fuzz(std::string_view input) try {
  const server::Batch batch = server::parse_batch({server::Topic::Kind::data, "d", "main"}, input, 1767225600000);
  std::vector<server::Range> parts;
  for (const server::Reading& reading : batch.readings) {
    insist(parts.empty() || parts.back().last < reading.seq, "the readings are out of order");
    insist(input.find(reading.payload) != std::string_view::npos, "a payload was changed");
    insist(reading.stamp == 0 || (batch.clock && detail::epoch_of(reading.stamp) != 0), "a stamp is of no clock");
    parts.push_back({reading.seq, reading.seq});
  }
  if (batch.clock) {
    insist(batch.clock->points.size() <= server::max_points, "it has too many points");
    for (const server::Point& point : batch.clock->points)
      insist(detail::epoch_of(point.stamp) != 0 && point.error_ms >= 0, "a point is impossible");
  }
  for (const server::Rejection& rejection : batch.rejections) {
    insist(rejection.record.find('\0') == std::string::npos, "a rejected record holds a NUL");
    insist(!nlohmann::json(rejection.record).dump().empty(), "dump() throws unless the record is UTF-8");
    parts.push_back({rejection.seq, rejection.seq});
  }
  for (const server::Span& loss : batch.lost) parts.push_back(loss.range);

  std::sort(parts.begin(), parts.end(), [](server::Range a, server::Range b) { return a.first < b.first; });
  server::Seq next = batch.range.first;
  for (const server::Range part : parts) {
    if (part.size() == 0) continue;
    insist(part.first >= batch.range.first && part.first <= next, "a seq is outside the range, or left out");
    next = std::max(next, part.last + 1);
  }
  insist(next == batch.range.last + 1, "the batch does not end where it says");
} catch (const server::Malformed&) {
  return;  // to refuse an input is right too
}
