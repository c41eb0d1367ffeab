// A number in the header of one of SQLite's files.
#pragma once

#include <cstddef>
#include <cstdint>

namespace larder::cli {

template <typename Bytes>
std::uint32_t big_endian_at(const Bytes& bytes, std::size_t at) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < 4; ++i) number = number << 8U | static_cast<std::uint8_t>(bytes.at(at + i));
  return number;
}

}  // namespace larder::cli
