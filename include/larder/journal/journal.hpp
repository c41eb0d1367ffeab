// A durable queue of readings on a ring of flash sectors. docs/internals/journal.md argues why it is safe.
#pragma once

#include "appender.hpp"

namespace larder {

struct JournalUsage {
  uint32_t oldest_seq;  // every seq before this one has left the flash
  uint32_t free_bytes;  // what can be written before a pending reading is in the way
  uint32_t erases;      // how often the most worn sector has been erased, give or take one
};

class Journal : detail::Appender {
 public:
  Journal() = default;
  Journal(Journal&&) = default;
  Journal& operator=(Journal&&) = default;

  // A copy is a snapshot, for a test that puts the flash back too. Two journals on one flash would give the same seq to
  // different readings, so a journal cannot be passed by value.
  explicit Journal(const Journal&) = default;  // NOLINT(google-explicit-constructor)
  Journal& operator=(const Journal&) = default;

  // Mounts the journal in `region`, or makes one if the region is blank. `new_stream` is used only then, and must be
  // 64 bits of real entropy. Returns what open() or create() does.
  Status begin(const FlashRegion& region, uint64_t new_stream, uint32_t label = 0) {
    const Status status = open(region, label);
    return status == Status::blank ? create(new_stream) : status;
  }

  // Mounts without writing. Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
  Status open(const FlashRegion& region, uint32_t label = 0) {
    forget();
    ring_.assign(region, label);
    opened_ = detail::mount(ring_, state_);
    saved_delivered_ = state_.delivered;
    spared_ = state_.newest.ordinal;  // even if its one torn entry reads blank today
    return opened_;
  }

  // After open(): makes a journal if the region was blank. Returns ok, flash_error, or why open() refused.
  Status create(uint64_t new_stream) {
    if (opened_ != Status::blank) return opened_;
    state_.newest.ordinal += ring_.sector_count() - 2;
    state_.newest.stream = detail::word_pair(new_stream);
    opened_ = write(nullptr, 0);
    // A second sector, so that the loss of one never leaves a region that looks foreign.
    state_.write_offset = 0;
    if (opened_) write(nullptr, 0);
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
    forget();
    state_ = detail::JournalState();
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
    if (!has_room(size)) {
      blocking_ = last_seq_under_next();
      return Status::full;
    }
    const Status status = write(readings, count);
    if (!status) return status;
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
    return sealed_ && unsaved() == 0 ? Status::ok : write(nullptr, 0);
  }

  // Erases the next sector if the next append is likely to need it, so that the append need not wait.
  void erase_ahead() {
    // In a ring of two, or after a failed write, the next sector may be all that a mount could fall back on.
    if (ring_.sector_count() == 2 || state_.write_offset == 0) return;
    const uint32_t next = next_ordinal();
    if (expected_size_ == 0 || room() >= ring_.whole_units(expected_size_) || !is_next_reusable()) return;
    expected_size_ = 0;
    if (erased_ != next && ring_.erase(ring_.start_of(next))) erased_ = next;
  }

  // The last seq that no later mount can take back. The last write before a mount may be torn, and may read differently
  // tomorrow, so while flush() says `full`, send nothing beyond this. Receipts up to here make the room that it needs.
  uint32_t firm_head() const { return sealed_ || !opened_ ? head() : state_.newest.first_seq - 1 + state_.firm; }

  // After `full`: the last seq that is in the way. evict() gives up all readings to there, and the next append may
  // overwrite them. They stay pending, and a reader reports them as gone.
  uint32_t blocking_seq() const { return blocking_; }
  bool can_evict() const { return blocking_ > reusable_seq(); }
  void evict() { evicted_ = blocking_; }

  // Whether `seq` is in the sector that will be erased next, or is older.
  bool is_next_to_go(uint32_t seq) const { return seq <= last_seq_under_next(); }

  // Whether `size` more bytes of readings can be written without evicting. The end of the last sector is kept for
  // recording deliveries, or a full journal that sleeps before it has emptied a sector would start again each time.
  bool has_room(uint32_t size) const { return opened_ && (room() >= size + room_for_marks() || is_next_reusable()); }

  bool is_open() const { return static_cast<bool>(opened_); }
  bool is_sealed() const { return sealed_; }  // something has been written since the mount
  uint64_t stream() const { return state_.newest.stream.value(); }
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
    usage.free_bytes -= detail::smaller(usage.free_bytes, room_for_marks());
    return usage;
  }

  // What a JournalReader reads by.
  const detail::Ring& ring() const { return ring_; }
  const detail::JournalState& state() const { return state_; }

 private:
  uint32_t room_for_marks() const { return ring_.sector_size() / 8; }

  void forget() {
    saved_delivered_ = blocking_ = evicted_ = erased_ = spared_ = expected_size_ = 0;
    sealed_ = appended_ = false;
  }

  Status opened_ = Status::not_begun;
  bool appended_ = false;
  uint32_t expected_size_ = 0;  // of the next append; 0 for "do not erase ahead"
};

}  // namespace larder
