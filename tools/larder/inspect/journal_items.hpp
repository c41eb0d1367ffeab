// Reads a whole journal in a time that grows only as its size does.
//
// A JournalReader finds each sector by walking back from the newest, which suits a chip. A gateway's journal may have
// 100,000 sectors, and those walks would take many minutes. So the journal is read in stretches, each through a copy
// of it whose newest sector is the first one after that stretch.
#pragma once

#include <algorithm>
#include <larder/journal/reader.hpp>
#include <vector>

namespace larder::cli {

// The sectors at which stretches end, oldest first. None of the sectors after one of them holds a seq from before it.
inline std::vector<detail::SectorHeader> stretch_ends(const Journal& journal) {
  constexpr uint32_t stretch_sectors = 16;
  const detail::SectorHeader& newest = journal.state().newest;
  std::vector<detail::SectorHeader> ends;
  uint32_t lowest_seq = newest.first_seq;
  for (uint32_t back = 1; journal.is_open() && back < journal.ring().sector_count(); ++back) {
    detail::SectorHeader header{};
    if (!journal.ring().read_header(newest.ordinal - back, header) || header.stream.value() != journal.stream())
      continue;
    lowest_seq = std::min(lowest_seq, header.first_seq);
    if (back % stretch_sectors == 0 && header.first_seq == lowest_seq) ends.push_back(header);
  }
  std::reverse(ends.begin(), ends.end());
  return ends;
}

// Visits what one JournalReader would give, from the seq `from` on, which is 1 or more.
template <class Visit>
void for_each_journal_item(const Journal& journal, uint32_t from, Visit visit) {
  std::vector<uint8_t> buffer(detail::max_payload_size);
  const auto read_before = [&](const Journal& source, uint64_t end) {
    JournalReader reader(source, from);
    for (JournalItem item{}; from < end && reader.next(item, buffer.data(), buffer.size()); from = item.last + 1) {
      visit(item);
    }
  };
  for (const detail::SectorHeader& end : stretch_ends(journal)) {
    Journal older(journal);
    const_cast<detail::JournalState&>(older.state()).newest = end;  // the copy is ours, and is only read
    read_before(older, end.first_seq);
  }
  read_before(journal, uint64_t{journal.head()} + 1);
}

}  // namespace larder::cli
