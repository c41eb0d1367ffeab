#include "inspect/dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace larder::cli {
namespace {

// A header can claim any size. One that claims this many times the dump's is not worth reading blank flash for.
constexpr int64_t most_missing_factor = 64;
constexpr size_t most_journals = 256;

// A place where a journal may start, and the headers that speak for it.
struct Placing {
  int64_t base = 0;
  detail::Layout layout{};
  uint32_t newest = 0;
  size_t votes = 0;

  [[nodiscard]] uint32_t unit() const { return layout.version_and_unit >> 16; }
};

using Placings = std::map<std::tuple<int64_t, uint32_t, uint32_t, uint32_t, uint32_t>, Placing>;

// A header does not say which of its two copies it is, so it votes for both places. The true one gets every vote.
void vote_for_places(const detail::StoredHeader& stored, int64_t at, Placings& placings) {
  const detail::Layout& layout = stored.layout;
  const uint32_t unit = layout.version_and_unit >> 16;
  if (unit == 0 || layout.sector_count == 0) return;
  const int64_t first_copy = at - int64_t{stored.header.ordinal % layout.sector_count} * layout.sector_size;
  for (const int64_t base : {first_copy, first_copy - int64_t{(detail::header_size + unit - 1) / unit} * unit}) {
    Placing& placing = placings[{base, layout.label, layout.sector_size, layout.sector_count, unit}];
    placing = {base, layout, std::max(placing.newest, stored.header.ordinal), placing.votes + 1};
  }
}

std::vector<Placing> placings_by_votes(std::string_view dump, bool& has_newer_format) {
  Placings placings;
  for (size_t at = dump.find("LRDR"); at != std::string_view::npos; at = dump.find("LRDR", at + 1)) {
    detail::StoredHeader stored{};
    dump.copy(reinterpret_cast<char*>(&stored), sizeof stored, at);
    const Status status = stored.decode();
    has_newer_format = has_newer_format || status == Status::newer_format;
    const uint64_t size = uint64_t{stored.layout.sector_size} * stored.layout.sector_count;
    if (status && size / most_missing_factor <= dump.size())
      vote_for_places(stored, static_cast<int64_t>(at), placings);
  }
  std::vector<Placing> sorted;
  for (const auto& entry : placings) sorted.push_back(entry.second);
  // Between equals, the place that is on a sector boundary.
  const auto rank = [](const Placing& placing) { return std::pair(placing.votes, placing.base % 512 == 0); };
  std::stable_sort(sorted.begin(), sorted.end(), [&](const Placing& a, const Placing& b) { return rank(a) > rank(b); });
  return sorted;
}

DumpFlash flash_at(std::string_view dump, const Placing& placing) {
  const detail::Layout& layout = placing.layout;
  DumpFlash flash{
      dump, placing.base, {layout.sector_size, layout.sector_count, static_cast<uint16_t>(placing.unit()), 0xFF}};
  // No header says what erased flash reads as, but the newest sector's footer is still erased.
  std::array<uint8_t, 4> footer{};
  flash.read((placing.newest % layout.sector_count + 1) * layout.sector_size - 4, footer.data(), footer.size());
  if (std::count(footer.begin(), footer.end(), 0) > 2) flash.shape.erased_value = 0;
  return flash;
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

bool FoundJournal::is_named(const std::string& name) const {
  return label == detail::crc32(0, name.data(), name.size()) || name == fmt::format("{:#010x}", label);
}

DumpContents find_journals(std::string_view dump) {
  DumpContents contents;
  std::vector<FoundJournal>& journals = contents.journals;
  for (const Placing& placing : placings_by_votes(dump, contents.has_newer_format)) {
    const DumpFlash flash = flash_at(dump, placing);
    const auto overlaps = [&](const FoundJournal& other) {
      return flash.base < other.flash->end() && other.flash->base < flash.end();
    };
    if (journals.size() == most_journals || std::any_of(journals.begin(), journals.end(), overlaps)) continue;
    FoundJournal& found = journals.emplace_back();
    found.flash = std::make_unique<DumpFlash>(flash);
    found.label = placing.layout.label;
    found.status = found.journal.open(*found.flash, found.label);
  }
  std::sort(journals.begin(), journals.end(),
            [](const FoundJournal& a, const FoundJournal& b) { return a.flash->base < b.flash->base; });
  return contents;
}

}  // namespace larder::cli
