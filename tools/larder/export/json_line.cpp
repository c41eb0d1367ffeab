#include "export/json_line.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "common/json_string.hpp"
#include "export/csv_cells.hpp"

namespace larder::cli {
namespace {

// The receiver stores only names that need no escapes, but for a child's. `change` may be null.
void append_reading_line(std::string& text, const ReadingView& reading, const Change* change) {
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line),
                 FMT_COMPILE(R"({{"device":"{}","lane":"{}","stream":"{}","seq":{},"ts":{},"time_quality":"{}",)"
                             R"("received_at":{},)"),
                 reading.device, reading.lane, reading.stream, reading.seq, reading.ts, reading.time_quality,
                 reading.received_at);
  if (reading.ts_error_ms) fmt::format_to(fmt::appender(line), R"("ts_error_ms":{},)", *reading.ts_error_ms);
  if (reading.device_ts) fmt::format_to(fmt::appender(line), R"("device_ts":{},)", *reading.device_ts);
  if (!reading.child.empty()) fmt::format_to(fmt::appender(line), R"("child":{},)", as_json_string(reading.child));
  if (change != nullptr) {
    const std::vector<server::UnixMs>& replaced = change->replaced_ts;
    if (!replaced.empty()) fmt::format_to(fmt::appender(line), R"("replaced_ts":[{}],)", fmt::join(replaced, ","));
    fmt::format_to(fmt::appender(line), R"("cursor":{},)", change->cursor);
  }
  text.append(line.data(), line.size()).append(R"("values":)").append(on_one_line(reading.payload)).append("}\n");
}

}  // namespace

ReadingView view_of(const Change& change) {
  const server::StreamKey& key = change.key;
  const server::Reading& reading = change.reading;
  return {key.device,          key.lane,           key.stream,
          reading.seq,         reading.ts,         name_of(reading.time_quality),
          reading.received_at, reading.payload,    reading.device_ts,
          reading.child,       reading.ts_error_ms};
}

void append_json_line(std::string& text, const ReadingView& reading) { append_reading_line(text, reading, nullptr); }

void append_json_line(std::string& text, const Change& change) {
  if (!change.missing) return append_reading_line(text, view_of(change), &change);
  text += fmt::format("{},\"cursor\":{}}}\n", open_json_of(change.key, *change.missing), change.cursor);
}

std::string open_json_of(const server::StreamKey& key, const Missing& missing) {
  return fmt::format(R"({{"device":"{}","lane":"{}","stream":"{}","id":"{}","kind":"{}","reason":"{}",)"
                     R"("first_seq":{},"last_seq":{},"count":{},"reported_at":{})",
                     key.device, key.lane, key.stream, missing.id, missing.kind, missing.reason, missing.seqs.first,
                     missing.seqs.last, missing.count, missing.reported_at);
}

}  // namespace larder::cli
