// The readings that a lane has turned away, until the database has heard of them.
#pragma once

#include "../detail/bytes.hpp"
#include "../forward/refusal.hpp"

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
  bool has_unsaved() const { return is_untold() && (in_this_run & (in_this_run - 1)) != 0; }
  Refusal as_told() const { return Refusal{after, until, count, cause, static_cast<uint16_t>(id[0] | id[1] << 8)}; }

  uint32_t after;
  uint32_t until;
  uint32_t count;  // 0 if there is none
  uint8_t id[2];
  RefusalCause cause;
  State state;
  uint32_t in_this_run;
};

struct Refusals {
  using State = RefusalNote::State;

  // True each time that the count has doubled in this run. So a power cut forgets half at most, if the note then goes
  // to flash, and a million refusals cost twenty writes.
  bool add(RefusalCause cause, uint32_t count, uint32_t head, uint32_t random) {
    RefusalNote& note = notes[cause == RefusalCause::full ? 0 : 1];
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

  uint32_t count() const { return notes[0].count + notes[1].count; }

  // Some that the database may lack have come since the count last doubled.
  bool has_unsaved() const { return notes[0].has_unsaved() || notes[1].has_unsaved(); }

  // Takes those that an earlier run had not told. One that has been told since is told again, which does no harm.
  void recall(const Refusals& earlier) {
    for (size_t i = 0; i < 2; ++i) {
      if (!earlier.notes[i].is_untold() || notes[i].in_this_run != 0) continue;
      notes[i] = earlier.notes[i];
      notes[i].state = State::owed;
      notes[i].in_this_run = 0;
    }
  }

  // Those that may not have arrived are worth a message again.
  void tell_again() {
    for (RefusalNote& note : notes) note.state = note.state == State::told ? State::told : State::owed;
  }

  RefusalNote notes[2];  // of a full lane, and of any other cause
};

}  // namespace detail
}  // namespace larder
