#include "export/json_line.hpp"

#include <fmt/compile.h>

#include "common/json_string.hpp"
#include "export/csv_cells.hpp"

namespace larder::cli {

// The receiver stores only names that need no escapes, but for a child's.
void append_json_line(std::string& text, const ReadingView& reading, std::optional<Cursor> cursor) {
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line),
                 FMT_COMPILE(R"({{"device":"{}","lane":"{}","stream":"{}","seq":{},"ts":{},"time_quality":"{}",)"
                             R"("received_at":{},)"),
                 reading.device, reading.lane, reading.stream, reading.seq, reading.ts, reading.time_quality,
                 reading.received_at);
  if (reading.ts_error_ms) fmt::format_to(fmt::appender(line), R"("ts_error_ms":{},)", *reading.ts_error_ms);
  if (reading.device_ts) fmt::format_to(fmt::appender(line), R"("device_ts":{},)", *reading.device_ts);
  if (!reading.child.empty()) fmt::format_to(fmt::appender(line), R"("child":{},)", as_json_string(reading.child));
  if (cursor) fmt::format_to(fmt::appender(line), R"("cursor":{},)", *cursor);
  text.append(line.data(), line.size()).append(R"("values":)").append(on_one_line(reading.payload)).append("}\n");
}

}  // namespace larder::cli
