// Batches in Larder's own JSON, as docs/internals/protocol.md gives them.
#pragma once

#include "checksum.hpp"
#include "encoder.hpp"

namespace larder {
namespace detail {

inline JsonWriter& write_stamp(JsonWriter& json, Stamp stamp) {
  return json.number(epoch_of(stamp)).put(',').number(static_cast<uint64_t>(ms_of(stamp)));
}

// Up to the first that is null.
inline void write_points(JsonWriter& json, const SyncPoint* const* points, size_t most) {
  size_t count = 0;
  for (; count < most && points[count] != nullptr; ++count) {
    const SyncPoint& point = *points[count];
    write_stamp(json.raw(count == 0 ? ",\"points\":[[" : ",["), point.stamp).put(',');
    json.number(static_cast<uint64_t>(point.unix_ms)).member(",", point.error_ms).member(",", point.origin()).put(']');
  }
  if (count != 0) json.put(']');
}

// A stamp that comes soon after the one `before` it goes as their distance.
inline void write_at(JsonWriter& json, Stamp stamp, Stamp before) {
  json.raw(",\"at\":");
  if (before != 0 && (stamp - before) >> 32 == 0) {
    json.number(stamp - before);
  } else {
    write_stamp(json.put('['), stamp).put(']');
  }
}

inline void write_record(JsonWriter& json, const Record& record, Stamp before = 0) {
  json.member("{\"seq\":", record.seq).raw(",\"ts\":");
  if (record.time.quality == TimeQuality::unknown) {
    json.raw("null");
  } else {
    json.number(static_cast<uint64_t>(record.time.unix_ms));
  }
  if (record.has_stamp && record.reading->kind == estimated_json_kind) {
    json.raw(",\"time\":\"guess\"");
  } else if (record.time.quality == TimeQuality::estimated) {
    json.raw(",\"time\":\"estimated\"");
  }
  if (record.has_stamp) write_at(json, record.reading->stamp, before);
  write_points(json, record.points, 2);
  record.write_values(json.raw(",\"values\":"));
  json.put('}');
}

inline void add_json_record(const Encoder& /*self*/, ByteSink& sink, const Record& record, BatchState& state) {
  JsonWriter json(sink);
  if (state.records != 0) json.put(',');
  write_record(json, record, state.ticks.last_ms());
  if (record.has_stamp) state.ticks = compact::Timeline(record.reading->stamp);
  sink.rewind(json.size());
}

inline void write_clock(JsonWriter& json, const ClockReport& clock) {
  write_stamp(json.member(",\"clock\":[", clock.id).put(','), clock.sent);
  if (clock.tick.tolerance_ppm != rc_tick().tolerance_ppm || clock.tick.stability_ppm != rc_tick().stability_ppm)
    json.member(",", clock.tick.tolerance_ppm).member(",", clock.tick.stability_ppm);
  json.put(']');
  write_points(json, clock.points, clock.point_count);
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
  if (batch.clock.sent != 0) write_clock(json, batch.clock);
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
  Encoder encoder(nullptr, "{\"v\":1,\"records\":[", nullptr, &detail::close_batch);
  encoder.ops.add = &detail::add_json_record;
  encoder.checksum_size = detail::json_checksum_size;
  return encoder;
}

}  // namespace larder
