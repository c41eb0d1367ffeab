// The readings that a node's lanes have turned away, until the database has heard of them.
//
// A full lane has no room to record this, so the notes go in the clock's journal, just before each of its entries.
// One is due each time that a count has doubled in this run. So a power cut forgets half at most, and a million
// refusals cost twenty writes.
#pragma once

#include "../forward/refusal.hpp"
#include "../journal/reader.hpp"

namespace larder {
namespace detail {

class Refusals {
 public:
  // A note is one lane's refusals for one cause. Further ones are not recorded until one of these has been told.
  static constexpr size_t capacity = has_more_lanes ? 4 : 2;

  enum class State : uint8_t {
    owed,   // worth a message of its own
    grown,  // goes with the lane's next batch
    sent,
    told,  // kept while the lane's head stays, since the database knows it by that seq
  };

  // All before sent_id is as on flash.
  struct Note {
    uint32_t label;  // the lane's
    uint32_t after;
    uint32_t until;
    uint32_t count;  // 0 if the place is free
    RefusalCause cause;
    State state;
    uint16_t sent_id;
    uint32_t in_this_run;
  };

  // True if the notes are due on flash.
  bool add(uint32_t label, uint32_t head, RefusalCause cause, uint32_t count) {
    Note* note = nullptr;
    for (Note& each : notes_) {
      const bool is_same = each.count != 0 && each.label == label && each.cause == cause;
      if (is_same || each.count == 0 || (note == nullptr && each.state == State::told)) note = &each;
      if (is_same) break;
    }
    if (note == nullptr) return false;
    const bool goes_on = note->count != 0 && note->label == label && note->cause == cause &&
                         (note->state != State::told || note->until == head);
    if (!goes_on) *note = Note{label, head, head, 0, cause, State::owed, 0, 0};
    const uint32_t before = note->in_this_run;
    note->until = larger(note->until, head);  // seqs that a cut has spent may be gone after the next mount
    note->count += count;
    note->in_this_run += count;
    const bool has_doubled = (before ^ note->in_this_run) > before;
    if (has_doubled || note->state != State::owed) note->state = has_doubled ? State::owed : State::grown;
    is_due_ = is_due_ || has_doubled;
    is_unsaved_ = true;
    return is_due_;
  }

  // The lane has taken a reading.
  void on_append(uint32_t label) {
    for (Note& note : notes_) {
      if (note.label == label && note.state == State::told) note.count = 0;
    }
  }

  // A note for the lane's next batch, or null. One that is owed comes first.
  Note* untold(uint32_t label) {
    Note* found = nullptr;
    for (Note& note : notes_) {
      if (note.count != 0 && note.label == label && note.state < (found != nullptr ? found->state : State::told))
        found = &note;
    }
    return found;
  }

  // How many refusals the database may not have heard of.
  uint32_t count_untold() const {
    uint32_t count = 0;
    for (const Note& note : notes_) count += note.state != State::told ? note.count : 0;
    return count;
  }

  void on_receipt(uint32_t id) {
    for (Note& note : notes_) {
      if (note.state != State::sent || note.sent_id != static_cast<uint16_t>(id)) continue;
      note.state = State::told;
      is_due_ = true;
    }
  }

  // Makes all that is untold worth a message again.
  void owe_again() {
    for (Note& note : notes_) {
      if (note.state != State::told) note.state = State::owed;
    }
  }

  // Power is about to go.
  void save_exactly() { is_due_ = is_due_ || is_unsaved_; }

  // True once each time that the notes should go to flash.
  bool take_due() {
    const bool was_due = is_due_;
    is_due_ = false;
    return was_due;
  }

  uint32_t size() const {
    uint32_t count = 0;
    for (const Note& note : notes_) count += note.count != 0 ? 1U : 0U;
    return count;
  }

  // Returns how many entries it wrote.
  [[gnu::noinline]] uint8_t append_to(Journal& journal, uint64_t stamp, uint32_t kind) {
    uint8_t written = 0;
    is_unsaved_ = false;
    for (Note note : notes_) {
      convert_words(&note, 4 * sizeof note.count);
      const Reading reading = {stamp, kind, &note, stored_size};
      if (note.count != 0 && journal.append(&reading)) ++written;
    }
    return written;
  }

  // Takes the last notes that an entry of the clock follows.
  [[gnu::noinline]] void load(const Journal& journal) {
    JournalReader reader(journal, journal.delivered() + 1);
    size_t next = 0;
    Note note = Note();
    for (JournalItem item; reader.next(item, &note, stored_size);) {
      if (item.gap != Gap::none) continue;
      convert_words(&note, 4 * sizeof note.count);
      if (item.reading.size == stored_size) {
        notes_[next++ % capacity] = note;
        continue;
      }
      for (; next < capacity; ++next) notes_[next].count = 0;
      next = 0;
    }
  }

 private:
  static constexpr size_t stored_size = 18;

  Note notes_[capacity] = {};
  bool is_due_ = false;
  bool is_unsaved_ = false;
};

}  // namespace detail
}  // namespace larder
