// The compact wire: each reading as its differences from the one before, in the journal's own codes.
#pragma once

#include "../detail/varint.hpp"
#include "../reading/pack.hpp"
#include "checksum.hpp"
#include "encoder.hpp"

namespace larder {
namespace detail {
namespace compact {

// `base` is the stamp of its record, or that of its batch.
inline void put_point(ByteSink& sink, const SyncPoint& point, Stamp base) {
  put_varint(sink, zigzag(point.stamp - base));
  put_fixed(sink, static_cast<uint64_t>(point.unix_ms) << 3 | point.origin(), time_size);
  put_varint(sink, error_steps(point.error_ms));
}

// Its digits without their last zeros, and in the lowest three bits how many those were.
inline void put_round_number(ByteSink& sink, uint32_t number) {
  uint32_t zeros = 0;
  for (; zeros < 7 && number % 10 == 0; ++zeros) number /= 10;
  put_varint(sink, number << 3 | zeros);
}

class RecordWriter {
 public:
  RecordWriter(ByteSink& sink, const Record& record, BatchState& state) : sink_(sink), record_(record), state_(state) {}

  void write() {
    const uint8_t dating = dating_of(record_);
    const size_t start = sink_.size();
    const bool is_text = has_text();
    if (state_.must_be_small || !is_text) {
      write_as_stored(dating, is_text);
    } else if (state_.previous == nullptr || !write_differences(dating)) {
      sink_.rewind(start);
      write_with_shape(dating);
    }
    if (dating != none) timeline().add(moment());
    state_.last_dating = dating;
  }

 private:
  static constexpr uint8_t estimated = static_cast<uint8_t>(Dating::estimated);
  static constexpr uint8_t none = static_cast<uint8_t>(Dating::none);

  // The part of the form that a record without one takes from the record before.
  static uint8_t dating_of(const Record& record) {
    if (record.has_stamp) return record.reading->kind == estimated_json_kind ? is_stamp | estimated : is_stamp;
    if (record.time.quality == TimeQuality::unknown) return none;
    return record.time.quality == TimeQuality::synced ? 0 : estimated;
  }

  Timeline& timeline() const { return record_.has_stamp ? state_.ticks : state_.times; }
  uint64_t moment() const {
    return record_.has_stamp ? record_.reading->stamp : static_cast<uint64_t>(record_.time.unix_ms);
  }

  // False for bytes, and for a struct that this firmware cannot read.
  bool has_text() const {
    JsonWriter counter(nullptr, 0);
    return is_json_kind(record_.reading->kind) || record_.decoder(*record_.reading, counter);
  }

  void write_text(const ByteSink& sink) const {
    JsonWriter json(sink);
    record_.write_values(json);
  }

  void write_front(uint8_t dating, Body body) {
    const int point_count = (record_.points[0] != nullptr ? 1 : 0) + (record_.points[1] != nullptr ? 1 : 0);
    const int form = dating | static_cast<int>(body) << body_shift | point_count << point_count_shift;
    const bool has_form = form != state_.last_dating;
    put_varint(sink_, (dating == none ? 0 : zigzag(moment() - timeline().expected_ms()) << 1) | (has_form ? 1 : 0));
    if (has_form) sink_.put(static_cast<char>(form));
    for (int i = 0; i < point_count; ++i) put_point(sink_, *record_.points[i], record_.reading->stamp);
  }

  // False if the text has another shape than `base`.
  [[gnu::noinline]] bool write_values(const void* base, size_t base_size) {
    MemorySource source(base, base_size);
    Packer packer(source, sink_);
    write_text(sink_for(packer));
    return packer.finish();
  }

  bool write_differences(uint8_t dating) {
    write_front(dating, Body::differences);
    return write_values(state_.previous, state_.previous_size);
  }

  uint32_t write_shape(ByteSink& sink) const {
    ShapeWriter shape(sink);
    write_text(sink_for(shape));
    return shape.checksum();
  }

  void write_with_shape(uint8_t dating) {
    ByteSink counter(nullptr, 0);
    const uint32_t id = write_shape(counter);
    bool is_new = false;
    const uint8_t place = state_.shapes->find_or_add(id, is_new);
    const bool needs_text = is_new || (state_.shapes->are_texts_owed() && (state_.shapes_told & place) == 0);
    write_front(dating, needs_text ? Body::whole_shape : Body::named_shape);
    if (needs_text) {
      state_.shapes_told |= place;
      write_shape(sink_);
      sink_.put(0);
    } else {
      put_fixed(sink_, id, sizeof id);
    }
    write_values(nullptr, 0);
  }

  void write_as_stored(uint8_t dating, bool is_text) {
    write_front(dating, Body::as_stored);
    const Reading& reading = *record_.reading;
    JsonWriter counter(nullptr, 0);
    if (is_text) record_.write_values(counter);
    put_varint(sink_, is_text ? json_kind : reading.kind);
    put_varint(sink_, is_text ? counter.size() : reading.size);
    JsonWriter bytes(sink_);
    if (is_text) record_.write_values(bytes);
    if (!is_text) bytes.raw(static_cast<const char*>(reading.data), reading.size);
    sink_.rewind(bytes.size());
  }

  ByteSink& sink_;
  const Record& record_;
  BatchState& state_;
};

inline void open_batch(const Encoder& /*self*/, ByteSink& sink, const BatchSummary& batch) {
  put_fixed(sink, unchecked, 3);  // the other two are filled in at the close
  put_fixed(sink, batch.token, token_size);
  put_fixed(sink, batch.stream, sizeof batch.stream);
  put_varint(sink, batch.range.first);
  put_varint(sink, batch.head + 1 - batch.range.first);
  if (batch.clock.sent == 0 || !sink.fits()) return;
  sink.data()[2] = has_clock;
  put_fixed(sink, batch.clock.id, sizeof batch.clock.id);
  put_varint(sink, epoch_of(batch.clock.sent));
  put_varint(sink, static_cast<uint64_t>(ms_of(batch.clock.sent)));
  put_round_number(sink, batch.clock.tick.tolerance_ppm);
  put_round_number(sink, batch.clock.tick.stability_ppm);
}

inline void add_record(const Encoder& /*self*/, ByteSink& sink, const Record& record, BatchState& state) {
  RecordWriter(sink, record, state).write();
}

// With its zero byte.
inline void put_text(ByteSink& sink, const char* text) {
  do {
    sink.put(*text);
  } while (*text++ != 0);
}

inline void close_batch(const Encoder& /*self*/, ByteSink& sink, const BatchSummary& batch, const BatchState& state) {
  if (!sink.fits()) return;
  sink.data()[1] = static_cast<char>(state.records);
  uint8_t flags = static_cast<uint8_t>(static_cast<size_t>(sink.data()[2] & has_clock) | batch.loss_count |
                                       batch.clock.point_count << point_count_shift);
  for (size_t i = 0; i < batch.loss_count; ++i) {
    const Loss& loss = batch.losses[i];
    put_varint(sink, loss.range.first - batch.range.first);
    put_varint(sink, loss.range.count());
    put_text(sink, loss.why);
  }
  for (size_t i = 0; i < batch.clock.point_count; ++i) put_point(sink, *batch.clock.points[i], batch.clock.sent);
  if (batch.refusal.count != 0) {
    flags |= has_refusal;
    put_varint(sink, batch.refusal.after);
    put_varint(sink, batch.refusal.until - batch.refusal.after);
    put_varint(sink, batch.refusal.count);
    put_varint(sink, uint32_t{batch.refusal.id} << 2 | static_cast<uint8_t>(batch.refusal.cause));
  }
  if (batch.child_key != nullptr) {
    flags |= has_child_key;
    put_text(sink, batch.child_key);
  }
  sink.data()[2] = static_cast<char>(flags);
}

inline void write_time_request(ByteSink& sink, uint32_t token) {
  put_fixed(sink, uint64_t{token} << 8 | unchecked, 1 + token_size);
}

// Bytes after the last field are for later versions.
inline bool read_reply(const void* payload, size_t size, Reply& reply) {
  MemorySource bytes(payload, size);
  const int version = bytes.get();
  if (version != checked && version != unchecked) return false;
  reply.has_checksum = version == checked;
  const int flags = bytes.get();
  reply.token = bytes.fixed(token_size);
  reply.now = static_cast<int64_t>(bytes.fixed(time_size));
  reply.tells_of_others = (flags & has_others) != 0;
  reply.lacks_shape = (flags & lacks_shape) != 0;
  if ((flags & is_receipt) == 0) return bytes.is_sound();
  reply.stream = bytes.fixed(sizeof reply.stream);
  const uint64_t first = bytes.varint();
  const uint64_t last = first + bytes.varint() - 1;
  const uint64_t through = last + unzigzag(bytes.varint());
  reply.range = SeqRange{static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
  reply.through = static_cast<uint32_t>(smaller<uint64_t>(through, Reply::absent));
  if ((flags & has_parts) != 0) reply.parts = static_cast<uint32_t>(bytes.varint());
  return bytes.is_sound() && (first | last) >> 32 == 0;
}

}  // namespace compact
}  // namespace detail

// Needs a receiver that is as new as the firmware.
inline Encoder compact_encoder() {
  Encoder encoder(nullptr, Encoder::Ops(), Encoder::Replies());
  encoder.density = 16;
  encoder.checksum_size = detail::compact_checksum_size;
  encoder.ops.open = &detail::compact::open_batch;
  encoder.ops.add = &detail::compact::add_record;
  encoder.ops.close = &detail::compact::close_batch;
  encoder.replies.ask_for_time = &detail::compact::write_time_request;
  encoder.replies.read = &detail::compact::read_reply;
  return encoder;
}

}  // namespace larder
