// Compact batches that stand for far more than their size. Their readings have no values, so a record is one byte.
#pragma once

#include <larder/server/compact_batch.hpp>

namespace larder::test {

inline std::string shape_of_size(size_t size) { return "{\"" + std::string(size - 7, 'k') + "\":[]}"; }

// `records` readings of that shape, from seq `first`. The first record tells the shape, or only names it.
inline std::string repeating_batch(const std::string& shape, bool tells_shape, std::uint32_t first,
                                   std::uint8_t records) {
  namespace compact = detail::compact;
  return server::detail::written_by([&](JsonWriter& bytes) {
    detail::put_fixed(bytes, compact::unchecked | unsigned{records} << 8, 3);
    detail::put_fixed(bytes, first, compact::token_size);
    detail::put_fixed(bytes, 1, sizeof(std::uint64_t));
    detail::put_varint(bytes, first);
    detail::put_varint(bytes, records);
    const compact::Body body = tells_shape ? compact::Body::whole_shape : compact::Body::named_shape;
    bytes.put(1).put(
        static_cast<char>(static_cast<int>(compact::Dating::none) | static_cast<int>(body) << compact::body_shift));
    if (tells_shape) bytes.raw(shape.data(), shape.size()).put(0);
    if (!tells_shape) detail::put_fixed(bytes, detail::crc32(0, shape.data(), shape.size()), 4);
    for (int record = 1; record < records; ++record) bytes.put(0);
  });
}

}  // namespace larder::test
