#include "inspect/sector_table.hpp"

#include <fmt/core.h>

namespace larder::cli {
namespace {

struct Contents {
  uint32_t readings = 0;
  bool ends_well = false;
};

Contents contents_of(const detail::Sectors& sectors, const detail::Sector& sector) {
  Contents contents;
  detail::EntryReader entries(sectors, sector);
  while (entries.next()) contents.readings += entries.entry().is_reading() ? 1U : 0U;
  contents.ends_well = entries.next_position().offset >= entries.used_end();
  return contents;
}

bool are_header_copies_alike(const detail::Sectors& sectors, const detail::SectorHeader& header) {
  const uint32_t size = header.version() == 1 ? detail::format1::header_size : detail::header_size;
  std::string first(size, '\0');
  std::string second(size, '\0');
  const uint32_t start = sectors.start_of(header.place);
  return sectors.read(start, first.data(), size) &&
         sectors.read(start + sectors.whole_units(size), second.data(), size) && first == second;
}

// Empty for a sector of another journal.
std::string describe_sector(const detail::Sectors& sectors, uint32_t place, uint32_t label) {
  detail::SectorHeader header{};
  const Status status = sectors.read_header(place, header);
  if (status == Status::foreign) {
    return sectors.is_unused(sectors.start_of(place), detail::header_size) ? "no header: unused or erased"
                                                                           : "DAMAGED: no sound header";
  }
  if (!status) return status.c_str();
  if (header.label != label) return "";
  detail::Sector sector{};
  sector.take(header);
  const Contents contents = contents_of(sectors, sector);
  return fmt::format("ordinal {}, from seq {}, {} readings{}{}", header.ordinal, header.first_seq - header.base,
                     contents.readings, are_header_copies_alike(sectors, header) ? "" : ", one header copy DAMAGED",
                     contents.ends_well ? "" : ", ends TORN or damaged");
}

}  // namespace

void print_sector_table(const FoundJournal& found) {
  const detail::Sectors sectors(found.journal.region());
  std::vector<std::string> rows;
  rows.reserve(sectors.sector_count());
  for (uint32_t place = 0; place < sectors.sector_count(); ++place)
    rows.push_back(describe_sector(sectors, place, found.label));
  for (size_t first = 0, last = 0; first < rows.size(); first = ++last) {
    while (last + 1 < rows.size() && rows[last + 1] == rows[first]) ++last;
    const std::string place =
        first == last ? fmt::format("sector {}", first) : fmt::format("sectors {}-{}", first, last);
    if (!rows[first].empty()) fmt::print("  {:<16} {}\n", place, rows[first]);
  }
}

}  // namespace larder::cli
