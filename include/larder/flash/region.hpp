// A run of sectors on some flash driver: what a journal is given.
#pragma once

#include "../detail/bytes.hpp"
#include "port.hpp"

namespace larder {

namespace detail {

// A sector spends three units on bookkeeping, so sectors of fewer than eight are used in groups.
// The sector size must not be 0.
inline void group_small_sectors(FlashGeometry& geometry) {
  while (geometry.sector_size < 8 * uint32_t{geometry.program_size}) {
    geometry.sector_size *= 2;
    geometry.sector_count /= 2;
  }
}

}  // namespace detail

class FlashRegion {
 public:
  FlashRegion() = default;

  // All of a driver's sectors. This asks the driver for its geometry, so the driver must be ready.
  template <class Flash, class = typename detail::Unless<Flash, FlashRegion>::Type>
  FlashRegion(Flash& flash) {  // NOLINT(google-explicit-constructor)
    bind(flash_port(flash));
  }

  // `count` sectors from `first`. Empty if they are not all inside this region.
  FlashRegion slice(uint32_t first, uint32_t count) const {
    FlashRegion part = *this;
    part.base_ += first * sector_size();
    part.geometry_.sector_count = first <= sector_count() && count <= sector_count() - first ? count : 0;
    return part;
  }

  // `feed` is then called before each erase, and for each sector that a search or a check reads. It may be null.
  void call_during_long_work(void (*feed)()) { feed_ = feed; }

  uint32_t sector_size() const { return geometry_.sector_size; }
  uint32_t sector_count() const { return geometry_.sector_count; }  // 0 if the geometry is not supported
  uint32_t unit() const { return geometry_.program_size; }
  uint8_t erased_value() const { return geometry_.erased_value; }
  uint32_t whole_units(uint32_t size) const { return (size + unit() - 1) & ~(unit() - 1); }

  // Changes whenever a read fails for good, by an amount that depends on the place. So it tells "unreadable" from
  // "read, and wrong", and reads that fail every time from reads that fail now and then.
  uint32_t read_failures() const { return read_failures_; }

  bool read(uint32_t offset, void* out, size_t size) const {
    if (feed_ != nullptr && offset % erase_size_ < 16) feed_();
    for (uint32_t attempt = 0; attempt < read_attempts; ++attempt) {
      if (size == 0 || flash_.ops->read(flash_.driver, base_ + offset, out, size)) return true;
    }
    read_failures_ += offset + 1;
    return false;
  }

  bool program(uint32_t offset, uint8_t* data, uint32_t size) const {
    return flash_.ops->program(flash_.driver, base_ + offset, data, static_cast<size_t>(size));
  }

  bool sync() const { return flash_.ops->sync == nullptr || flash_.ops->sync(flash_.driver); }

  // Erases the sector at `offset`, and checks that it is blank.
  bool erase(uint32_t offset) const {
    for (uint32_t done = 0; done < sector_size(); done += erase_size_) {
      if (feed_ != nullptr) feed_();
      if (!flash_.ops->erase(flash_.driver, (base_ + offset + done) / erase_size_)) return false;
    }
    return sync() && is_blank(offset, sector_size());
  }

  // What cannot be read is not blank.
  bool is_blank(uint32_t offset, uint32_t size) const {
    const auto ask = flash_.ops->is_blank;
    for (uint32_t attempt = 0; ask != nullptr && attempt < read_attempts; ++attempt) {
      if (ask(flash_.driver, base_ + offset, static_cast<size_t>(size))) return true;
    }
    // A driver's own "no" may be a failed read. Reading after it counts that failure.
    return is_filled(offset, size, erased_value()) && ask == nullptr;
  }

  // Holds no data, though it may need an erase. Some chips, and emulators, come with every bit programmed. An ESP32's
  // bootloader encrypts a blank partition in place, so that it reads as erased while its cells are not.
  bool is_unused(uint32_t offset, uint32_t size) const {
    return is_blank(offset, size) || is_filled(offset, size, 0xFF) || is_filled(offset, size, 0x00);
  }

  // The offset between `begin` and `end`, which start units, after which all is blank.
  uint32_t used_end(uint32_t begin, uint32_t end) const {
    uint32_t step = whole_units(32);
    while (end > begin) {
      const uint32_t size = detail::smaller(step, end - begin);
      if (is_blank(end - size, size)) {
        end -= size;
      } else if (step == unit()) {
        break;
      } else {
        step = unit();
      }
    }
    return end;
  }

  bool is_filled(uint32_t offset, uint32_t size, uint8_t value) const {
    uint8_t chunk[16];
    while (size > 0) {
      const size_t count = static_cast<size_t>(detail::smaller<uint32_t>(size, sizeof chunk));
      if (!read(offset, chunk, count)) return false;
      for (size_t i = 0; i < count; ++i) {
        if (chunk[i] != value) return false;
      }
      offset += static_cast<uint32_t>(count);
      size -= static_cast<uint32_t>(count);
    }
    return true;
  }

 private:
  static constexpr uint32_t read_attempts = 3;

  void bind(FlashPort flash) {
    flash_ = flash;
    geometry_ = flash_.ops->geometry(flash_.driver);
    erase_size_ = sector_size();
    if (sector_size() < 512 || unit() - 1 >= max_program_size || ((unit() | sector_size()) & (unit() - 1)) != 0 ||
        sector_count() > 0xFFFFFFFFU / sector_size()) {
      geometry_ = FlashGeometry{512, 0, 1, 0};
    }
    detail::group_small_sectors(geometry_);
  }

  FlashPort flash_ = FlashPort();
  FlashGeometry geometry_ = FlashGeometry();
  void (*feed_)() = nullptr;
  uint32_t base_ = 0;
  uint32_t erase_size_ = 0;
  mutable uint32_t read_failures_ = 0;
};

}  // namespace larder
