// Writes a C struct's description as a JSON object. A lane packs that as it does a C++ struct's.
#pragma once

#include <larder/larder.h>

#include <larder/reading/fields.hpp>

struct larder_fields {
  larder_fields(char* buffer, size_t capacity) : json(buffer, capacity) {}

  // Starts a member, or an item of an array if `name` is null. Its value is to be written next.
  larder::JsonWriter& next(const char* name) {
    if (!is_first) json.put(',');
    is_first = false;
    if (name == nullptr) return json;
    larder::detail::write_text(json, reinterpret_cast<const uint8_t*>(name), strlen(name));
    return json.put(':');
  }

  // On some chips a double is a float.
  template <class Real>
  void real(const char* name, Real value) {
    uint32_t single = 0;
    uint64_t wide = 0;
    constexpr bool is_single = sizeof value == sizeof single;
    memcpy(is_single ? static_cast<void*>(&single) : &wide, &value, sizeof value);
    if (is_single) return larder::detail::write_float(next(name), single);
    larder::detail::write_double(next(name), wide);
  }

  larder::JsonWriter json;
  bool is_first = true;  // in the object or the array
};
