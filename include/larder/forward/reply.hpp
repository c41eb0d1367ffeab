// Reads what the receiver sends down: a receipt, or a time answer.
#pragma once

#include "../json/scanner.hpp"
#include "coverage.hpp"

namespace larder {
namespace detail {

// A member that is missing, or is not of its form, keeps its value here.
struct Reply {
  static constexpr uint64_t absent = ~uint64_t{0};

  uint64_t stream = absent;
  uint64_t token = absent;
  uint64_t first = absent;
  uint64_t last = absent;
  uint64_t through = absent;
  uint64_t now = absent;

  bool has_range() const { return last < 0xFFFFFFFFU && first - 1 <= last; }
  SeqRange range() const { return SeqRange{static_cast<uint32_t>(first), static_cast<uint32_t>(last)}; }
};

// False unless the whole payload is a JSON object.
inline bool read_reply(const void* payload, size_t size, Reply& reply) {
  JsonScanner scanner(payload, size);
  JsonText key;
  JsonText value;
  while (scanner.next(key, value)) {
    if (key.is("\"stream\"")) value.to_id(reply.stream);
    if (key.is("\"token\"")) value.to_id(reply.token);
    if (key.is("\"first\"")) value.to_number(reply.first);
    if (key.is("\"last\"")) value.to_number(reply.last);
    if (key.is("\"through\"")) value.to_number(reply.through);
    if (key.is("\"now\"")) value.to_number(reply.now);
  }
  return scanner.is_sound();
}

}  // namespace detail
}  // namespace larder
