// Finds the journals in a flash dump by their sector headers, wherever they lie, and opens them.
#pragma once

#include <larder/journal/reader.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace larder::cli {

// A read-only flash driver over part of a dump. Whatever lies outside the dump reads as blank.
struct DumpFlash {
  std::string_view dump;
  int64_t base;
  FlashGeometry shape;

  [[nodiscard]] int64_t end() const { return base + int64_t{shape.sector_size} * shape.sector_count; }
  [[nodiscard]] bool is_cut_short() const { return base < 0 || end() > static_cast<int64_t>(dump.size()); }

  [[nodiscard]] FlashGeometry geometry() const { return shape; }
  bool read(uint32_t offset, void* out, size_t size) const;
  static bool program(uint32_t /*offset*/, const void* /*data*/, size_t /*size*/) { return false; }
  static bool erase(uint32_t /*sector*/) { return false; }
};

struct FoundJournal {
  static constexpr size_t max_text_size = 65536;  // no node sends a larger reading

  std::unique_ptr<DumpFlash> flash;  // the journal points at it
  uint32_t label = 0;
  std::string name;  // empty if the dump does not hold it
  Journal journal;
  Status status;

  // `wanted` is a lane's, or a label written as 0x and eight hex digits.
  [[nodiscard]] bool is_named(const std::string& wanted) const;

  template <class Visit>
  void for_each_item(uint32_t from, Visit visit) const {
    std::vector<uint8_t> buffer(max_text_size);
    JournalReader reader(journal, from);
    for (JournalItem item{}; reader.next(item, buffer.data(), buffer.size());) {
      if (item.gap == Gap::none && item.reading.data == nullptr) item.gap = Gap::damaged;
      visit(item);
    }
  }
};

struct DumpContents {
  std::vector<FoundJournal> journals;  // in the order of their regions
  bool has_newer_format = false;
};

// The result refers to `dump`.
DumpContents find_journals(std::string_view dump);

}  // namespace larder::cli
