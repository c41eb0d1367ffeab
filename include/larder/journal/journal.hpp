// A durable queue of readings on flash sectors. docs/internals/journal.md argues why it is safe.
//
// journal_base.hpp lists its calls. A reading passes through append.hpp, reader.hpp and release.hpp.
#pragma once

#include "mount.hpp"
#include "release.hpp"

namespace larder {

// A journal with a region of its own, which others may join.
class Journal : public JournalBase {
 public:
  Journal() { chain().pool = &pool_; }

  explicit Journal(const Journal& other) : Journal() { *this = other; }  // NOLINT(google-explicit-constructor)
  Journal(Journal&& other) noexcept : Journal() { *this = other; }

  Journal& operator=(const Journal& other) {
    JournalBase::operator=(other);
    pool_ = other.pool_;
    opened_ = other.opened_;
    chain().pool = &pool_;
    pool_.chains = &chain();
    return *this;
  }

  // Mounts the journal in `region`, or makes one if the region is blank. `new_stream` must be 64 bits of real entropy.
  // Returns what open() or create() does.
  Status begin(const FlashRegion& region, uint64_t new_stream, uint32_t label = 0) {
    const Status status = open(region, label);
    return status || status == Status::blank ? create(new_stream) : status;
  }

  // Mounts without writing. Returns ok, blank, foreign, newer_format, other_layout, bad_geometry or flash_error.
  Status open(const FlashRegion& region, uint32_t label = 0) {
    pool_.start(region);
    join(pool_, label);
    const Status status = detail::mount(pool_);
    return note_opened(status && !has_sector() ? Status::other_layout : status);  // it holds only other journals
  }

  // After open(): makes a journal if the region was blank. Returns ok, flash_error, or why open() refused.
  Status create(uint64_t new_stream) {
    pool_.random = static_cast<uint32_t>(new_stream) | 1;
    if (opened_ != Status::blank) return opened_;
    start_stream(new_stream);
    return note_opened(write_mark());
  }

  // After open(): destroys whatever the region holds and makes a new journal. If power fails meanwhile, call it again.
  // Returns ok, bad_geometry or flash_error.
  Status format(uint64_t new_stream) {
    if (pool_.sector_count() < 2) return Status::bad_geometry;
    if (!is_open()) {
      pool_.wipe_all();
      const Status status = open(FlashRegion(region()), label());
      return status == Status::blank ? create(new_stream) : Status(Status::flash_error);
    }
    // The new stream is in place before anything is erased, so that a cut cannot take the old one's seq back.
    release(head());
    const Status status = discard(new_stream);
    if (status) pool_.wipe_all(chain().newest.place);
    return status ? status : Status(Status::flash_error);
  }

 private:
  Status note_opened(Status status) {
    if (status) set_mounted();
    return opened_ = status;
  }

  detail::Pool pool_;
  Status opened_ = Status::not_begun;
};

}  // namespace larder
