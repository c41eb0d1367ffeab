// What a node would forget in a sleep or a power cut, and its lanes' own journals cannot hold, goes in the clock's
// notes. So a backlog moves on however short each wake is. A place that is lost costs only some resending.
#pragma once

#include "flow.hpp"

namespace larder {
namespace detail {

class Memory final : public NoteSource {
 public:
  Memory(Clock& clock, Flow& flow) : clock_(clock), flow_(flow) { clock.keep_notes_of(*this); }

  // These two once the clock, the flow and the lane have started.
  [[gnu::noinline]] void recall_link() {
    LinkNote note;
    memset(static_cast<void*>(&note), 0, sizeof note);
    is_link_noted_ = clock_.read_note(&note, sizeof note);
    if (is_link_noted_) flow_.recall(note.learnt);
  }

  [[gnu::noinline]] void recall(LaneParts& lane) const {
    Journal& journal = lane.store.journal();
    LaneNote note = LaneNote();
    note.label = journal.label();
    if (!clock_.read_note(&note, sizeof note)) return;
    lane.refusals.recall(note.refusals);
    if (note.stream != static_cast<uint32_t>(journal.stream())) return;
    journal.evict_through(note.dropped, static_cast<Drop>(note.why_dropped));
    lane.recall(note.place);
    lane.leftovers = note.leftovers;
    lane.free_receipted();
  }

  // A Carry holds the first lane's refusals. Others are written, so that they are counted exactly.
  void on_sleep() {
    bool has_carry = clock_.is_carried();
    for (LaneParts& lane : flow_.lanes()) {
      if (lane.refusals.has_unsaved() && !has_carry) clock_.want_notes_saved();
      has_carry = has_carry && lane.refusals.untold() == nullptr;
    }
    if (!flow_.has_connected) return;
    is_link_noted_ = flow_.lanes().outstanding() != 0;
    if (is_link_noted_ || clock_.has_notes()) clock_.want_notes_saved();
  }

 private:
  struct LinkNote {
    uint32_t zero;  // which is no lane's label
    Learnt learnt;
  };

  // Most lanes have little to say, so what is needed most often comes first.
  struct LaneNote {
    uint32_t label;
    Refusals refusals;
    uint32_t stream;  // its low half. What follows holds for no other
    uint32_t dropped;
    uint32_t why_dropped;
    LaneProgress::Place place;
    LaneParts::Leftovers leftovers;
  };

  void write_notes(ByteSink& page) const override {
    if (is_link_noted_ && !flow_.has_connected) {
      const LinkNote note = {0, flow_.learnt()};
      put_note(page, &note, sizeof note);
    }
    // The page may be too small for every place, and a place must not keep out another lane's reason for a loss.
    for (int round = 0; round < 2; ++round) {
      for (const LaneParts& lane : flow_.lanes()) write_note(page, lane, round != 0);
    }
  }

  void write_note(ByteSink& page, const LaneParts& lane, bool is_for_place) const {
    const Journal& journal = lane.store.journal();
    LaneNote note = LaneNote();
    note.label = journal.label();
    note.refusals.recall(lane.refusals);
    note.stream = static_cast<uint32_t>(journal.stream());
    note.dropped = lane.store.dropped();
    note.why_dropped = static_cast<uint32_t>(lane.store.why_dropped());
    if (is_for_place) {
      if (lane.outstanding() == 0 || (journal.unsaved() == 0 && !lane.has_backlog())) return;
      lane.remember(note.place);
      note.leftovers = lane.leftovers;
      note.leftovers.rest_began_ms -= clock_.uncounted_sleep_ms();
    } else if (note.dropped <= journal.delivered() && note.refusals.count() == 0) {
      return;
    }
    put_note(page, &note, sizeof note);
  }

  Clock& clock_;
  Flow& flow_;
  bool is_link_noted_ = false;  // the last wake that connected left readings behind
};

}  // namespace detail
}  // namespace larder
