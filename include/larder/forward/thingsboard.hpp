// Batches as ThingsBoard's telemetry, [{"ts":..,"values":{..}}], for a node that frees readings on PUBACK.
#pragma once

#include "encoder.hpp"

namespace larder {
namespace detail {

inline bool has_entries(const JsonWriter& json) { return json.size() > 1; }  // more than the "["

inline JsonWriter& open_dated_entry(JsonWriter& json, const Time& time) {
  return json.raw("{\"ts\":").number(static_cast<uint64_t>(time.unix_ms)).raw(",\"values\":");
}

// ThingsBoard gives all bare objects of a message the same arrival time, and keeps one value for each key and time. So
// only a batch's first reading may go without a time. A later one is made not to fit, and starts the next batch.
inline void write_undated_entry(JsonWriter& json, const Record& record) {
  if (has_entries(json)) return json.rewind(json.size() + json.room() + 1);
  record.write_values(json);
  json.raw(",{\"larder_time\":\"received\"}");
}

inline void write_thingsboard_record(JsonWriter& json, const Record& record) {
  if (record.time.quality == TimeQuality::unknown || record.time.unix_ms < 0) return write_undated_entry(json, record);
  record.write_values(open_dated_entry(json, record.time));
  json.put('}');
  if (record.time.quality != TimeQuality::estimated) return;
  open_dated_entry(json.put(','), record.time).raw("{\"larder_time\":\"estimated\"}}");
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

constexpr Encoder thingsboard_encoder(const char* topic = "v1/devices/me/telemetry") {
  return Encoder{topic, "[", &detail::write_thingsboard_record, &detail::close_thingsboard_batch};
}

}  // namespace larder
