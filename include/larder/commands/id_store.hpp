// Keeps the table of ids on flash: whole, as the newest entry of each of two journals.
//
// One journal would not do. Its last entry, once damaged, looks like one that a power cut tore, and only the first
// means that a command ran. Here a command runs once both copies name it, so either alone is enough.
//
// An entry's `kind` counts the writes to both journals, and its stamp is the table's latest expiry.
#pragma once

#include "../journal/reader.hpp"
#include "id_table.hpp"

namespace larder {
namespace detail {

class IdStore {
 public:
  IdStore(uint8_t* bytes, size_t capacity) : table_(bytes), capacity_(capacity) {}

  Journal& journal(size_t copy) { return journals_[copy]; }
  IdTable& table() { return table_; }
  const IdTable& table() const { return table_; }
  bool is_loaded() const { return loaded_; }

  // Takes the newer sound copy, and mends the other. False if the chip does not answer.
  bool load() {
    const Copy copies[2] = {read(0), read(1)};
    loaded_ = copies[0].state != State::unreadable && copies[1].state != State::unreadable;
    if (!loaded_) return adopt_nothing();
    const size_t newer = copies[1].generation > copies[0].generation ? 1 : 0;
    generation_ = copies[newer].generation;
    // The copy that was written last may be a torn one that reads well only today.
    first_ = copies[0].state == State::spoilt ? 0 : copies[1].state == State::spoilt ? 1 : newer;
    const size_t best = copies[newer].state == State::sound ? newer : 1 - newer;
    if (copies[best].state == State::spoilt) {
      table_.clear(0, room());
      table_.set_lost_ms(end_of_time_ms);
    } else if (read(best).state != State::sound) {
      return adopt_nothing();
    }
    const bool agree = copies[first_].state == State::sound && copies[0].crc == copies[1].crc;
    if (!agree) save();
    return true;
  }

  // True if both copies hold the table. The one that is in doubt goes first, and the other is touched only after that
  // has worked, so no run of cuts and failures spoils both.
  bool save() {
    if (!write(first_)) return false;
    first_ = 1 - first_;
    return write(first_);
  }

 private:
  enum class State : uint8_t { sound, spoilt, unreadable };

  struct Copy {
    State state;
    uint32_t generation;
    uint32_t crc;
  };

  size_t room() const { return smaller(capacity_, journals_[0].max_reading_size()); }

  bool adopt_nothing() {
    table_.clear(0, room());
    loaded_ = false;
    return false;
  }

  // A sound copy is left in the table.
  Copy read(size_t copy) {
    const Journal& from = journals_[copy];
    JournalItem item = JournalItem();
    if (from.head() != 0) {
      if (!JournalReader(from, from.head()).next(item, table_.bytes(), capacity_)) return Copy{State::unreadable, 0, 0};
      if (item.gap != Gap::none || item.reading.size < IdTable::header_size) return Copy{State::spoilt, 0, 0};
    }
    if (item.reading.data != nullptr) {
      table_.adopt(item.reading.size, room());
    } else {
      // Nothing was ever stored, or firmware with more slots stored more than fits.
      table_.clear(static_cast<int64_t>(item.reading.stamp), room());
    }
    return Copy{State::sound, item.reading.kind, crc32(0, table_.bytes(), table_.size())};
  }

  bool write(size_t copy) {
    Journal& to = journals_[copy];
    to.release(to.head());
    const Reading entry = {static_cast<uint64_t>(table_.latest_expiry_ms()), ++generation_, table_.bytes(),
                           table_.size()};
    return static_cast<bool>(to.append(&entry));
  }

  Journal journals_[2];
  IdTable table_;
  size_t capacity_;
  size_t first_ = 0;
  uint32_t generation_ = 0;
  bool loaded_ = false;
};

}  // namespace detail
}  // namespace larder
