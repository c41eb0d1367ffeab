// Batches in Larder's own JSON, as docs/internals/protocol.md gives them.
#pragma once

#include "checksum.hpp"
#include "encoder.hpp"

namespace larder {
namespace detail {

// The device's own time is an extra. It is left out where it would leave no room to close the batch, so that it can
// never make a reading too large to send.
inline void write_device_time(JsonWriter& json, const Record& record) {
  const size_t start = json.size();
  json.raw(",\"device_ts\":")
      .number(static_cast<uint64_t>(record.time.unix_ms) + static_cast<uint64_t>(record.own_lead_ms));
  if (json.room() <= max_closing_size) json.rewind(start);
}

inline void write_record(JsonWriter& json, const Record& record) {
  json.member("{\"seq\":", record.seq).raw(",\"ts\":");
  if (record.time.quality == TimeQuality::unknown || record.time.unix_ms < 0) {
    json.raw("null");
  } else {
    json.number(static_cast<uint64_t>(record.time.unix_ms));
    if (record.time.quality == TimeQuality::estimated)
      json.raw(record.is_revised ? ",\"time\":\"revised\"" : ",\"time\":\"estimated\"");
  }
  record.write_values(json.raw(",\"values\":"));
  if (record.own_lead_ms != 0) write_device_time(json, record);
  json.put('}');
}

inline JsonWriter& write_range(JsonWriter& json, SeqRange range) {
  return json.member("\"first\":", range.first).member(",\"last\":", range.last);
}

inline void close_batch(JsonWriter& json, const BatchSummary& batch) {
  for (size_t i = 0; i < batch.loss_count; ++i) {
    write_range(json.raw(i == 0 ? "],\"lost\":[{" : ",{"), batch.losses[i].range);
    json.raw(",\"why\":\"").raw(batch.losses[i].why).raw("\"}");
  }
  write_stream(json.raw("],\"stream\":"), batch.stream).put(',');
  write_range(json, batch.range).member(",\"head\":", batch.head);
  if (batch.arrives_ms != 0) json.raw(",\"arrives\":").number(static_cast<uint64_t>(batch.arrives_ms));
  if (batch.refusal.count != 0) {
    json.member(",\"refused\":{\"after\":", batch.refusal.after).member(",\"until\":", batch.refusal.until);
    json.member(",\"id\":", batch.refusal.id)
        .member(",\"count\":", batch.refusal.count)
        .raw(",\"why\":\"")
        .raw(name_of(batch.refusal.cause))
        .raw("\"}");
  }
  if (batch.child_key != nullptr) json.raw(",\"child_key\":\"").raw(batch.child_key).put('"');
  // The token is last, so that a message which has lost its checksum has lost something that it cannot do without.
  json.raw(",\"token\":\"").hex(static_cast<uint32_t>(batch.token)).raw("\"}");
}

}  // namespace detail

[[gnu::always_inline]] inline Encoder larder_encoder() {
  Encoder encoder(nullptr, "{\"v\":1,\"records\":[", &detail::write_record, &detail::close_batch);
  encoder.checksum_size = detail::json_checksum_size;
  return encoder;
}

}  // namespace larder
