// Batches as ThingsBoard's telemetry, [{"ts":..,"values":{..}}], for a node that frees readings on PUBACK.
#pragma once

#include <string.h>

#include "encoder.hpp"

namespace larder {
namespace detail {

inline bool has_entries(const JsonWriter& json) { return json.size() > 1; }  // more than the "["

// The data points in a batch so far: every key, less the "ts" and "values" of each entry that has them.
inline size_t count_data_points(const JsonWriter& json) {
  size_t count = 0;
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char letter = json.data()[i];
    if (letter == '"') in_string = !in_string;
    if (letter == '\\') ++i;
    if (in_string) continue;
    if (letter == ':') ++count;
    if (letter == '}') --depth;
    if (letter == '{' && ++depth == 2 && memcmp(json.data() + i - 3, "s\":", 3) == 0)
      count -= smaller<size_t>(count, 2);
  }
  return count;
}

inline JsonWriter& open_dated_entry(JsonWriter& json, const Time& time) {
  return json.raw("{\"ts\":").number(static_cast<uint64_t>(time.unix_ms)).raw(",\"values\":");
}

// ThingsBoard gives all bare objects of a message the same arrival time, and keeps one value for each key and time. So
// only a batch's first reading may go without a time. A later one starts the next batch.
inline void write_undated_entry(JsonWriter& json, const Record& record) {
  if (has_entries(json)) return json.overflow();
  record.write_values(json);
  json.raw(",{\"larder_time\":\"received\"}");
}

inline void write_entries(JsonWriter& json, const Record& record) {
  if (record.time.quality == TimeQuality::unknown) return write_undated_entry(json, record);
  record.write_values(open_dated_entry(json, record.time));
  json.put('}');
  if (record.time.quality != TimeQuality::estimated) return;
  open_dated_entry(json.put(','), record.time).raw("{\"larder_time\":\"estimated\"}}");
}

template <size_t MaxDataPoints>
void write_thingsboard_record(JsonWriter& json, const Record& record) {
  const bool is_first = !has_entries(json);
  write_entries(json, record);
  if (!is_first && json.fits() && count_data_points(json) > MaxDataPoints) json.overflow();
}

inline void close_thingsboard_batch(JsonWriter& json, const BatchSummary& batch) {
  if (batch.loss_count != 0) json.raw(has_entries(json) ? "," : "").raw("{\"larder_lost\":[");
  for (size_t i = 0; i < batch.loss_count; ++i) {
    const Loss& loss = batch.losses[i];
    json.member(i == 0 ? "{\"first\":" : ",{\"first\":", loss.range.first).member(",\"last\":", loss.range.last);
    json.raw(",\"why\":\"").raw(loss.why).raw("\"}");
  }
  json.raw(batch.loss_count != 0 ? "]}]" : "]");
}

}  // namespace detail

// ThingsBoard limits the data points that a device may send, and refuses a message whole. At field_pace(), batches of
// 32 stay within the free plan's 100 a second and 2,000 a minute. A reading with more than `MaxDataPoints` goes alone.
template <size_t MaxDataPoints = 32>
Encoder thingsboard_encoder(const char* topic = "v1/devices/me/telemetry") {
  return Encoder{topic, "[", &detail::write_thingsboard_record<MaxDataPoints>, &detail::close_thingsboard_batch};
}

}  // namespace larder
