// A flash driver over a preallocated file on a device's SD card. posix_file.hpp and arduino_file.hpp supply the file.
//
// A card rewrites a whole 512-byte block to change one byte, and a cut can destroy all of it. So each 256-byte program
// unit has a block to itself, and no write touches a block that holds an accepted reading:
//
//   | unit 0 | zeros | unit 1 | zeros | ...
//
// The file never grows once it is made, so the allocation table is not written again either.
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"
#include "contract.hpp"
#include "files/handle.hpp"
#include "yield.hpp"

namespace larder {

// `File` has: handle(), as in files/handle.hpp; bool open(Opening), which opens that or refuses to; refusal(); and
// bool syncs_each_write(), which is false if a whole block is on the card once it is written.
template <class File>
class BlockFileFlash {
 public:
  static constexpr uint32_t block_size = 512;
  static constexpr uint32_t blocks_per_sector = 64;  // existing files depend on it
  static constexpr uint32_t file_bytes_per_sector = block_size * blocks_per_sector;

  // A new file gets `new_size` bytes, rounded down to a multiple of 32 KiB. An existing file keeps its size. `where` is
  // passed to the File's constructor.
  template <class... Where>
  explicit BlockFileFlash(uint32_t new_size, Where&&... where)
      : file_(where...), new_size_(new_size / file_bytes_per_sector * file_bytes_per_sector) {}

  // Opens or creates the file. Reports no sectors if that fails, or if the file's size shows that it is not a journal.
  FlashGeometry geometry() {
    if (!holds(0)) {
      const uint32_t size = file_.open(detail::Opening::create) ? allocate() : 0;
      is_open_ = settle(size != 0 && size % file_bytes_per_sector == 0);
      size_ = is_open_ ? size : 0;
    }
    return FlashGeometry{unit * blocks_per_sector, size_ / file_bytes_per_sector, unit, 0x00};
  }

  // If begin() returned bad_geometry because the file system is not safe, returns a sentence that says so, or else
  // null.
  const char* refusal() const { return file_.refusal(); }

  bool read(uint32_t offset, void* out, size_t size) {
    for (uint8_t* to = static_cast<uint8_t*>(out); size > 0;) {
      const size_t skip = static_cast<size_t>(offset % unit);
      const size_t count = detail::smaller<size_t>(size, unit - skip);
      if (!holds(offset / unit) || !load(offset / unit)) return false;
      memcpy(to, block_ + skip, count);
      to += count;
      offset += static_cast<uint32_t>(count);
      size -= count;
    }
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    return offset % unit == 0 && size == unit && holds(offset / unit) && store(offset / unit, data);
  }

  bool erase(uint32_t sector) {
    if (sector >= size_ / file_bytes_per_sector) return false;
    for (uint32_t block = sector * blocks_per_sector; block < (sector + 1) * blocks_per_sector; ++block) {
      if (!holds(block) || !store(block, nullptr)) return false;
    }
    return true;
  }

  bool sync() {
    loaded_ = none;  // what is verified next must come from the card
    return holds(0) && settle(!file_.syncs_each_write() || file_.handle().sync());
  }

  // Closes the file. Call it before you unmount the card. The next read or write opens the file again.
  void close() {
    file_.handle().close();
    is_open_ = false;
    loaded_ = none;
  }

 private:
  static constexpr uint16_t unit = 256;
  static constexpr uint32_t none = 0xFFFFFFFFU;

  // A short file that is all blank is new, or was cut off while it was being made. Returns the file's size, or 0.
  uint32_t allocate() {
    const uint32_t size = file_.handle().size();
    if (size >= new_size_) return size;
    for (uint32_t done = 0; done < size; done += block_size) {
      const size_t count = static_cast<size_t>(detail::smaller(size - done, uint32_t{block_size}));
      if (!fetch(done, count)) return 0;
      if (block_[0] != 0 || memcmp(block_, block_ + 1, count - 1) != 0) return size;
    }
    for (uint32_t block = size / block_size; block < new_size_ / block_size; ++block) {
      if (!store(block, nullptr)) return 0;
    }
    // Opened again, to see the size that the card has: Arduino's flush() does not say if it failed.
    const bool is_made = file_.handle().sync() && file_.open(detail::Opening::update);
    return is_made && file_.handle().size() == new_size_ ? new_size_ : 0;
  }

  // Opens the file again after a failure, if it is still the one that was mounted.
  bool holds(uint32_t block) {
    if (block >= size_ / block_size) return false;
    if (!is_open_) is_open_ = settle(file_.open(detail::Opening::update) && file_.handle().size() == size_);
    return is_open_;
  }

  bool fetch(uint32_t at, size_t size) {
    detail::yield_if_due();
    return file_.handle().seek(at) && file_.handle().read(block_, size);
  }

  bool load(uint32_t block) {
    if (loaded_ != block && !settle(fetch(block * block_size, sizeof block_))) return false;
    loaded_ = block;
    return true;
  }

  // Always a whole block, which file systems pass straight to the card without reading it first.
  bool store(uint32_t block, const void* data) {
    detail::yield_if_due();
    loaded_ = none;
    memset(block_, 0, sizeof block_);
    if (data != nullptr) memcpy(block_, data, unit);
    return settle(file_.handle().seek(block * block_size) && file_.handle().write(block_, sizeof block_));
  }

  // After one disk error FatFs fails every call on that open file.
  bool settle(bool succeeded) {
    if (!succeeded) close();
    return succeeded;
  }

  File file_;
  uint32_t new_size_;
  uint32_t size_ = 0;
  uint32_t loaded_ = none;
  bool is_open_ = false;
  alignas(4) uint8_t block_[block_size] = {};
};

}  // namespace larder
