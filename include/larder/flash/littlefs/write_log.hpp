// The latest programs of the LittleFS driver, which are not yet in the sectors' files: their bytes in RAM.
//
// The log is cut into pages, and each page is stored as a file. Those with the first page's generation are valid.
//
//   page:    | generation: 4 | record | record | ... | zeros |
//   record:  | size: 1 | offset in the region: 4 | bytes |
#pragma once

#include <string.h>

#include "../../detail/bytes.hpp"

namespace larder {
namespace detail {

class WriteLog {
 public:
  static constexpr uint32_t page_size = 64;  // the largest file that the ESP8266's LittleFS keeps in its directory
  static constexpr uint32_t page_count = 12;

  struct Record {
    uint32_t offset = 0;
    uint32_t size = 0;
    uint32_t at = 0;  // of its bytes, in the log
  };

  uint8_t* page(uint32_t index) { return bytes_ + size_t{page_size} * index; }
  uint32_t generation(uint32_t index = 0) const { return load32(bytes_ + size_t{page_size} * index); }
  uint32_t pages_in_use() const { return pages_; }

  // The pages from this one on differ from their files.
  uint32_t first_unsaved() const { return first_unsaved_; }
  void mark_saved(uint32_t pages) { first_unsaved_ = pages; }

  void restart(uint32_t generation) {
    pages_ = first_unsaved_ = 0;
    add_page(generation);
  }

  // After the first `pages` were filled from their files.
  void resume(uint32_t pages) {
    pages_ = first_unsaved_ = pages;
    last_ = Record();
    for (Record record; next(record);) last_ = record;
    if (last_.at / page_size + 1 != pages_) last_ = Record();
  }

  // Returns how many of the bytes it had room for.
  uint32_t add(uint32_t offset, const uint8_t* data, uint32_t size) {
    const bool continues = last_.size != 0 && offset == last_.offset + last_.size && room() != 0;
    if (!continues && !add_record(offset)) return 0;
    const uint32_t count = smaller(size, room());
    memcpy(bytes_ + end(), data, count);
    last_.size += count;
    bytes_[last_.at - head_size] = static_cast<uint8_t>(last_.size);
    first_unsaved_ = smaller(first_unsaved_, pages_ - 1);
    return count;
  }

  // Steps from a record to the one after, or from a new Record to the first.
  bool next(Record& record) const {
    for (uint32_t at = record.at + record.size; at < pages_ * page_size; at += page_size - at % page_size) {
      if (at % page_size == 0) at += generation_size;
      if (bytes_[at] == 0 || at % page_size + head_size + bytes_[at] > page_size) continue;
      record.size = bytes_[at];
      record.offset = load32(bytes_ + at + 1);
      record.at = at + head_size;
      return true;
    }
    return false;
  }

  // Narrows the offsets from `begin` to `end` to those that records cover. False if none does.
  bool narrow(uint32_t& begin, uint32_t& end) const {
    uint32_t lowest = end;
    uint32_t highest = begin;
    for (Record record; next(record);) {
      const Record part = clip(record, begin, end);
      if (part.size == 0) continue;
      lowest = smaller(lowest, part.offset);
      highest = larger(highest, part.offset + part.size);
    }
    begin = lowest;
    end = highest;
    return begin < end;
  }

  // Puts the logged bytes over what was read from the sectors' files.
  void overlay(uint32_t offset, uint8_t* out, uint32_t size) const {
    for (Record record; next(record);) {
      const Record part = clip(record, offset, offset + size);
      if (part.size != 0) memcpy(out + (part.offset - offset), bytes_ + part.at, part.size);
    }
  }

 private:
  static constexpr uint32_t generation_size = 4;
  static constexpr uint32_t head_size = 5;

  static Record clip(const Record& record, uint32_t begin, uint32_t end) {
    Record part;
    part.offset = larger(record.offset, begin);
    part.size = larger(smaller(record.offset + record.size, end), part.offset) - part.offset;
    part.at = record.at + (part.offset - record.offset);
    return part;
  }

  uint32_t end() const { return last_.at != 0 ? last_.at + last_.size : (pages_ - 1) * page_size + generation_size; }
  uint32_t room() const { return pages_ * page_size - end(); }

  void add_page(uint32_t generation) {
    memset(page(pages_), 0, page_size);
    store32(page(pages_++), generation);
    last_ = Record();
  }

  bool add_record(uint32_t offset) {
    if (room() <= head_size) {
      if (pages_ == page_count) return false;
      add_page(generation());
    }
    const uint32_t at = end();
    store32(bytes_ + at + 1, offset);
    last_.offset = offset;
    last_.size = 0;
    last_.at = at + head_size;
    return true;
  }

  uint8_t bytes_[page_size * page_count] = {};
  uint32_t pages_ = 0;
  uint32_t first_unsaved_ = 0;
  Record last_;  // in the last page, if that has one
};

}  // namespace detail
}  // namespace larder
