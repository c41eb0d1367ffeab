// Lets many appends share one sync, which takes far longer than they do.
//
// Only writes that follow on from each other share one, so to a power cut they are a single longer write. Any other
// write or erase still waits until what came before it is on disk.
#pragma once

#include <larder/flash/file_flash.hpp>
#include <optional>
#include <utility>

namespace larder::cli {

template <class Flash = FileFlash>
class BatchedFlash {
 public:
  explicit BatchedFlash(Flash& flash) : flash_(flash) {}

  // What is written from now on is not safe until end_batch() has returned true.
  void begin_batch() { is_batching_ = true; }

  [[nodiscard]] bool end_batch() {
    is_batching_ = false;
    return settle();
  }

  [[nodiscard]] FlashGeometry geometry() const { return flash_.geometry(); }
  bool read(uint32_t offset, void* out, size_t size) { return flash_.read(offset, out, size); }

  bool program(uint32_t offset, const void* data, size_t size) {
    const bool follows_on = std::exchange(end_, offset + size) == offset;
    return (follows_on || settle()) && flash_.program(offset, data, size);
  }

  bool erase(uint32_t sector) {
    end_.reset();
    return settle() && flash_.erase(sector);
  }

  bool sync() {
    owes_sync_ = is_batching_;
    return is_batching_ || flash_.sync();
  }

 private:
  // The journal has been told that those writes are safe, so their failure is for good.
  bool settle() {
    if (std::exchange(owes_sync_, false) && !flash_.sync()) has_failed_ = true;
    return !has_failed_;
  }

  Flash& flash_;
  std::optional<size_t> end_;  // of the last write
  bool is_batching_ = false;
  bool owes_sync_ = false;
  bool has_failed_ = false;
};

}  // namespace larder::cli
