// Turns arbitrary bytes into a flash image whose checksums mostly hold, so that a fuzzer gets past them.
#pragma once

#include "journal/chip.hpp"
#include "journal/promises.hpp"

namespace larder::test {

constexpr uint32_t fuzzed_label = 0xBF28CD64;  // as in the fixtures, which are the seeds

// The entries that follow one another from the start of a sector of format 1.
inline void mend_format_1(const FlashRegion& region, uint8_t* sector) {
  namespace old = detail::format1;
  const uint32_t seed = detail::load32(sector + 20) + detail::load32(sector + 40) * region.sector_size();
  uint32_t offset = 2 * region.whole_units(old::header_size);
  while (offset + old::head_size < region.sector_size()) {
    uint8_t* entry = sector + offset;
    const old::EntryHead head = {detail::load32(entry)};
    const uint32_t size = old::head_size + head.body_size() + detail::crc_size;
    if (head.word == 0 || offset + size > region.sector_size()) return;
    // One check byte in sixteen asks to be left wrong.
    if (entry[4] % 16 != 7) entry[4] = head.check();
    detail::seal(entry, seed + offset, size);
    offset += size;
    if (!head.has(old::flag_more)) offset = region.whole_units(offset);
  }
}

inline void mend_format_2(const FlashRegion& region, uint8_t* sector) {
  detail::seal(sector, 0, detail::header_size);
  detail::SectorHeader header{};
  std::memcpy(&header, sector, sizeof header);
  detail::Sector summary{};
  summary.take(header);
  const detail::Sectors sectors(region);
  uint32_t index = 0;
  for (uint32_t offset = sectors.entries_begin(); offset + detail::min_reading_size < sectors.entries_end();) {
    uint8_t* entry = sector + offset;
    const detail::Entry head = {static_cast<detail::Form>(entry[1] & 7), false, (entry[1] & 8) != 0, 0, 0};
    const uint32_t body_size = entry[0] % 127U;
    const uint32_t covered = detail::short_head_size + body_size;
    if (offset + covered + detail::crc_size > sectors.entries_end() || entry[0] == 0xFF) return;
    const uint32_t seed = summary.seed + offset;
    std::array<uint8_t, detail::long_head_size> bytes{};
    detail::encode_head(bytes.data(), head, body_size, index, seed);
    std::memcpy(entry, bytes.data(), detail::short_head_size);
    detail::store32(entry + covered, detail::crc32(seed, entry, covered) ^ detail::scramble_index(index));
    index += head.is_reading() ? 1U : 0U;
    offset = region.whole_units(offset + covered + detail::crc_size);
  }
}

// The input's length picks the geometry. A sector that starts with an L gets sound checksums.
inline Chip chip_from(std::string_view input) {
  constexpr std::array<FlashGeometry, 4> shapes = {
      {{512, 3, 1, 0xFF}, {512, 3, 4, 0}, {512, 2, 1, 0xFF}, {512, 3, 32, 0xFF}}};
  const FlashGeometry& shape = shapes[input.size() % shapes.size()];
  Chip chip({"", shape, false});
  std::vector<uint8_t>& bytes = chip.flash().bytes();
  input.copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
  for (uint8_t* sector = bytes.data(); sector != bytes.data() + bytes.size(); sector += shape.sector_size) {
    if (sector[0] != 'L') continue;
    const bool is_format_1 = sector[4] == 1;
    if (sector[1] == 'R') {
      detail::store32(sector + 4, (is_format_1 ? 1 : detail::format_version) | uint32_t{shape.program_size} << 16);
      detail::store32(sector + (is_format_1 ? 12 : 60), is_format_1 ? shape.sector_count : shape.sector_size);
    }
    sector[1] = 'R';
    detail::store32(sector + 56, detail::crc32(0, sector, 56));
    is_format_1 ? mend_format_1(chip.region(), sector) : mend_format_2(chip.region(), sector);
  }
  return chip;
}

}  // namespace larder::test
