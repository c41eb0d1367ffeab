// The readings that a lane has turned away, until the database has heard of them.
#pragma once

#include "../forward/refusal.hpp"
#include "../journal/journal.hpp"

namespace larder {
namespace detail {

// One run of refusals. The database adds up those with different ids, so a note that is forgotten takes nothing back.
struct RefusalNote {
  enum class State : uint8_t {
    owed,   // worth a message of its own
    grown,  // goes with the lane's next batch
    sent,
    told,
  };

  bool is_untold() const { return count != 0 && state != State::told; }
  Refusal as_told() const { return Refusal{after, until, count, cause, static_cast<uint16_t>(id[0] | id[1] << 8)}; }

  uint32_t after;
  uint32_t until;
  uint32_t count;  // 0 if there is none
  uint8_t id[2];
  RefusalCause cause;
  State state;
  uint32_t in_this_run;  // only this is not on flash
};

struct Refusals {
  using State = RefusalNote::State;

  explicit Refusals(const Journal& its_journal) : journal(&its_journal) {}

  RefusalNote& note_for(RefusalCause cause) { return notes[cause == RefusalCause::full ? 0 : 1]; }

  // True each time that the count has doubled in this run. So a power cut forgets half at most, if the note then goes
  // to flash, and a million refusals cost twenty writes.
  bool add(RefusalCause cause, uint32_t count, uint32_t random) {
    RefusalNote& note = note_for(cause);
    const uint32_t head = journal->head();
    if (note.count == 0 || (note.state == State::told && (note.until != head || note.cause != cause)))
      note = RefusalNote{head,  head,        0, {static_cast<uint8_t>(random), static_cast<uint8_t>(random >> 8)},
                         cause, State::owed, 0};
    const uint32_t before = note.in_this_run;
    note.until = larger(note.until, head);  // seqs that a cut has spent may be gone after the next mount
    note.count += count;
    note.in_this_run += count;
    const bool has_doubled = (before ^ note.in_this_run) > before;
    if (has_doubled || note.state != State::owed) note.state = has_doubled ? State::owed : State::grown;
    return has_doubled;
  }

  // The note for the lane's next batch, or null. One that is owed comes first.
  RefusalNote* untold() {
    RefusalNote* const note =
        notes + (!notes[0].is_untold() || (notes[1].is_untold() && notes[1].state < notes[0].state) ? 1 : 0);
    return note->is_untold() ? note : nullptr;
  }

  const Journal* journal;  // the lane's
  Refusals* next = nullptr;
  RefusalNote notes[2] = {};  // of a full lane, and of any other cause
};

}  // namespace detail
}  // namespace larder
