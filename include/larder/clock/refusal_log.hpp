// Keeps the refusals of a node's lanes on flash. A full lane has no room for that, so each untold note goes in the
// clock's journal, just before each of its entries.
#pragma once

#include "../journal/reader.hpp"
#include "refusals.hpp"

namespace larder {
namespace detail {

class RefusalLog {
 public:
  void add(Refusals& lane) {
    lane.next = first_;
    first_ = &lane;
  }

  // Null for a lane that the firmware lacks.
  Refusals* of(uint32_t label) const {
    Refusals* lane = first_;
    while (lane != nullptr && lane->journal->chain().label != label) lane = lane->next;
    return lane;
  }

  template <class Call>
  void for_each_untold(Call call) const {
    for (Refusals* lane = first_; lane != nullptr; lane = lane->next) {
      for (RefusalNote& note : lane->notes) {
        if (note.is_untold()) call(*lane, note);
      }
    }
  }

  Refusals* first() const { return first_; }

  // How many entries append_to() would write.
  uint32_t size() const {
    uint32_t count = 0;
    for_each_untold([&count](const Refusals& /*lane*/, const RefusalNote& /*note*/) { ++count; });
    return count;
  }

  // Returns how many entries it wrote.
  [[gnu::noinline]] uint8_t append_to(Journal& journal, uint64_t stamp, uint32_t kind) const {
    uint8_t written = 0;
    for_each_untold([&](const Refusals& lane, const RefusalNote& note) {
      Entry entry = {lane.journal->chain().label, note};
      convert_words(&entry, words_size);
      const Reading reading = {stamp, kind, &entry, stored_size};
      if (written < most_written && journal.append(&reading)) ++written;
    });
    return written;
  }

  // A note that has been told since it was written is told again, which does no harm.
  [[gnu::noinline]] void load(const Journal& journal) const {
    JournalReader reader(journal, journal.delivered() + 1);
    Entry entry = Entry();
    for (JournalItem item; reader.next(item, &entry, stored_size);) {
      convert_words(&entry, words_size);
      Refusals* const lane = item.gap == Gap::none && item.reading.size == stored_size ? of(entry.label) : nullptr;
      entry.note.state = RefusalNote::State::owed;
      if (lane != nullptr) lane->note_for(entry.note.cause) = entry.note;
    }
  }

 private:
  struct Entry {
    uint32_t label;
    RefusalNote note;
  };

  static constexpr size_t words_size = 16;
  static constexpr size_t stored_size = 19;
  static constexpr uint8_t most_written = 7;  // that a clock's entry can count

  Refusals* first_ = nullptr;
};

}  // namespace detail
}  // namespace larder
