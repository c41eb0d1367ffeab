// Where readings are appended. Appending writes to flash and never calls the MQTT client.
#pragma once

#include "../json/scanner.hpp"
#include "bundle.hpp"
#include "lane_base.hpp"

namespace larder {

// `Types` are the structs that this lane can send as JSON: today's, and any older one that earlier firmware may
// have left on flash.
// Each append returns ok, full, too_large, not_begun or flash_error, or else bad_description or bad_json. On ok the
// reading is on flash, with the seq journal().head(). Anything else is counted as refused.
template <class... Types>
class Lane : public LaneBase {
 public:
  explicit Lane(const LaneOptions& options) : LaneBase(options, &detail::Decoders<Types...>::decode) {}

  // Appends a struct that was measured just now.
  template <class T>
  Status append(const T& value) {
    return append(value, stamp());
  }

  // Appends a struct that was measured earlier. `when` is from stamp(), or at_unix_ms().
  template <class T>
  Status append(const T& value, Stamp when) {
    require_listed<T>();
    detail::Packed<T> packed;
    const Reading reading = packed.pack(value, when, checked_kind_);
    return store(&reading, 1, &detail::decode_as<T>);
  }

  // Appends the bundle's readings in one write, and empties it if that succeeds.
  template <class T, size_t Capacity>
  Status append_all(Bundle<T, Capacity>& bundle) {
    require_listed<T>();
    const Status status = store(bundle.readings(), bundle.size(), &detail::decode_as<T>);
    if (status) bundle.clear();
    return status;
  }

  // Appends one JSON object, which arrives byte for byte.
  Status append_json(const char* text) { return append_json(text, strlen(text), stamp()); }

  // No stamp is as small as a size, so `when` may be either.
  Status append_json(const char* text, Stamp when) {
    const bool is_size = when - 1 < 0x100000;
    size_t size = 0;
    while (!(is_size && size == when) && text[size] != 0) ++size;
    return append_json(text, size, is_size ? stamp() : when);
  }

  // For Arduino's String, std::string and the like.
  template <class Text, class = decltype(static_cast<const Text*>(nullptr)->c_str())>
  Status append_json(const Text& text) {
    return append_json(text.c_str(), text.length(), stamp());
  }

  template <class Text, class = decltype(static_cast<const Text*>(nullptr)->c_str())>
  Status append_json(const Text& text, Stamp when) {
    return append_json(text.c_str(), when);
  }

  Status append_json(const char* text, size_t size, Stamp when) {
    const Reading reading = {when, json_kind, text, size};
    return append_all_json(&reading, 1);
  }

  // Appends several in one write, all or none. Each has the kind json_kind, or estimated_json_kind if its time is only
  // a guess.
  Status append_all_json(const Reading* readings, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (!is_json_kind(readings[i].kind) || !is_json_object(readings[i].data, readings[i].size)) {
        return refuse(Status::bad_json, count);
      }
    }
    return store(readings, count);
  }

  // Appends raw bytes, which arrive as {"kind":0,"base64":"..."}.
  Status append_bytes(const void* data, size_t size) { return append_bytes(data, size, stamp()); }

  Status append_bytes(const void* data, size_t size, Stamp when) {
    const Reading reading = {when, bytes_kind, data, size};
    return store(&reading, 1);
  }

 private:
  template <class T>
  static void require_listed() {
    static_assert(detail::IsOneOf<T, Types...>::value,
                  "List this reading's type on its lane, as in larder::Node<Soil> or larder::Lane<Soil>, "
                  "so that it can be sent after a reboot");
  }

  uint32_t checked_kind_ = 0;
};

}  // namespace larder
