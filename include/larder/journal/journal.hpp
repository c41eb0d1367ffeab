// A durable queue of readings on a ring of flash sectors. docs/journal.md argues why it is safe.
#pragma once

#include "entry_writer.hpp"
#include "mount.hpp"

namespace larder {

struct JournalUsage {
  uint32_t oldest_seq;  // every seq before this one has left the flash
  uint32_t free_bytes;  // what can be written before a pending reading is in the way
  uint32_t erases;      // how often the most worn sector has been erased, give or take one
};

class Journal {
 public:
  // Mounts the journal in `region`, or makes one if the region is blank. `new_stream` is used only then, and must be
  // 64 bits of real entropy. Returns what open() or create() does.
  Status begin(const FlashRegion& region, uint64_t new_stream, uint32_t label = 0) {
    const Status status = open(region, label);
    return status == Status::blank ? create(new_stream) : status;
  }

  // Mounts without writing. Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
  Status open(const FlashRegion& region, uint32_t label = 0) {
    *this = Journal();
    ring_ = detail::Ring(region, label);
    opened_ = detail::mount(ring_, state_);
    saved_delivered_ = state_.delivered;
    return opened_;
  }

  // After open(): makes a journal if the region was blank. Returns ok, flash_error, or why open() refused.
  Status create(uint64_t new_stream) {
    if (opened_ != Status::blank) return opened_;
    state_.newest.ordinal += ring_.sector_count() - 2;
    state_.newest.stream = new_stream;
    ring_.claim();
    opened_ = open_sector(Reading());
    // A second header, so that the loss of one sector never leaves a region that looks foreign.
    if (opened_) open_sector(Reading());
    return opened_;
  }

  // After open(): destroys whatever the region holds and makes a new journal. If power fails meanwhile, call it again.
  // Returns ok, bad_geometry or flash_error.
  Status format(uint64_t new_stream) {
    const uint32_t count = ring_.sector_count();
    if (count < 2) return Status::bad_geometry;
    // Oldest first, so that a cut cannot take the old stream's seq back.
    const uint32_t ordinal = state_.newest.ordinal % detail::max_seq;
    for (uint32_t i = 1; i <= count; ++i) ring_.erase(ring_.start_of(ordinal + i));
    const detail::Ring ring = ring_;
    *this = Journal();
    ring_ = ring;
    opened_ = Status::blank;
    state_.newest.ordinal = (ordinal / count + 1) * count;  // outranks an old header that would not erase
    return create(new_stream);
  }

  // On ok the readings are on flash, verified, and the last has the seq head(). Several go in one write, which saves
  // padding where program units are large. Returns ok, full, too_large, not_begun or flash_error.
  Status append(const Reading* readings, size_t count = 1) {
    if (!opened_) return Status::not_begun;
    uint32_t size = 0;
    for (size_t i = 0; i < count; ++i) {
      if (readings[i].size > detail::max_payload_size) return Status::too_large;
      size += static_cast<uint32_t>(readings[i].size) + detail::max_front_size + detail::crc_size;
      if (size > ring_.entries_size() || i >= detail::max_index) return Status::too_large;
    }
    if (count == 0) return Status::ok;
    if (state_.head >= detail::max_seq) return Status::full;
    if (!sealed_) write_mark();
    Status status = Status::ok;
    for (uint32_t attempt = 0; !write(readings, count, 0); ++attempt) {
      status = attempt < ring_.sector_count() ? open_sector(readings[0]) : Status(Status::flash_error);
      if (!status) return status;
    }
    state_.head += static_cast<uint32_t>(count);
    for (size_t i = 0; i < count; ++i) state_.top_stamp = detail::larger(state_.top_stamp, readings[i].stamp);
    // Firmware that appends once a boot would erase ahead and then again, since an erase is not trusted after a mount.
    expected_size_ = appended_ ? detail::larger(expected_size_, size) : 0;
    appended_ = true;
    return status;
  }

  // Every seq up to `seq` is delivered, and its space may be reused. This touches no flash: it is recorded by flush(),
  // or for nothing by the next append if all is delivered. To forget it costs only a resend.
  void release(uint32_t seq) { state_.delivered = detail::larger(state_.delivered, detail::smaller(seq, head())); }

  // Records what release() was told, and what the mount concluded. Call it before the first reading is sent after a
  // mount, and before power goes. Returns ok, full, not_begun or flash_error.
  Status flush() {
    if (!opened_) return Status::not_begun;
    if ((sealed_ && unsaved() == 0) || write_mark()) return Status::ok;
    return open_sector(Reading{0, state_.newest.kind, nullptr, 0});
  }

  // Erases the next sector if the next append is likely to need it, so that the append need not wait.
  void erase_ahead() {
    const uint32_t next = next_ordinal();
    if (expected_size_ == 0 || room() >= ring_.whole_units(expected_size_) || !is_reusable(next)) return;
    expected_size_ = 0;
    if (erased_ != next && ring_.erase(ring_.start_of(next))) erased_ = next;
  }

  // After `full`: the last seq that is in the way. evict() gives up all readings to there, and the next append may
  // overwrite them. They stay pending, and a reader reports them as gone.
  uint32_t blocking_seq() const { return blocking_; }
  bool can_evict() const { return blocking_ > detail::larger(delivered(), evicted_); }
  void evict() { evicted_ = blocking_; }

  // Whether `size` more bytes can be written without evicting.
  bool has_room(uint32_t size) const { return opened_ && (room() >= size || is_reusable(next_ordinal())); }

  bool is_open() const { return static_cast<bool>(opened_); }
  bool is_sealed() const { return sealed_; }  // something has been written since the mount
  uint64_t stream() const { return state_.newest.stream; }
  uint32_t head() const { return state_.head; }
  uint32_t delivered() const { return state_.delivered; }
  uint32_t pending() const { return head() - delivered(); }
  uint32_t unsaved() const { return delivered() - saved_delivered_; }
  uint64_t top_stamp() const { return state_.top_stamp; }
  const FlashRegion& region() const { return ring_; }

  size_t max_reading_size() const {
    if (!opened_) return 0;
    const uint32_t size = ring_.entries_size() - detail::max_front_size - detail::crc_size;
    return static_cast<size_t>(detail::smaller(size, detail::max_payload_size));
  }

  // Reads every sector's header.
  JournalUsage usage() const {
    if (!opened_) return JournalUsage();
    const uint32_t count = ring_.sector_count();
    JournalUsage usage = {state_.newest.first_seq, room(), state_.newest.ordinal / count};
    bool free = false;
    for (uint32_t back = 1; back < count; ++back) {
      free = free || usage.oldest_seq - 1 <= delivered();
      if (free) usage.free_bytes += ring_.entries_size();
      detail::SectorHeader header;
      if (ring_.read_header(state_.newest.ordinal - back, header)) usage.oldest_seq = header.first_seq;
    }
    return usage;
  }

 private:
  friend class JournalReader;

  uint32_t room() const { return state_.write_offset == 0 ? 0 : ring_.entries_end() - state_.write_offset; }

  // Sectors that could not be read are passed over once: they may read again.
  uint32_t next_ordinal() const { return state_.newest.ordinal + 1 + state_.unreadable; }

  // The last seq of what the sector for `ordinal` holds now: the next header on from it knows.
  uint32_t last_seq_under(uint32_t ordinal) const {
    if (ring_.has_no_header(ordinal)) return 0;
    detail::SectorHeader header;
    for (uint32_t later = ordinal - ring_.sector_count() + 1; later < state_.newest.ordinal; ++later) {
      if (ring_.read_header(later, header)) return header.first_seq - 1;
    }
    return detail::larger<uint32_t>(state_.newest.first_seq, 1) - 1;
  }

  bool is_reusable(uint32_t ordinal) const { return last_seq_under(ordinal) <= detail::larger(delivered(), evicted_); }

  // Moves on to the next sector that works. `first` is what will be written there first.
  Status open_sector(const Reading& first) {
    detail::SectorHeader header = {
        stream(),   detail::larger(state_.top_stamp, first.stamp), first.kind, next_ordinal(), head() + 1, delivered(),
        state_.torn};
    for (; header.ordinal - state_.newest.ordinal < ring_.sector_count(); ++header.ordinal) {
      if (!is_reusable(header.ordinal)) {
        blocking_ = last_seq_under(header.ordinal);
        return Status::full;
      }
      state_.write_offset = 0;
      const uint32_t start = ring_.start_of(header.ordinal);
      const bool erased = erased_ == header.ordinal && ring_.is_blank(start, ring_.entries_begin());
      erased_ = 0;
      if ((erased || ring_.erase(start)) && ring_.write_header(header)) {
        ring_.write_footer(state_.newest.ordinal);
        state_.newest = header;
        state_.torn = state_.unreadable = 0;
        state_.write_offset = ring_.entries_begin();
        saved_delivered_ = delivered();
        sealed_ = true;
        return Status::ok;
      }
    }
    return Status::flash_error;
  }

  // A mark is the first thing written after a mount, because the units that follow the last entry may hold a write that
  // was cut so early that they read blank. If those cells show later, they spoil the mark and no reading.
  bool write_mark() {
    uint8_t prefix[4];
    detail::store32(prefix, delivered());
    const Reading mark = {0, 0, prefix, unsaved() == 0 || pending() == 0 ? 0 : sizeof prefix};
    if (!write(&mark, 1, detail::flag_mark)) return false;
    saved_delivered_ = delivered();
    sealed_ = true;
    return true;
  }

  // False if the entries do not fit the newest sector, or failed there, which closes it.
  bool write(const Reading* readings, size_t count, uint32_t flags) {
    const detail::SectorHeader& header = state_.newest;
    const detail::EntryGroup group = {readings, count, head() + 1 - header.first_seq,
                                      flags | (pending() == 0 ? detail::flag_drained : 0)};
    const uint32_t size = group.size(ring_, header);
    if (size > room() || group.index + count > detail::max_index || (!sealed_ && flags == 0)) return false;
    const uint32_t offset = state_.write_offset;
    state_.write_offset = 0;
    if (!ring_.is_blank(ring_.start_of(header.ordinal) + offset, size) ||
        !detail::program_entries(ring_, header, offset, group) ||
        !detail::verify_entries(ring_, header.ordinal, offset, count)) {
      return false;
    }
    state_.write_offset = offset + size;
    if (pending() == 0) saved_delivered_ = delivered();
    return true;
  }

  Status opened_ = Status::not_begun;
  bool sealed_ = false;
  bool appended_ = false;
  detail::Ring ring_;
  detail::JournalState state_ = detail::JournalState();
  uint32_t saved_delivered_ = 0;
  uint32_t blocking_ = 0;
  uint32_t evicted_ = 0;
  uint32_t erased_ = 0;         // the ordinal that erase_ahead() has made ready
  uint32_t expected_size_ = 0;  // of the next append; 0 for "do not erase ahead"
};

}  // namespace larder
