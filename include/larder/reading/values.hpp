// Turns a struct into a stored reading, and a stored reading into the JSON of its `values`.
#pragma once

#include "../clock/time.hpp"
#include "fields.hpp"
#include "reading.hpp"

namespace larder {
namespace detail {

template <class T>
using DescribeCall = decltype(void(T()), some<const T>().describe(some<Fields>()), void());

template <class T>
inline bool describes(uint32_t kind, size_t size) {
  Fields fields(nullptr, 0);
  T().describe(fields);
  return fields.kind() == kind && fields.size() == size;
}

template <class T>
struct Packed {
  static_assert(Compiles<DescribeCall, T>::value,
                "A reading needs a default constructor and void describe(larder::Fields&) const: "
                "see larder/reading/fields.hpp");

  // A description that outgrows `bytes` gives a size that append refuses, and one that is unsound gives such a kind.
  // `checked_kind` is the last kind that was found sound, since that check takes a pass for each field.
  [[gnu::noinline]] Reading pack(const T& value, uint64_t stamp, uint32_t& checked_kind) {
    Fields fields(bytes, sizeof bytes);
    value.describe(fields);
    if (fields.kind() != checked_kind && is_sound(fields)) checked_kind = fields.kind();
    const uint32_t kind = fields.kind() == checked_kind ? checked_kind : unsound_kind;
    return Reading{stamp, kind, bytes, fields.size() <= sizeof bytes ? fields.size() : ~size_t{0}};
  }

  // The stored values are read back by the description of a T that has none.
  static bool is_sound(const Fields& fields) {
    for (size_t i = 0; i + 1 < fields.count(); ++i) {
      Fields check(nullptr, 0, i);
      T().describe(check);
      if (check.has_repeated_name()) return false;
    }
    return describes<T>(fields.kind(), fields.size());
  }

  uint8_t bytes[sizeof(T) + 16];  // bit-fields and computed fields take more than they do in the struct
};

// Writes `reading` if it is of a kind that it knows; otherwise writes nothing and returns false.
using Decoder = bool (*)(const Reading& reading, JsonWriter& json);

// For a reading that is known to be a T.
template <class T>
bool decode_as(const Reading& reading, JsonWriter& json) {
  Fields fields(static_cast<const uint8_t*>(reading.data), reading.size, json.put('{'));
  T().describe(fields);
  json.put('}');
  return true;
}

template <class... Types>
struct Decoders {
  static bool decode(const Reading& /*reading*/, JsonWriter& /*json*/) { return false; }
};

template <class First, class... Rest>
struct Decoders<First, Rest...> {
  static bool decode(const Reading& reading, JsonWriter& json) {
    return describes<First>(reading.kind, reading.size) ? decode_as<First>(reading, json)
                                                        : Decoders<Rest...>::decode(reading, json);
  }
};

// `time` is that of the reading's stamp. It counts as an estimate if the caller said that the stamp was a guess.
inline Time as_vouched_for(Time time, const Reading& reading) {
  if (reading.kind == estimated_json_kind && time.quality == TimeQuality::synced) time.quality = TimeQuality::estimated;
  return time;
}

[[gnu::noinline]] inline void write_as_bytes(const Reading& reading, JsonWriter& json) {
  json.member("{\"kind\":", reading.kind).raw(",\"base64\":\"");
  json.base64(static_cast<const uint8_t*>(reading.data), reading.size).raw("\"}");
}

// A reading that this firmware cannot read goes as its bytes. It is never read as something else.
inline void write_values(const Reading& reading, Decoder decoder, JsonWriter& json) {
  if (is_json_kind(reading.kind)) {
    json.raw(static_cast<const char*>(reading.data), reading.size);
  } else if (!decoder(reading, json)) {
    write_as_bytes(reading, json);
  }
}

inline size_t json_size_of(const Reading& reading, Decoder decoder) {
  JsonWriter counter(nullptr, 0);
  write_values(reading, decoder, counter);
  return counter.size();
}

}  // namespace detail
}  // namespace larder
