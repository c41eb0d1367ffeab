// How readings get on flash: in one write at the end of the journal's newest sector, or else in a new one. Each gets
// the seq after the journal's head. Start at JournalBase::append(), near the end.
#pragma once

#include "journal_base.hpp"
#include "sector_writer.hpp"

namespace larder {
namespace detail {

// What is to be appended. With no readings, it is a mark.
struct Group {
  const Reading* readings;
  size_t count;
  const Packing* packing;  // may be null
  uint32_t size;           // the most bytes that its entries take if none is packed
  uint16_t proven_shape;   // one that packed well in the sector before
  bool has_new_sector;     // where it fits, unpacked at least
};

// Another way to write a group's entries, which packing.hpp has. Firmware that names none links none.
struct Packing {
  bool (*write)(EntryWriter& entries, Group& group);
};

// False if the readings do not fit the newest sector, or failed there.
[[gnu::noinline]] inline bool write_as_given(EntryWriter& entries, const Group& group) {
  Entry entry;
  uint32_t size = 0;
  for (size_t i = 0; i < group.count; ++i) {
    entries.describe(group.readings[i], i, entry);
    size += size_of(entry, static_cast<uint32_t>(group.readings[i].size));
  }
  if (!entries.make_way(size)) return false;
  entries.begin_write(size);
  for (size_t i = 0; i < group.count; ++i) {
    const Reading& reading = group.readings[i];
    entries.describe(reading, i, entry);
    entry.has_more = i + 1 < group.count;
    entries.begin_entry(entry, static_cast<uint32_t>(reading.size));
    entries.put(reading.data, reading.size);
    entries.end_entry(entry);
  }
  return entries.end_write();
}

// Readings leave this much of the last sector that a journal can have, for recording deliveries. Without that, a full
// journal that sleeps before it has emptied a sector would start again each time.
constexpr uint32_t room_for_marks(uint32_t sector_size, uint32_t unit) {
  return larger(sector_size / 8, guard_size(unit) + unit);
}

[[gnu::noinline]] inline uint32_t room_for_marks(const Sectors& sectors) {
  return room_for_marks(sectors.sector_size(), sectors.unit());
}

// Whether `size` more bytes of readings can be written without giving any up.
inline bool has_room(const Chain& chain, uint32_t size) {
  return room_in(chain) >= size + room_for_marks(*chain.pool) || place_in_turn(chain) != no_place;
}

class Appender : SectorWriter {
 public:
  Appender(Chain& chain, uint8_t* staged) : SectorWriter(chain, staged) {}

  // Returns ok, full or flash_error. All that is live during a write is in this one frame, to keep the stack shallow.
  [[gnu::noinline]] Status::Code append(Group& group) {
    group.has_new_sector = false;
    if (!(may_use_newest(group) && write(group))) {
      const Status::Code status = append_in_new_sector(group);
      if (status != Status::ok) return status;
    }
    // A cut may have come between the first entry of a sector and the footer before it.
    if (group.has_new_sector || !chain().has_linked) write_footers();
    chain().pool->random = 0;
    return Status::ok;
  }

 private:
  bool may_use_newest(const Group& group) {
    Chain& own = chain();
    // No entry can be read without its sector's header, which the mount may have read long ago.
    if (own.has_linked && !sectors().has_header(own.newest.place)) {
      if (sectors().is_answering()) own.tail.resume = Resume::never;
      return false;
    }
    return own.tail.resume != Resume::never && (group.count == 0 || own.tail.may_fill || has_room(own, group.size));
  }

  [[gnu::always_inline]] bool write(Group& group) {
    if (!provide_name(group.has_new_sector)) return false;
    if (group.count == 0) return write_mark();
    return group.packing != nullptr ? group.packing->write(*this, group) : write_as_given(*this, group);
  }

  // Only a reading after it shows that a name from before the mount is whole.
  [[gnu::noinline]] bool provide_name(bool is_new_sector) {
    const Chain& own = chain();
    const bool is_needed = is_new_sector || (!own.has_linked && own.tail.last_reading.offset == 0);
    return !is_needed || own.name == nullptr || write_name();
  }

  // Tries each sector that is free, once.
  [[gnu::always_inline]] Status::Code append_in_new_sector(Group& group) {
    Choice choice;
    const Status::Code status = choose(choice);
    if (status != Status::ok) return status;
    group.has_new_sector = true;
    do {
      if (clear(choice.place) && try_sector(group, choice.place)) return Status::ok;
    } while (choose_another(choice));
    return Status::flash_error;
  }

  // A sector counts only once it has an entry.
  [[gnu::always_inline]] bool try_sector(Group& group, uint32_t place) {
    Chain& own = chain();
    const Sector newest = own.newest;
    const Tail tail = own.tail;
    if (!write_header(place, group.count == 0 ? nullptr : group.readings) || !write(group)) {
      own.newest = newest;
      own.tail = tail;
      return false;
    }
    if (own.retires) own.tail.resume = Resume::never;
    own.pool->last_place = place;
    own.pool->is_new = false;
    return true;
  }
};

// Not inlined, so that only flash with large units pays for them in stack.
template <uint32_t Size>
[[gnu::noinline]] Status::Code stage(Chain& chain, Group& group) {
  alignas(8) uint8_t staged[Size];
  return Appender(chain, staged).append(group);
}

[[gnu::noinline]] inline Status::Code append_group(Chain& chain, Group& group) {
  // A journal starts with two sectors, so that the loss of one never goes unnoticed. The first gets only a mark.
  for (const size_t count = group.count;; chain.tail.resume = Resume::never) {
    const bool is_first = !chain.has_sector();
    group.count = is_first ? 0 : count;
    const Status::Code status =
        chain.pool->unit() <= small_stage ? stage<small_stage>(chain, group) : stage<max_program_size>(chain, group);
    if (!is_first || status != Status::ok) return status;
  }
}

}  // namespace detail

inline Status JournalBase::append(const Reading* readings, size_t count, const detail::Packing* packing) {
  if (!is_open()) return Status::not_begun;
  detail::Group group = {readings, count, packing, 0, 0, false};
  uint64_t stamp = top_stamp();
  for (size_t i = 0; i < count; ++i) {
    group.size += static_cast<uint32_t>(readings[i].size) + detail::max_front_size + detail::crc_size;
    if (readings[i].size > detail::max_payload_size || group.size > space_in_sector()) return Status::over_sector;
    stamp = detail::larger(stamp, readings[i].stamp);
  }
  if (count == 0) return Status::ok;
  if (chain_.tail.head >= detail::max_seq) return Status::full;
  const uint32_t offset = chain_.tail.offset;
  const Status status = detail::append_group(chain_, group);
  if (!status) return status;
  chain_.top_stamp = stamp;
  // Firmware that appends once a boot would erase ahead and then again, since an erase is not trusted after a mount.
  const uint32_t written = detail::smaller(chain_.tail.offset - offset + detail::max_numbers_size, group.size);
  if (chain_.has_appended) chain_.expected_size = detail::larger(chain_.expected_size, written);
  chain_.has_appended = true;
  return status;
}

inline Status JournalBase::write_mark() {
  detail::Group mark = detail::Group();
  return detail::append_group(chain_, mark);
}

inline bool JournalBase::has_room(uint32_t size) const { return is_open() && detail::has_room(chain_, size); }

inline void JournalBase::erase_ahead() {
  // In a region of two, or after a failed write, that sector may be all that a mount could fall back on.
  if (chain_.tail.resume != detail::Resume::at_once || pool().sector_count() == 2) return;
  if (detail::room_in(chain_) >= chain_.expected_size) return;
  chain_.expected_size = 0;
  const uint32_t in_turn = detail::place_in_turn(chain_);
  if (in_turn == detail::no_place) return;
  const uint32_t place = detail::best_free(chain_, in_turn, 0);
  if (place == pool().erased || place == chain_.newest.previous) return;
  if (pool().erase_to_take(place)) pool().erased = place;
}

}  // namespace larder
