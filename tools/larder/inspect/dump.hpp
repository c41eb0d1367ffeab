// Finds the journals in a flash dump by their sector headers, wherever they lie, and opens them.
#pragma once

#include <larder/journal/reader.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/journal_items.hpp"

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
  std::unique_ptr<DumpFlash> flash;  // the journal points at it
  uint32_t label = 0;
  Journal journal;
  Status status;

  // `name` is a lane's, or a label written as 0x and eight hex digits.
  [[nodiscard]] bool is_named(const std::string& name) const;

  template <class Visit>
  void for_each_item(uint32_t from, Visit visit) const {
    for_each_journal_item(journal, from, visit);
  }
};

struct DumpContents {
  std::vector<FoundJournal> journals;  // in the order of their places
  bool has_newer_format = false;
};

// The result refers to `dump`.
DumpContents find_journals(std::string_view dump);

}  // namespace larder::cli
