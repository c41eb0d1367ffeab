// A durable queue of readings on flash sectors, which it may share with other journals. docs/internals/journal.md
// argues why it is safe.
#pragma once

#include "appender.hpp"
#include "mount.hpp"

namespace larder {

struct JournalUsage {
  uint32_t oldest_seq;  // every seq before this one has left the flash
  uint32_t free_bytes;  // what can be written before a pending reading is in the way
  uint32_t erases;      // how often the region's most worn sector has been erased, give or take one
};

class Journal {
 public:
  Journal() = default;
  Journal(Journal&&) = default;
  Journal& operator=(Journal&&) = default;

  // A copy is a snapshot, for a test that puts the flash back too. Two journals on one flash would give the same seq to
  // different readings, so a journal cannot be passed by value.
  explicit Journal(const Journal&) = default;  // NOLINT(google-explicit-constructor)
  Journal& operator=(const Journal&) = default;

  // Mounts the journal in `region`, or makes one if the region is blank. `new_stream` must be 64 bits of real entropy.
  // Returns what open() or create() does.
  Status begin(const FlashRegion& region, uint64_t new_stream, uint32_t label = 0) {
    const Status status = open(region, label);
    return status || status == Status::blank ? create(new_stream) : status;
  }

  // Mounts without writing. Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
  Status open(const FlashRegion& region, uint32_t label = 0) {
    assign(region, label);
    opened_ = detail::Mount(&chain_, pool_).run(false);
    if (opened_ && !chain_.has_sector()) opened_ = Status::other_layout;  // it holds only other journals
    return opened_;
  }

  // After open(): makes a journal if the region was blank. Returns ok, flash_error, or why open() refused.
  Status create(uint64_t new_stream) {
    pool().random = static_cast<uint32_t>(new_stream) | 1;
    if (opened_ != Status::blank) return opened_;
    start_stream(new_stream);
    return opened_ = write_mark();
  }

  // After open(): destroys whatever the region holds and makes a new journal. If power fails meanwhile, call it again.
  // Returns ok, bad_geometry or flash_error.
  Status format(uint64_t new_stream) {
    if (region().sector_count() < 2) return Status::bad_geometry;
    if (!opened_) {
      chain_.sectors.wipe_all();
      const Status status = open(FlashRegion(region()), chain_.label);
      return status == Status::blank ? create(new_stream) : Status(Status::flash_error);
    }
    // The new stream is in place before anything is erased, so that a cut cannot take the old one's seq back.
    release(head());
    const Status status = discard(new_stream);
    if (status) chain_.sectors.wipe_all(chain_.newest.place);
    return status ? status : Status(Status::flash_error);
  }

  // On ok the readings are on flash, verified, and the last has the seq head(). Several go in one write, which saves
  // padding where program units are large. Returns ok, full, too_large, not_begun or flash_error.
  Status append(const Reading* readings, size_t count = 1, const detail::Packing* packing = nullptr) {
    if (!opened_) return Status::not_begun;
    detail::Group group = {readings, count, packing, 0, 0};
    for (size_t i = 0; i < count; ++i) {
      if (readings[i].size > detail::max_payload_size) return Status::too_large;
      group.size += static_cast<uint32_t>(readings[i].size) + detail::max_front_size + detail::crc_size;
      if (group.size > space_in_sector()) return Status::too_large;
    }
    if (count == 0) return Status::ok;
    if (chain_.tail.head >= detail::max_seq) return Status::full;
    const uint32_t offset = chain_.tail.offset;
    const Status status = write(group);
    if (!status) return status;
    for (size_t i = 0; i < count; ++i) chain_.tail.top_stamp = detail::larger(top_stamp(), readings[i].stamp);
    // Firmware that appends once a boot would erase ahead and then again, since an erase is not trusted after a mount.
    const uint32_t written = detail::smaller(chain_.tail.offset - offset + detail::max_numbers_size, group.size);
    expected_size_ = has_appended_ ? detail::larger(expected_size_, written) : 0;
    has_appended_ = true;
    return status;
  }

  // Marks every seq up to `seq` as delivered, so that its space may be reused. This touches no flash. flush() records
  // it, and so does the next append if nothing is pending. If power fails before that, the readings are only sent
  // again.
  void release(uint32_t seq) {
    chain_.delivered = detail::larger(chain_.delivered, base() + detail::smaller(seq, head()));
  }

  // Writes down which seqs are delivered and where the mount found the end, unless the flash has that already. Call it
  // before the first reading is sent after a mount, and before power goes. Returns ok, full, not_begun or flash_error.
  Status flush() {
    if (!opened_) return Status::not_begun;
    const bool was_sealed = is_sealed();
    const Status status = was_sealed && unsaved() == 0 && chain_.has_sector() ? Status::ok : write_mark();
    // A second mark shows the next mount that the first is whole, so that it need not write one of its own.
    if (status && !was_sealed && room() >= region().whole_units(detail::EntryWriter::max_mark_size)) write_mark();
    return status;
  }

  // Erases the next sector if the next append is likely to need it, so that the append need not wait.
  void erase_ahead() {
    // In a region of two, or after a failed write, that sector may be all that a mount could fall back on.
    if (region().sector_count() == 2 || chain_.tail.resume != detail::Resume::at_once) return;
    if (expected_size_ == 0 || room() >= region().whole_units(expected_size_)) return;
    expected_size_ = 0;
    const uint32_t place = detail::Pool::oldest_before(place_in_turn(), chains(), chain_);
    if (place == detail::no_place || place == pool().erased || place == chain_.newest.previous) return;
    if (region().erase(chain_.sectors.start_of(place))) pool().erased = place;
  }

  // The last seq that every later mount will also find. The last write before a mount may be torn, and read differently
  // next time. So while flush() returns `full`, send nothing after this seq. Releasing older ones makes room for
  // flush().
  uint32_t firm_head() const { return own(detail::larger(chain_.tail.firm, chain_.delivered)); }

  // After `full`: the last seq that is in the way. evict() gives up all readings to there, and the next append records
  // that. They stay pending, and a reader reports them as gone.
  uint32_t blocking_seq() const { return own(writing_.blocking_seq); }
  bool can_evict() const { return writing_.blocking_seq > chain_.given_up(); }

  void evict(detail::Drop why = detail::Drop::evicted) {
    if (can_evict()) drop(writing_.blocking_seq, why);
  }

  // Whether the journal is full, or was before it lost a sector, and `seq` is in its oldest pending one or is older.
  bool is_next_to_go(uint32_t seq) const {
    const detail::Needed oldest = detail::oldest_needed(chain_);
    return base() + seq <= oldest.last_seq && oldest.sectors_held + 1 >= chain_.quota;
  }

  // Whether `size` more bytes of readings can be written without evicting.
  bool has_room(uint32_t size) const {
    return opened_ && (room() >= size + detail::room_for_marks(chain_.sectors) || place_in_turn() != detail::no_place);
  }

  bool is_open() const { return static_cast<bool>(opened_); }
  bool is_sealed() const { return firm_head() == head(); }  // every later mount will find the same head
  uint64_t stream() const { return chain_.identity.stream.value(); }
  uint32_t head() const { return own(chain_.tail.head); }
  uint32_t delivered() const { return own(chain_.delivered); }
  uint32_t dropped() const { return own(chain_.identity.dropped); }  // all up to this seq is evicted or formatted
  detail::Drop why_dropped() const { return chain_.identity.drop; }
  uint32_t pending() const { return head() - delivered(); }
  uint32_t unsaved() const { return chain_.delivered - chain_.tail.delivered; }
  uint64_t top_stamp() const { return chain_.tail.top_stamp; }
  const FlashRegion& region() const { return chain_.sectors; }

  size_t max_reading_size() const {
    const uint32_t size = space_in_sector() - detail::max_front_size - detail::crc_size;
    return opened_ ? static_cast<size_t>(detail::smaller(size, detail::max_payload_size)) : 0;
  }

  // Reads every sector's header, unless `from_seq` is pending. No seq before that one is looked for.
  JournalUsage usage(uint32_t from_seq = 1) const {
    if (!opened_) return JournalUsage();
    detail::Stretch oldest;
    chain_.locate_from(base() + detail::larger(from_seq, dropped() + 1), oldest);
    const uint32_t quota = detail::smaller(chain_.quota, region().sector_count());
    const uint32_t free_sectors = quota - detail::smaller(quota, detail::oldest_needed(chain_).sectors_held);
    const uint32_t oldest_seq =
        detail::larger(own(detail::larger<uint32_t>(oldest.header.first_seq, 1) - 1), dropped()) + 1;
    const uint32_t free_bytes = room() + free_sectors * chain_.sectors.entries_size();
    return JournalUsage{oldest_seq, free_bytes - detail::smaller(free_bytes, detail::room_for_marks(chain_.sectors)),
                        pool().laps};
  }

  // For JournalReader, and for the node.
  const detail::Chain& chain() const { return chain_; }
  detail::Chain& chain() { return chain_; }

  // The rest is for journals that share a region, whose chains form a list that starts at `leader`.
  void assign(const FlashRegion& region, uint32_t label, const char* name = nullptr, Journal* leader = nullptr) {
    const detail::Sectors sectors(region);
    *this = Journal();
    chain_.sectors = sectors;
    chain_.label = label;
    writing_.name = name;
    leader_ = leader;
  }

  [[gnu::noinline]] detail::Pool& pool() { return leader_ != nullptr ? leader_->pool_ : pool_; }
  const detail::Pool& pool() const { return leader_ != nullptr ? leader_->pool_ : pool_; }

  // After a mount of the list. A journal that has no sector yet gets one with its first write.
  void set_mounted() { opened_ = Status::ok; }

  // Readings that were delivered under another device's id must not be sent under this one's.
  void belong_to(uint32_t device) {
    detail::Identity& identity = chain_.identity;
    // The same again after a restart, for as long as no header records it.
    if (identity.device != 0 && identity.device != device)
      start_stream(stream() + (uint64_t{device} << 32 | (device + chain_.delivered)));
    identity.device = device;
  }

  // From the next write on, what is pending belongs to another stream, in which it counts from 1.
  void start_stream(uint64_t new_stream) {
    chain_.identity.stream = detail::word_pair(new_stream);
    chain_.identity.base = chain_.delivered;
    chain_.tail.resume = detail::Resume::never;
  }

  // Gives up every reading, in one step that a cut finishes or never began. The pending ones keep their stream, so that
  // their loss can be declared. If there are none, `new_stream` begins. Their sectors have yet to be erased.
  Status discard(uint64_t new_stream) {
    const detail::Identity before = chain_.identity;
    if (pending() == 0) start_stream(new_stream);
    drop(chain_.tail.head, detail::Drop::discarded);
    chain_.tail.resume = detail::Resume::never;
    const Status status = write_mark();
    if (!status) chain_.identity = before;
    return status;
  }

  // Erases the first of its sectors from `place` on, but for the newest. Returns where to go on, or no_place.
  uint32_t erase_one_older(uint32_t place) {
    for (detail::SectorHeader header; place < region().sector_count(); ++place) {
      if (place == chain_.newest.place || chain_.sectors.read_header(place, header) != Status::ok ||
          header.label != chain_.label)
        continue;
      chain_.sectors.wipe(place);
      return place + 1;
    }
    return detail::no_place;
  }

  // Ends the journal with a sector that says that nothing is pending, and takes no reading.
  Status retire() {
    writing_.retires = true;
    chain_.tail.resume = detail::Resume::never;
    return write_mark();
  }

 private:
  uint32_t base() const { return chain_.identity.base; }
  [[gnu::noinline]] uint32_t own(uint32_t seq) const { return seq - detail::smaller(seq, base()); }
  uint32_t room() const { return detail::EntryWriter::room(chain_.sectors, chain_.tail); }
  const detail::Chain* chains() const { return leader_ != nullptr ? &leader_->chain_ : &chain_; }

  void drop(uint32_t last_seq, detail::Drop why) {
    chain_.identity.dropped = last_seq;
    chain_.identity.drop = why;
  }

  uint32_t space_in_sector() const {
    const uint32_t name_size = writing_.name == nullptr ? 0 : detail::name_entry_size(writing_.name);
    return chain_.sectors.entries_size() - region().whole_units(name_size);
  }

  uint32_t place_in_turn() const { return detail::place_in_turn(chain_, chains(), pool()); }

  Status::Code write_mark() {
    detail::Group mark = {nullptr, 0, nullptr, 0, 0};
    return write(mark);
  }

  Status::Code write(detail::Group& group) {
    return region().unit() <= detail::small_stage ? stage<detail::small_stage>(group) : stage<max_program_size>(group);
  }

  // Not inlined, so that only flash with large units pays for them in stack.
  template <uint32_t Size>
  [[gnu::noinline]] Status::Code stage(detail::Group& group) {
    alignas(8) uint8_t staged[Size];
    return detail::Appender(chain_, writing_, chains(), pool(), staged).append(group);
  }

  detail::Chain chain_;
  detail::Writing writing_;
  detail::Pool pool_;  // used only by a leader
  Journal* leader_ = nullptr;
  uint32_t expected_size_ = 0;  // of the next append; 0 for "do not erase ahead"
  Status opened_ = Status::not_begun;
  bool has_appended_ = false;
};

}  // namespace larder
