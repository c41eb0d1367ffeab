// What an encoder is given, and how it is called. Each format of a batch on the wire has an Encoder.
#pragma once

#include "../clock/sync_point.hpp"
#include "../dedup/range.hpp"
#include "../reading/values.hpp"
#include "compact_format.hpp"
#include "json_reply.hpp"
#include "known_shapes.hpp"
#include "refusal.hpp"

namespace larder {

struct Record {
  Time time;
  const Reading* reading;
  detail::Decoder decoder;
  uint32_t seq;
  // These two are for a receiver that dates readings itself.
  bool has_stamp;                      // the reading's is of the tick, and is to be sent
  const detail::SyncPoint* points[2];  // around it, that the batch does not have yet; then null

  // Writes the reading as a JSON object.
  void write_values(JsonWriter& json) const { detail::write_values(*reading, decoder, json); }
};

struct Loss {
  SeqRange range;
  const char* why;
};

constexpr size_t max_batch_losses = 2;

constexpr size_t max_child_key_size = 64;

// It goes in JSON as it is.
inline bool is_valid_child_key(const char* keys) {
  size_t size = 0;
  while (static_cast<uint8_t>(keys[size]) >= ' ' && keys[size] != '"' && keys[size] != '\\') ++size;
  return keys[size] == 0 && size >= 1 && size <= max_child_key_size;
}

struct BatchSummary {
  uint64_t stream;
  uint64_t token;
  SeqRange range;
  uint32_t head;
  size_t loss_count;
  Loss losses[max_batch_losses];
  detail::ClockReport clock;
  Refusal refusal;
  const char* child_key;  // or null
};

// What is kept from one record of a batch to the next. It is put back when a record is taken back.
struct BatchState {
  detail::compact::Timeline ticks;  // the stamps so far, starting from the one at sending
  uint32_t records = 0;             // before this one
  bool must_be_small = false;       // the record has been tried, and does not fit even alone

  // The rest is for the compact wire.
  uint8_t shapes_told = 0;
  uint8_t last_dating = 0;
  detail::KnownShapes* shapes = nullptr;
  const void* previous = nullptr;  // the last reading, if it is JSON text
  size_t previous_size = 0;
  detail::compact::Timeline times;
};

namespace detail {

inline JsonWriter& write_stream(JsonWriter& json, uint64_t stream) {
  return json.put('"').hex(static_cast<uint32_t>(stream >> 32)).hex(static_cast<uint32_t>(stream)).put('"');
}

}  // namespace detail

// What an encoder may write besides a record's values, and to close a batch.
constexpr size_t max_record_overhead = 80;
constexpr size_t max_closing_size = 136;
constexpr size_t max_closing_size_per_loss = 60;

// The names of what plain_encoder() adds to a reading. Null leaves one out.
struct PlainKeys {
  constexpr PlainKeys(const char* its_ts = "ts", const char* its_seq = "seq",  // NOLINT(google-explicit-constructor)
                      const char* its_stream = nullptr, const char* its_estimated = nullptr)
      : ts(its_ts), seq(its_seq), stream(its_stream), estimated(its_estimated) {}

  const char* ts;  // Unix ms; absent if the node has no idea
  const char* seq;
  const char* stream;     // changes when the seqs start again
  const char* estimated;  // true if the time is not proven, and otherwise absent

  // Of all four in JSON, with their quotes.
  static constexpr size_t max_size = 44;
  // Of their values, colons and commas.
  static constexpr size_t max_values_size = 56;

  size_t size() const {
    const char* const names[] = {ts, seq, stream, estimated};
    JsonWriter counter(nullptr, 0);
    for (const char* name : names) {
      if (name != nullptr) counter.string(name);
    }
    return counter.size();
  }
};

// Larder's encoders set their functions one by one. A constant `Ops` would stay in the image, and with it all that it
// points to, even if it is never used.
struct Encoder {
  // Each call writes one part of a batch. A record that overflows the sink starts the next batch. Any call may be
  // taken back and made again.
  struct Ops {
    void (*open)(const Encoder& self, ByteSink& sink, const BatchSummary& batch);
    void (*add)(const Encoder& self, ByteSink& sink, const Record& record, BatchState& state);
    void (*close)(const Encoder& self, ByteSink& sink, const BatchSummary& batch, const BatchState& state);
  };

  struct Replies {
    void (*ask_for_time)(ByteSink& sink, uint32_t token);
    bool (*read)(const void* payload, size_t size, detail::Reply& reply);
  };

  using RecordWriter = void (*)(JsonWriter& json, const Record& record);
  using Closer = void (*)(JsonWriter& json, const BatchSummary& batch);

  // Any format. `its_topic` is null for Larder's topics. Otherwise batches go there, and no other topic is used.
  constexpr Encoder(const char* its_topic, Ops its_ops) : Encoder(its_topic, its_ops, json_replies()) {}

  constexpr Encoder(const char* its_topic, Ops its_ops, Replies its_replies)
      : topic(its_topic), opening(nullptr), record(nullptr), close(nullptr), ops(its_ops), replies(its_replies) {}

  // A JSON format: `its_opening`, of 20 bytes at most, the records with commas between them, and the closing.
  [[gnu::always_inline]] Encoder(const char* its_topic, const char* its_opening, RecordWriter its_record,
                                 Closer its_close)
      : topic(its_topic), opening(its_opening), record(its_record), close(its_close), ops(), replies() {
    ops.open = &open_json;
    ops.add = &add_json;
    ops.close = &close_json;
    replies.ask_for_time = &detail::write_json_time_request;
    replies.read = &detail::read_json_reply;
  }

  const char* topic;
  const char* opening;
  RecordWriter record;
  Closer close;
  Ops ops;
  Replies replies;
  // About how many of its records take the room of one in JSON. Above 1, each is written against the one before.
  uint8_t density = 1;
  uint8_t checksum_size = 0;  // only Larder's own wires have one
  bool retain = false;        // the broker keeps the last batch
  bool is_plain = false;      // a message is one reading, and they go oldest first
  PlainKeys keys{nullptr, nullptr};
  // For a plain encoder. Only the newest reading then goes to `topic`, and it goes first. The others go here.
  const char* history_topic = nullptr;

 private:
  static constexpr Replies json_replies() {
    return Replies{&detail::write_json_time_request, &detail::read_json_reply};
  }

  static void open_json(const Encoder& self, ByteSink& sink, const BatchSummary& /*batch*/) {
    sink.rewind(JsonWriter(sink).raw(self.opening).size());
  }

  static void add_json(const Encoder& self, ByteSink& sink, const Record& added, BatchState& state) {
    JsonWriter json(sink);
    if (state.records != 0) json.put(',');
    self.record(json, added);
    sink.rewind(json.size());
  }

  static void close_json(const Encoder& self, ByteSink& sink, const BatchSummary& batch, const BatchState& /*state*/) {
    JsonWriter json(sink);
    self.close(json, batch);
    sink.rewind(json.size());
  }
};

}  // namespace larder
