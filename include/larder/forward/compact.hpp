// The compact wire: each reading as its differences from the one before, in the journal's own codes.
#pragma once

#include "../detail/varint.hpp"
#include "../reading/pack.hpp"
#include "checksum.hpp"
#include "encoder.hpp"

namespace larder {
namespace detail {
namespace compact {

class RecordWriter {
 public:
  RecordWriter(ByteSink& sink, const Record& record, BatchState& state) : sink_(sink), record_(record), state_(state) {}

  void write() {
    const Dating dating = dating_of(record_);
    const size_t start = sink_.size();
    const bool is_text = has_text();
    if (state_.must_be_small || !is_text) {
      write_as_stored(dating, is_text);
    } else if (state_.previous.data == nullptr || !write_differences(dating)) {
      sink_.rewind(start);
      write_with_shape(dating);
    }
    if (dating != Dating::none) state_.timeline.add(static_cast<uint64_t>(record_.time.unix_ms));
    state_.last_dating = dating;
  }

 private:
  static Dating dating_of(const Record& record) {
    if (record.time.quality == TimeQuality::unknown || record.time.unix_ms < 0) return Dating::none;
    if (record.time.quality == TimeQuality::synced) return Dating::synced;
    return record.is_revised ? Dating::revised : Dating::estimated;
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

  void write_front(Dating dating, Body body) {
    const uint8_t device_time = record_.own_lead_ms != 0 ? has_device_time : 0;
    const bool has_form = dating != state_.last_dating || body != Body::differences || device_time != 0;
    const uint64_t miss_ms = static_cast<uint64_t>(record_.time.unix_ms) - state_.timeline.expected_ms();
    put_varint(sink_, (dating == Dating::none ? 0 : zigzag(miss_ms) << 1) | (has_form ? 1 : 0));
    if (has_form)
      sink_.put(static_cast<char>(static_cast<int>(dating) | device_time | static_cast<int>(body) << body_shift));
    if (device_time == 0) return;
    const uint64_t lead_ms = static_cast<uint64_t>(record_.own_lead_ms);
    put_varint(sink_, zigzag(dating == Dating::none ? miss_ms + lead_ms : lead_ms));
  }

  // False if the text has another shape than `base`.
  [[gnu::noinline]] bool write_values(const void* base, size_t base_size) {
    MemorySource source(base, base_size);
    Packer packer(source, sink_);
    write_text(sink_for(packer));
    return packer.finish();
  }

  bool write_differences(Dating dating) {
    write_front(dating, Body::differences);
    return write_values(state_.previous.data, state_.previous.size);
  }

  uint32_t write_shape(ByteSink& sink) const {
    ShapeWriter shape(sink);
    write_text(sink_for(shape));
    return shape.checksum();
  }

  void write_with_shape(Dating dating) {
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

  void write_as_stored(Dating dating, bool is_text) {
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
  uint8_t flags = static_cast<uint8_t>(batch.loss_count);
  for (size_t i = 0; i < batch.loss_count; ++i) {
    const Loss& loss = batch.losses[i];
    put_varint(sink, loss.range.first - batch.range.first);
    put_varint(sink, loss.range.count());
    put_text(sink, loss.why);
  }
  if (batch.arrives_ms != 0) {
    flags |= has_arrives;
    put_varint(sink, zigzag(static_cast<uint64_t>(batch.arrives_ms) - state.timeline.last_ms()));
  }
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
  const int flags = bytes.get();
  reply.token = bytes.fixed(token_size);
  reply.now = static_cast<int64_t>(bytes.fixed(time_size));
  reply.arrival = (flags & is_in_time) != 0 ? Arrival::in_time : Arrival::not_in_time;
  reply.tells_of_others = (flags & has_others) != 0;
  reply.lacks_shape = (flags & lacks_shape) != 0;
  if ((flags & is_receipt) == 0) return bytes.is_sound();
  reply.stream = bytes.fixed(sizeof reply.stream);
  const uint64_t first = bytes.varint();
  const uint64_t last = first + bytes.varint() - 1;
  const uint64_t through = last + unzigzag(bytes.varint());
  reply.range = SeqRange{static_cast<uint32_t>(first), static_cast<uint32_t>(last)};
  reply.through = static_cast<uint32_t>(smaller<uint64_t>(through, Reply::absent));
  return bytes.is_sound() && (first | last) >> 32 == 0;
}

}  // namespace compact
}  // namespace detail

// Needs a receiver that is as new as the firmware.
constexpr Encoder compact_encoder() {
  return Encoder(
      nullptr, Encoder::Ops{&detail::compact::open_batch, &detail::compact::add_record, &detail::compact::close_batch},
      Encoder::Replies{&detail::compact::write_time_request, &detail::compact::read_reply}, 16,
      detail::compact_checksum_size);
}

}  // namespace larder
