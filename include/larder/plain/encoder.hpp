// Each reading as one message on a topic of your own: its own JSON, with its time and its seq added at the front.
#pragma once

#include <string.h>

#include "../forward/encoder.hpp"
#include "../json/scanner.hpp"

namespace larder {
namespace detail {

// False if the key is left out.
inline bool open_plain_member(JsonWriter& json, const char* key) {
  if (key != nullptr) json.string(key).put(':');
  return key != nullptr;
}

inline void open_plain(const Encoder& self, ByteSink& sink, const BatchSummary& batch) {
  JsonWriter json(sink);
  if (open_plain_member(json.put('{'), self.keys.stream)) write_stream(json, batch.stream).put(',');
  sink.rewind(json.size());
}

// The reading's own object starts at `start`, and the added members end in a comma just before it.
inline void join_objects(JsonWriter& json, size_t start) {
  char* const text = json.data();
  const auto skip_space = [text](size_t at) {
    while (static_cast<uint8_t>(text[at]) <= ' ') ++at;
    return at;
  };
  const size_t inside = skip_space(start) + 1;
  if (text[skip_space(inside)] == '}' && text[start - 1] == ',') --start;
  memmove(text + start, text + inside, json.size() - inside);
  json.rewind(json.size() - (inside - start));
}

// The keys that the reading lacks. One that it has keeps its own value. `json` is a copy, so this writes nothing for
// good.
inline PlainKeys keys_to_add(PlainKeys keys, const Record& record, JsonWriter json) {
  const size_t start = json.size();
  record.write_values(json);
  JsonScanner scanner(json.data() + start, json.fits() ? json.size() - start : 0);
  const char** const names[] = {&keys.ts, &keys.seq, &keys.stream, &keys.estimated};
  for (JsonText key, value; scanner.next(key, value);) {
    const JsonText unquoted = {key.data + 1, key.size - 2};
    for (const char** name : names) *name = *name != nullptr && unquoted.is(*name) ? nullptr : *name;
  }
  return keys;
}

inline void add_plain(const Encoder& self, ByteSink& sink, const Record& record, BatchState& /*state*/) {
  JsonWriter json(sink);
  const PlainKeys keys = keys_to_add(self.keys, record, json);
  if (keys.stream == nullptr) json.rewind(1);  // to just after the brace
  const bool has_time = record.time.quality != TimeQuality::unknown;
  if (has_time && open_plain_member(json, keys.ts)) json.number(static_cast<uint64_t>(record.time.unix_ms)).put(',');
  if (has_time && record.time.quality == TimeQuality::estimated && open_plain_member(json, keys.estimated))
    json.raw("true,");
  if (open_plain_member(json, keys.seq)) json.number(record.seq).put(',');
  const size_t start = json.size();
  record.write_values(json);
  if (json.fits()) join_objects(json, start);
  sink.rewind(json.size());
}

inline void close_plain(const Encoder& /*self*/, ByteSink& /*sink*/, const BatchSummary& /*batch*/,
                        const BatchState& /*state*/) {}

inline void ask_nobody(ByteSink& /*sink*/, uint32_t /*token*/) {}
inline bool read_nothing(const void* /*payload*/, size_t /*size*/, Reply& /*reply*/) { return false; }

}  // namespace detail

// The node needs free_on_echo() or free_on_puback(). All the text must outlive it.
inline Encoder plain_encoder(const char* topic, const PlainKeys& keys = PlainKeys()) {
  Encoder encoder(topic != nullptr ? topic : "", Encoder::Ops(), Encoder::Replies());
  encoder.ops.open = &detail::open_plain;
  encoder.ops.add = &detail::add_plain;
  encoder.ops.close = &detail::close_plain;
  encoder.replies.ask_for_time = &detail::ask_nobody;
  encoder.replies.read = &detail::read_nothing;
  encoder.is_plain = true;
  encoder.keys = keys;
  return encoder;
}

}  // namespace larder
