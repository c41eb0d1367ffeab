// Turns arbitrary bytes into a flash image whose checksums mostly hold, so that a fuzzer gets past them.
#pragma once

#include "journal/chip.hpp"
#include "journal/promises.hpp"

namespace larder::test {

constexpr uint32_t fuzzed_label = 0xBF28CD64;  // as in the fixtures, which are the seeds

// The entries that follow one another from the start of a sector.
inline void mend_entries(const FlashRegion& region, const detail::SectorHeader& header, uint8_t* sector) {
  uint32_t offset = 2 * region.whole_units(detail::header_size);
  while (offset + detail::head_size < region.sector_size()) {
    uint8_t* entry = sector + offset;
    const detail::EntryHead head(detail::load32(entry));
    if (head.value() == 0 || offset + head.size() > region.sector_size()) return;
    const uint32_t covered = head.size() - detail::crc_size;
    // One check byte in sixteen asks to be left wrong.
    if (entry[4] % 16 != 7) entry[4] = head.check();
    detail::store32(entry + covered,
                    detail::crc32(detail::entry_seed(header, region.sector_size(), offset), entry, covered));
    offset += head.size();
    if (!head.has(detail::flag_packed)) offset = region.whole_units(offset);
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
    if (sector[1] == 'R') {
      detail::store32(sector + 4, detail::format_version | uint32_t{shape.program_size} << 16);
      detail::store32(sector + 12, shape.sector_count);
    }
    sector[1] = 'R';
    detail::store32(sector + 56, detail::crc32(0, sector, 56));
    detail::StoredHeader stored{};
    std::memcpy(&stored, sector, sizeof stored);
    stored.decode();
    mend_entries(chip.region(), stored.header, sector);
  }
  return chip;
}

}  // namespace larder::test
