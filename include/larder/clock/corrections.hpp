// What a node has to remember after its time has jumped: which readings are owed a new time, and which can no longer be
// vouched for, although the sync points around them look sound.
#pragma once

#include "../detail/bytes.hpp"
#include "stamp.hpp"

namespace larder {
namespace detail {

// The readings whose times have changed: all from one moment on.
struct Revision {
  Stamp from;      // 0 for none
  Stamp from_utc;  // the same moment for a reading that is stamped with UTC; 0 if those are not concerned

  bool concerns(Stamp stamp) const { return epoch_of(stamp) != 0 || from_utc != 0; }
  bool covers(Stamp stamp) const { return stamp >= (epoch_of(stamp) != 0 ? from : from_utc); }
};

// How far the corrections have got. The lanes are corrected in their order, so those before this one are done.
struct Progress {
  uint32_t seq;  // the last that is done
  uint8_t lane;
};

// Of two stamps, where 0 is none.
[[gnu::noinline]] inline Stamp earlier(Stamp a, Stamp b) { return smaller(a - 1, b - 1) + 1; }

class Corrections {
 public:
  // This goes to flash, so that neither sleep nor a power cut leaves a wrong time in the database.
  struct Kept {
    Stamp owed_from;       // 0 if no reading is owed a new time
    Stamp disputed_until;  // the sources contradicted each other until then, so earlier points prove nothing
    // The UTC stamps that may have been taken from a tick that had stopped. In Unix seconds; 0 for none.
    uint32_t doubted_from_s;
    uint32_t doubted_until_s;
    Progress progress;
    // A database may have taken the times from here on as synced, though the node never saw that to be right.
    Stamp unconfirmed_from;
    uint32_t unconfirmed_ms;  // for so long
    bool is_utc_owed;         // the readings with those stamps are among the owed
    bool is_repeat;           // what is owed has been sent before, to a database that then lost it

    bool is_empty() const { return owed_from == 0 && disputed_until == 0 && doubted_until_s == 0; }

    // It asks for more than `stored` does.
    bool goes_beyond(const Kept& stored) const {
      return (unconfirmed_from != 0 && unconfirmed_from != stored.unconfirmed_from) ||
             earlier(owed_from, stored.owed_from) != stored.owed_from || disputed_until != stored.disputed_until ||
             doubted_until_s != stored.doubted_until_s || (owed_from != 0 && seqs_ahead_of(stored) < 0);
    }

    // A whole lane counts as many.
    int64_t seqs_ahead_of(const Kept& stored) const {
      return (int64_t{progress.lane} - stored.progress.lane) * (int64_t{1} << 32) + progress.seq - stored.progress.seq;
    }
  };

  Corrections() = default;
  explicit Corrections(const Kept& its_kept) : kept_(its_kept), new_from_(its_kept.owed_from) {}

  const Kept& kept() const { return kept_; }

  bool doubts(Stamp stamp) const {
    if (epoch_of(stamp) != 0) return stamp < kept_.disputed_until;
    return stamp >= Stamp{kept_.doubted_from_s} * 1000 && stamp < Stamp{kept_.doubted_until_s} * 1000;
  }

  void doubt_until(Stamp stamp) { kept_.disputed_until = stamp; }

  bool is_unconfirmed(Stamp stamp) const {
    return kept_.unconfirmed_from != 0 && stamp - kept_.unconfirmed_from <= kept_.unconfirmed_ms;
  }

  // With `from` 0 there are none any more.
  void set_unconfirmed(Stamp from, Stamp until) {
    kept_.unconfirmed_from = from;
    kept_.unconfirmed_ms = static_cast<uint32_t>(until - from);
  }

  // There is room for one span, so an earlier one joins it if they are less than a month apart.
  void doubt_utc(int64_t from_ms, int64_t until_ms) {
    constexpr uint32_t month_s = 31 * 86400;
    const uint32_t from_s = static_cast<uint32_t>(larger<int64_t>(from_ms / 1000, 1));
    const uint32_t until_s = static_cast<uint32_t>(until_ms / 1000 + 1);
    const bool joins = larger(until_s, kept_.doubted_until_s) - smaller(until_s, kept_.doubted_until_s) < month_s;
    kept_.doubted_from_s = joins ? smaller(kept_.doubted_from_s, from_s) : from_s;
    kept_.doubted_until_s = joins ? larger(kept_.doubted_until_s, until_s) : until_s;
    kept_.is_utc_owed = true;
  }

  // Readings from this stamp on may have been sent with times that have changed since.
  void owe(Stamp from, bool is_repeat = false) {
    kept_.owed_from = earlier(kept_.owed_from, from);
    kept_.is_repeat = is_repeat;
    kept_.progress = Progress();
    new_from_ = earlier(new_from_, from);
  }

  // Each revision is handed out once in a run, and is owed until it is reported done.
  bool are_owed() const { return kept_.owed_from != 0; }
  bool is_owed(Stamp stamp) const { return are_owed() && stamp >= kept_.owed_from; }
  bool has_new() const { return new_from_ != 0; }

  Revision take_new() {
    const Revision revision = {new_from_, kept_.is_utc_owed ? Stamp{kept_.doubted_from_s} * 1000 : 0};
    new_from_ = 0;
    return revision;
  }

  void on_progress(Progress progress) { kept_.progress = progress; }

  void on_all_done() {
    if (are_owed()) kept_.is_utc_owed = false;
    kept_.owed_from = 0;
    kept_.progress = Progress();
  }

 private:
  Kept kept_ = Kept();
  Stamp new_from_ = 0;
};

}  // namespace detail
}  // namespace larder
