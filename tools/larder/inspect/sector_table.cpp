#include "inspect/sector_table.hpp"

#include <fmt/core.h>

namespace larder::cli {
namespace {

bool is_header_copy_sound(const detail::Ring& ring, uint32_t offset) {
  detail::StoredHeader stored{};
  return ring.read(offset, &stored, sizeof stored) && stored.decode() == Status::ok;
}

std::string describe_sector(const detail::Ring& ring, uint32_t sector) {
  const uint32_t start = ring.start_of(sector);
  detail::SectorHeader header{};
  const Status status = ring.read_any_header(sector, header);
  if (status == Status::foreign)
    return ring.has_no_header(sector) ? "no header: unused or erased" : "DAMAGED: no sound header";
  if (!status) return status.c_str();

  detail::SectorScanner scanner(ring, header);
  scanner.start(ring.entries_begin(), 0, ring.used_end(sector));
  uint32_t readings = 0;
  for (detail::Entry entry{}; scanner.next(entry, nullptr, 0);) readings += entry.head.has(detail::flag_mark) ? 0U : 1U;
  const bool has_both =
      is_header_copy_sound(ring, start) && is_header_copy_sound(ring, start + ring.entries_begin() / 2);
  return fmt::format("ordinal {}, from seq {}, {} readings{}{}", header.ordinal, header.first_seq, readings,
                     has_both ? "" : ", one header copy DAMAGED", scanner.is_at_end() ? "" : ", ends TORN or damaged");
}

}  // namespace

void print_sector_table(const FoundJournal& found) {
  detail::Ring ring;
  ring.assign(found.journal.region(), found.label);
  std::vector<std::string> rows;
  for (uint32_t sector = 0; sector < ring.sector_count(); ++sector) rows.push_back(describe_sector(ring, sector));
  for (size_t first = 0, last = 0; first < rows.size(); first = ++last) {
    while (last + 1 < rows.size() && rows[last + 1] == rows[first]) ++last;
    const std::string place =
        first == last ? fmt::format("sector {}", first) : fmt::format("sectors {}-{}", first, last);
    fmt::print("  {:<16} {}\n", place, rows[first]);
  }
}

}  // namespace larder::cli
