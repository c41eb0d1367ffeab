// The calls of a journal, whether it has a region to itself or shares one. Journal, in journal.hpp, adds a region.
#pragma once

#include "chain.hpp"

namespace larder {

namespace detail {

struct Packing;

// Room is kept above this for the seqs that a mount may have to spend.
constexpr uint32_t max_seq = 0xFFF00000;

}  // namespace detail

struct JournalUsage {
  uint32_t oldest_seq;  // every seq before this one has left the flash
  uint32_t free_bytes;  // what can be written before a pending reading is in the way
  uint32_t erases;      // how often the region's most worn sector has been erased, give or take one
};

class JournalBase {
 public:
  JournalBase() = default;

  // A copy is a snapshot, for a test that puts the flash back too. Two journals on one flash would give the same seq to
  // different readings, so a journal cannot be passed by value.
  explicit JournalBase(const JournalBase&) = default;  // NOLINT(google-explicit-constructor)
  JournalBase& operator=(const JournalBase&) = default;

  // These three are in append.hpp.

  // On ok the readings are on flash, verified, and the last has the seq head(). Several go in one write, which saves
  // padding where program units are large. Returns ok, full, too_large, not_begun or flash_error.
  inline Status append(const Reading* readings, size_t count = 1, const detail::Packing* packing = nullptr);

  // Whether `size` more bytes of readings can be written without evicting.
  inline bool has_room(uint32_t size) const;

  // Erases the next sector if the next append is likely to need it, so that the append need not wait.
  inline void erase_ahead();

  // These eight are in release.hpp.

  // Marks every seq up to `seq` as delivered, so that its space may be reused. This touches no flash. flush() records
  // it, and so does the next append if nothing is pending. If power fails before that, the readings are only sent
  // again.
  inline void release(uint32_t seq);

  // Writes down which seqs are delivered and where the mount found the end, unless the flash has that already. Call it
  // before the first reading is sent after a mount, and before power goes. Returns ok, full, not_begun or flash_error.
  inline Status flush();

  // After `full`: gives up all readings to blocking_seq(), and the next append records that. They stay pending, and a
  // reader reports them as gone.
  inline void evict(detail::Drop why = detail::Drop::evicted);

  // The same up to `seq`, for an eviction that a power cut kept from being recorded here.
  inline void evict_through(uint32_t seq, detail::Drop why);

  // Gives up every reading, in one step that a cut finishes or never began. The pending ones keep their stream, so that
  // their loss can be declared. If there are none, `new_stream` begins. Their sectors have yet to be erased.
  inline Status discard(uint64_t new_stream);

  // Ends the journal with a sector that says that nothing is pending, and takes no reading.
  inline Status retire();

  // What can be written before a pending reading is in the way. The journal must be open.
  inline uint32_t free_bytes() const;

  // Reads every sector's header, unless `from_seq` is pending. No seq before that one is looked for.
  inline JournalUsage usage(uint32_t from_seq = 1) const;

  // The last seq that every later mount will also find. The last write before a mount may be torn, and read differently
  // next time. So while flush() returns `full`, send nothing after this seq. Releasing older ones makes room for
  // flush().
  uint32_t firm_head() const { return own(detail::larger(chain_.tail.firm, chain_.delivered)); }

  // After `full`: the last seq that is in the way.
  [[gnu::noinline]] uint32_t blocking_seq() const { return own(chain_.blocking_seq); }

  bool can_evict() const { return chain_.blocking_seq > chain_.given_up(); }
  bool is_open() const { return chain_.is_open; }
  bool is_sealed() const { return firm_head() == head(); }  // every later mount will find the same head
  bool has_sector() const { return chain_.has_sector(); }   // in a shared region, not until its first write
  uint32_t label() const { return chain_.label; }
  uint64_t stream() const { return chain_.identity.stream.value(); }
  uint32_t head() const { return own(chain_.tail.head); }
  uint32_t delivered() const { return own(chain_.delivered); }
  uint32_t dropped() const { return own(chain_.identity.dropped); }  // all up to this seq is evicted or formatted
  detail::Drop why_dropped() const { return chain_.identity.drop; }
  uint32_t pending() const { return head() - delivered(); }
  uint32_t unsaved() const { return chain_.delivered - chain_.tail.delivered; }
  uint64_t top_stamp() const { return chain_.top_stamp; }
  const FlashRegion& region() const { return pool(); }  // once it has one

  size_t max_reading_size() const {
    if (!is_open()) return 0;
    const uint32_t size = space_in_sector() - detail::max_front_size - detail::crc_size;
    return static_cast<size_t>(detail::smaller(size, detail::max_payload_size));
  }

  // The rest is for JournalReader, and for the node.
  const detail::Chain& chain() const { return chain_; }
  detail::Chain& chain() { return chain_; }
  const detail::Pool& pool() const { return *chain_.pool; }
  detail::Pool& pool() { return *chain_.pool; }

  bool is_in_format_1(uint32_t seq) const {
    if (!detail::format1::is_read) return false;
    detail::Stretch stretch;
    chain_.locate_from(base() + seq, stretch);
    return detail::format1::wrote(stretch.sector);
  }

  // Starts anew as the last of the pool's journals, which detail::mount() then mounts together.
  void join(detail::Pool& its_pool, uint32_t its_label, const char* name = nullptr, uint32_t quota = detail::no_place) {
    chain_.reset(detail::Membership{&its_pool, nullptr, its_label, name, quota});
    chain_.link() = &chain_;
  }

  // After that mount.
  void set_mounted() { chain_.is_open = true; }

  // Leaves the pool, if it is in one.
  void close() {
    if (chain_.pool != nullptr && chain_.link() != nullptr) chain_.link() = chain_.next;
    chain_ = detail::Chain();
  }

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

  // Erases the first of its sectors from `place` on, but for the newest. Returns where to go on, or no_place.
  uint32_t erase_one_older(uint32_t place) {
    for (detail::Sector sector; place < pool().sector_count(); ++place) {
      if (place == chain_.newest.place || !pool().read_sector(place, sector) || sector.label != label()) continue;
      pool().wipe(place);
      return place + 1;
    }
    return detail::no_place;
  }

 protected:
  inline Status write_mark();

 private:
  uint32_t base() const { return chain_.identity.base; }
  [[gnu::noinline]] uint32_t own(uint32_t seq) const { return seq - detail::smaller(seq, base()); }

  uint32_t space_in_sector() const {
    return pool().entries_size() -
           pool().whole_units(chain_.name == nullptr ? 0 : detail::name_entry_size(chain_.name));
  }

  detail::Chain chain_ = detail::Chain();
};

}  // namespace larder
