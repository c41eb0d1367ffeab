// Notes are what the rest of a node has to remember, and has no other place for: a full lane can write nothing itself.
// A page of them goes in the clock's journal just before each of its entries, so only the newest page has to be kept.
//
// A note is a struct of words. It is stored as their count and then each of them, all as varints, without the zeros at
// its end.
#pragma once

#include "clock_entry.hpp"

namespace larder {
namespace detail {

constexpr uint32_t notes_kind = 3;  // a release that changes a note's struct has to change this
constexpr size_t max_page_size = 232;

class NoteSource {
 public:
  // Calls put_note() for each. One that finds no room is left out, so the most needed comes first.
  virtual void write_notes(ByteSink& page) const = 0;

 protected:
  ~NoteSource() = default;
};

[[gnu::noinline]] inline void put_note(ByteSink& page, const void* note, size_t size) {
  const uint8_t* const bytes = static_cast<const uint8_t*>(note);
  const size_t start = page.size();
  while (size != 0 && bytes[size - 1] == 0) --size;
  put_varint(page, (size + 3) / 4);
  for (size_t at = 0; at < size; at += 4) put_varint(page, load32(bytes + at));
  if (!page.fits()) page.rewind(start);
}

// For the `entry` that follows, the page leaves `spare` bytes of a sector. Returns end if there are no notes, or else
// what the append does.
[[gnu::noinline]] inline Status append_notes(Journal& journal, const ClockEntry& entry, const NoteSource& source,
                                             uint32_t spare) {
  char bytes[max_page_size] = {};
  ByteSink page(bytes, smaller(journal.max_reading_size() - static_cast<size_t>(spare), sizeof bytes));
  source.write_notes(page);
  const size_t size = page.size();
  page.put(0);
  // Every release takes a reading of 12 bytes, or of 32 to 104, for a sync point.
  const Reading reading = {entry.written, notes_kind, bytes, size < 32 ? 31 : larger<size_t>(size, 105)};
  return size != 0 ? journal.append(&reading) : Status::end;
}

// Looks in the page at `seq` for notes with the first word that `note` has, and fills in the others, which must be
// zeros. A later note may add to an earlier one. False if there is none.
[[gnu::noinline]] inline bool read_note(const Journal& journal, uint32_t seq, void* note, size_t size) {
  uint8_t* const bytes = static_cast<uint8_t*>(note);
  char page[max_page_size];
  JournalItem item;
  if (!JournalReader(journal, seq).next(item, page, sizeof page) || item.gap != Gap::none ||
      item.reading.kind != notes_kind || item.reading.data == nullptr)
    return false;
  MemorySource words(page, item.reading.size);
  bool is_found = false;
  for (int count = 0; (count = words.get()) > 0;) {
    const bool is_wanted = static_cast<uint32_t>(read_varint(words)) == load32(bytes);
    for (size_t at = 4; --count != 0; at += 4) {
      const uint32_t word = static_cast<uint32_t>(read_varint(words));
      if (is_wanted && at < size) store32(bytes + at, word);
    }
    is_found = is_found || is_wanted;
  }
  return is_found;
}

}  // namespace detail
}  // namespace larder
