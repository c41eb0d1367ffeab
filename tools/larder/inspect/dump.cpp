#include "inspect/dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <larder/journal/name.hpp>
#include <larder/node/config.hpp>
#include <map>
#include <set>
#include <tuple>

namespace larder::cli {
namespace {

// A header can claim any size. One that claims this many times the dump's is not worth reading blank flash for.
constexpr int64_t most_missing_factor = 64;
constexpr size_t most_journals = 256;

// A place where a region may start, and the headers that speak for it. In format 1 each journal is a region of its own.
struct Placing {
  int64_t base = 0;
  detail::SectorHeader newest{};
  uint32_t sector_count = 0;
  size_t votes = 0;

  [[nodiscard]] bool is_format_1() const { return newest.version() == 1; }
};

using Placings = std::map<std::tuple<int64_t, uint32_t, uint32_t, uint32_t>, Placing>;

// Returns ok, foreign or newer_format.
Status read_header_at(std::string_view dump, size_t at, detail::SectorHeader& header) {
  header = {};
  dump.copy(reinterpret_cast<char*>(&header), sizeof header, at);
  const Status status = header.decode_common();
  if (status != Status::other_layout) return status ? Status(header.decode_rest()) : status;
  if (detail::format1::convert(header) != Status::ok) return Status::foreign;
  header.place = header.ordinal % header.sector_count;
  return Status::ok;
}

// A header does not say which of its two copies it is, so it votes for both places. The true one gets every vote.
void vote_for_places(const detail::SectorHeader& header, int64_t at, Placings& placings) {
  const bool is_format_1 = header.version() == 1;
  const uint32_t unit = std::max<uint32_t>(header.unit(), 1);
  const uint32_t size = is_format_1 ? detail::format1::header_size : detail::header_size;
  const auto age = [is_format_1](const detail::SectorHeader& one) {
    return std::pair(is_format_1 ? one.ordinal : one.turn, one.place);
  };
  const int64_t first_copy = at - int64_t{header.place} * header.sector_size;
  for (const int64_t base : {first_copy, first_copy - int64_t{(size + unit - 1) / unit} * unit}) {
    Placing& placing = placings[{base, is_format_1 ? header.label : 0, header.sector_size, header.version_and_unit}];
    if (placing.votes++ == 0 || age(header) > age(placing.newest)) placing.newest = header;
    placing.base = base;
    placing.sector_count = std::max(placing.sector_count, header.sector_count);
  }
}

std::vector<Placing> placings_by_votes(std::string_view dump, bool& has_newer_format) {
  Placings placings;
  for (size_t at = dump.find("LRDR"); at != std::string_view::npos; at = dump.find("LRDR", at + 1)) {
    detail::SectorHeader header{};
    const Status status = read_header_at(dump, at, header);
    has_newer_format = has_newer_format || status == Status::newer_format;
    const uint64_t size = uint64_t{header.sector_size} * header.sector_count;
    if (status && header.place < header.sector_count && size / most_missing_factor <= dump.size())
      vote_for_places(header, static_cast<int64_t>(at), placings);
  }
  std::vector<Placing> sorted;
  for (const auto& entry : placings) sorted.push_back(entry.second);
  // A region of format 2 takes in the sectors of format 1 that lie in it. Between equals, a sector boundary wins.
  const auto rank = [](const Placing& placing) {
    return std::tuple(!placing.is_format_1(), placing.votes, placing.base % 512 == 0);
  };
  std::stable_sort(sorted.begin(), sorted.end(), [&](const Placing& a, const Placing& b) { return rank(a) > rank(b); });
  return sorted;
}

DumpFlash flash_at(std::string_view dump, const Placing& placing) {
  const detail::SectorHeader& newest = placing.newest;
  DumpFlash flash{
      dump, placing.base, {newest.sector_size, placing.sector_count, static_cast<uint16_t>(newest.unit()), 0xFF}};
  // No header says what erased flash reads as, but the newest sector's footer is still erased.
  std::array<uint8_t, 4> footer{};
  flash.read((newest.place + 1) * newest.sector_size - 4, footer.data(), footer.size());
  if (std::count(footer.begin(), footer.end(), 0) > 2) flash.shape.erased_value = 0;
  return flash;
}

std::set<uint32_t> labels_in(DumpFlash flash, const Placing& placing) {
  std::set<uint32_t> labels = {placing.newest.label};
  const detail::Sectors sectors(flash);
  detail::SectorHeader header{};
  for (uint32_t place = 0; place < sectors.sector_count() && !placing.is_format_1(); ++place) {
    if (sectors.read_header(place, header) == Status::ok) labels.insert(header.label);
  }
  return labels;
}

FoundJournal open_journal(const DumpFlash& flash, uint32_t label) {
  FoundJournal found;
  found.flash = std::make_unique<DumpFlash>(flash);
  found.label = label;
  found.status = found.journal.open(*found.flash, label);
  char name[max_name_size + 1];
  if (found.status && detail::read_name(found.journal.chain(), name) && is_valid_name(name)) found.name = name;
  return found;
}

}  // namespace

bool DumpFlash::read(uint32_t offset, void* out, size_t size) const {
  auto* bytes = static_cast<uint8_t*>(out);
  for (size_t i = 0; i < size; ++i) {
    const size_t at = static_cast<size_t>(base + offset) + i;
    bytes[i] = at < dump.size() ? static_cast<uint8_t>(dump[at]) : shape.erased_value;
  }
  return true;
}

bool FoundJournal::is_named(const std::string& wanted) const {
  return label == detail::label_of(wanted.c_str()) || wanted == fmt::format("{:#010x}", label);
}

DumpContents find_journals(std::string_view dump) {
  DumpContents contents;
  std::vector<FoundJournal>& journals = contents.journals;
  for (const Placing& placing : placings_by_votes(dump, contents.has_newer_format)) {
    const DumpFlash flash = flash_at(dump, placing);
    const auto overlaps = [&](const FoundJournal& other) {
      return flash.base < other.flash->end() && other.flash->base < flash.end();
    };
    if (std::any_of(journals.begin(), journals.end(), overlaps)) continue;
    for (const uint32_t label : labels_in(flash, placing)) {
      if (journals.size() < most_journals) journals.push_back(open_journal(flash, label));
    }
    if (journals.size() == most_journals) break;
  }
  const auto order = [](const FoundJournal& found) { return std::pair(found.flash->base, !found.is_named("$clock")); };
  std::stable_sort(journals.begin(), journals.end(),
                   [&](const FoundJournal& a, const FoundJournal& b) { return order(a) < order(b); });
  return contents;
}

}  // namespace larder::cli
