// The receiver's answers in JSON, and the request for the time.
#pragma once

#include "../json/scanner.hpp"
#include "../json/writer.hpp"
#include "reply.hpp"

namespace larder {
namespace detail {

inline void write_json_time_request(ByteSink& sink, uint32_t token) {
  JsonWriter json(sink);
  sink.rewind(json.raw("{\"token\":\"").hex(token).raw("\"}").size());
}

// False unless the whole payload is a JSON object. A member that is not of its form counts as missing.
inline bool read_json_reply(const void* payload, size_t size, Reply& reply) {
  enum Member : uint8_t { stream, token, now, first, last, through, others, parts, member_count };
  uint64_t members[member_count];
  memset(members, 0xFF, sizeof members);
  JsonScanner scanner(payload, size);
  JsonText key;
  JsonText value;
  while (scanner.next(key, value)) {
    // The last member decides. It may be a checksum with a byte changed, lost or gained.
    reply.has_checksum = key.size == 5 && value.size - 9 < 3 && (key.data[1] == 'c' || key.data[3] == 'c');
    const char* name = "\"stream\"\0\"token\"\0\"now\"\0\"first\"\0\"last\"\0\"through\"\0\"others\"\0\"parts\"";
    for (size_t i = 0; i < member_count; ++i, name += strlen(name) + 1) {
      if (!key.is(name)) continue;
      if (i <= token) {
        value.to_id(members[i]);
      } else {
        value.to_number(members[i]);
      }
    }
  }
  const auto small = [&members](Member member) {
    return members[member] >> 32 == 0 ? static_cast<uint32_t>(members[member]) : uint32_t{Reply::absent};
  };
  reply.stream = members[stream];
  reply.token = members[token];
  reply.now = static_cast<int64_t>(members[now]);
  reply.range = SeqRange{small(first), small(last)};
  reply.through = small(through);
  reply.parts = small(parts);
  reply.tells_of_others = small(others) != Reply::absent && small(others) != 0;
  return scanner.is_sound();
}

}  // namespace detail
}  // namespace larder
