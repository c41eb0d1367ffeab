// Joins the parts of a reading that was too large for one message. forward/part.hpp gives their bytes.
//
// What has come so far is kept in the store and not in memory, so the receivers of a group can take turns. That is one
// reading for each lane, of 64 KiB at most.
#pragma once

#include "../forward/part.hpp"
#include "../reading/values.hpp"
#include "batch.hpp"
#include "compact_batch.hpp"
#include "store.hpp"
#include "values.hpp"

namespace larder::server::detail {

inline std::string from_base64(std::string_view text) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    if (digits.find(digit) == std::string_view::npos) throw Malformed("a part is not in base64");
    bits = bits << 6 | static_cast<unsigned>(digits.find(digit));
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

inline std::string to_base64(std::string_view bytes) {
  return written_by([bytes](ByteSink& sink) {
    sink.rewind(JsonWriter(sink).base64(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()).size());
  });
}

// For a batch on a topic of parts. One that has no reading declares a loss, like any other. Throws Malformed.
inline std::optional<Part> part_in(const Batch& batch) {
  if (batch.readings.empty() && batch.rejections.empty()) return std::nullopt;
  if (batch.range.size() != 1 || batch.readings.size() != 1 || !batch.repeats.empty() || !batch.lost.empty() ||
      !is_undecoded(batch.readings[0].payload))
    throw Malformed("a part must be one reading of bytes");
  const std::string bytes =
      from_base64(string_in(fields_in(batch.readings[0].payload, "base64")->front()).value_or(""));
  MemorySource head(bytes.data(), bytes.size());
  Part part{static_cast<std::uint32_t>(head.fixed(4)), static_cast<std::uint32_t>(head.fixed(4)), head.fixed(2),
            head.fixed(2)};
  if (!head.is_sound() || part.offset + head.left() > part.whole_size)
    throw Malformed("a part is not within its reading");
  part.bytes = bytes.substr(larder::detail::part_head_size);
  return part;
}

inline std::string values_of(const Part& part, const std::string& whole) {
  return written_by([&](ByteSink& sink) {
    JsonWriter json(sink);
    larder::detail::write_values({0, part.kind, whole.data(), whole.size()}, &larder::detail::Decoders<>::decode, json);
    sink.rewind(json.size());
  });
}

// How the store's name for a batch's first reading starts. Its CRC follows.
inline std::string start_of_name(const Batch& batch) {
  return batch.key.stream + '/' + std::to_string(batch.range.first) + '/';
}

// How many bytes the store has of the reading at which a probe stands, so that a node that has restarted can go on.
inline std::size_t bytes_held(Store& store, const Batch& probe) {
  const std::optional<PartialReading> stored = store.partial_reading(probe.key);
  return stored && stored->name.rfind(start_of_name(probe), 0) == 0 ? from_base64(stored->base64).size() : 0;
}

// Makes the batch one of the whole reading, or else a probe. Returns how many of its bytes the store then has.
inline std::size_t join_part(Store& store, Batch& batch, UnixMs now) {
  const Part& part = *batch.part;
  const Seq seq = batch.range.first;
  const std::string name = start_of_name(batch) + std::to_string(part.crc);
  const PartialReading stored = store.partial_reading(batch.key).value_or(PartialReading());
  std::string whole = stored.name == name ? from_base64(stored.base64) : "";
  const bool was_whole = whole.size() >= part.whole_size;
  if (part.offset <= whole.size()) whole.replace(part.offset, part.bytes.size(), part.bytes);
  const bool is_whole = whole.size() >= part.whole_size;
  const bool is_sound = is_whole && larder::detail::crc32(0, whole.data(), whole.size()) == part.crc;
  if (is_whole && !is_sound) whole.clear();
  // A whole one answers once more, in case its receipt was lost. After that, the parts may be for another database,
  // which gets them only if this one asks for them too.
  store.put_partial_reading(batch.key, {name, was_whole ? "" : to_base64(whole)});
  if (!is_sound) {
    batch.readings.clear();
    batch.range.last = seq - 1;
    return whole.size();
  }
  Reading& reading = batch.readings[0];
  reading.payload = values_of(part, whole);
  reading.stamp_is_guess = reading.stamp != 0 && part.kind == estimated_json_kind;
  if (const std::string_view problem = values_problem(reading.payload); !problem.empty()) {
    batch.rejections.push_back({seq, now, std::string(problem), storable_text(reading.payload)});
    batch.readings.clear();
  }
  return whole.size();
}

}  // namespace larder::server::detail
