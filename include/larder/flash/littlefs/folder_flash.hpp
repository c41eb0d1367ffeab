// A flash driver over a folder of small files on LittleFS. posix_littlefs.hpp and arduino_littlefs.hpp name it.
//
// LittleFS erases a block for each change to a file, even an append, unless the file is small enough to be kept in
// its directory. So a program goes to a log of such small files. When the log is full, its bytes are merged into the
// sectors' files, one block each, and the log starts again. A cut between those two steps does no harm: the log then
// only repeats what the sectors hold.
#pragma once

#include "../contract.hpp"
#include "layout.hpp"
#include "write_log.hpp"

namespace larder {

template <class Handle>
class FolderFlash {
 public:
  // The constructor for Arduino. A new journal gets `new_size` bytes, or half of the free space if they do not fit. An
  // existing journal keeps its size. `folder` is not copied.
  template <class FileSystem>
  FolderFlash(uint32_t new_size, FileSystem& system, const char* folder)
      : folder_(folder, system), new_size_(new_size) {}

  // The constructor for POSIX, where `folder` starts with the mount point.
  FolderFlash(uint32_t new_size, const char* folder) : folder_(folder), new_size_(new_size) {}

  // Opens or creates the folder. Reports no sectors if that fails.
  FlashGeometry geometry() {
    if (!is_loaded_) layout_ = detail::LayoutMaker<Handle>(folder_).open(new_size_);
    return FlashGeometry{layout_.sector_size, layout_.sector_count, 1, 0xFF};
  }

  // After begin() has returned bad_geometry, returns a sentence that says why the driver refused, or else null.
  const char* refusal() const { return layout_.refusal; }

  bool read(uint32_t offset, void* out, size_t size) {
    if (!prepare(offset, size)) return false;
    uint8_t* to = static_cast<uint8_t*>(out);
    for (uint32_t left = static_cast<uint32_t>(size), count = 0; left > 0; left -= count) {
      const uint32_t skip = offset % layout_.sector_size;
      count = detail::smaller(left, layout_.sector_size - skip);
      if (!folder_.read(offset / layout_.sector_size, skip, to, count)) return false;
      log_.overlay(offset, to, count);
      to += count;
      offset += count;
    }
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!prepare(offset, size)) return false;
    for (uint32_t done = 0; done < size;) {
      const uint32_t count =
          log_.add(offset + done, static_cast<const uint8_t*>(data) + done, static_cast<uint32_t>(size) - done);
      if (count == 0 && !empty_log()) return false;
      done += count;
    }
    return true;
  }

  bool erase(uint32_t sector) {
    if (!prepare(0, 0) || sector >= layout_.sector_count) return false;
    uint32_t begin = sector * layout_.sector_size;
    uint32_t end = begin + layout_.sector_size;
    if (log_.narrow(begin, end) && !empty_log()) return false;
    return folder_.find(sector) != Files::failed && folder_.write_blank(sector, layout_.sector_size);
  }

  bool sync() {
    if (!prepare(0, 0)) return false;
    return log_.pages_in_use() - log_.first_unsaved() > most_pages_at_once() ? empty_log() : save_log();
  }

  // Closes the files. Call it before you unmount the file system. The next read or write opens them again.
  void close() {
    folder_.close();
    is_loaded_ = false;
  }

 private:
  using Files = detail::Folder<Handle>;
  using Log = detail::WriteLog;

  // Six pages wear the flash about as much as a merge of 4 KiB does.
  uint32_t most_pages_at_once() const { return 6 * (layout_.sector_size / 4096); }

  bool prepare(uint32_t offset, size_t size) {
    if (layout_.sector_count == 0 && geometry().sector_count == 0) return false;
    if (!is_loaded_) is_loaded_ = load_log();
    const uint32_t end = layout_.sector_count * layout_.sector_size;
    return is_loaded_ && offset <= end && size <= end - offset;
  }

  bool load_log() {
    uint32_t pages = 0;
    for (; pages < Log::page_count; ++pages) {
      const auto found = find_page(pages);
      if (found == Files::empty) break;
      if (found == Files::failed || !folder_.read(detail::page_file(pages), 0, log_.page(pages), Log::page_size))
        return false;
      if (log_.generation(pages) != log_.generation()) break;
    }
    if (pages == 0) return start_first_log();
    log_.resume(pages);
    return true;
  }

  typename Files::Found find_page(uint32_t page) {
    const auto found = folder_.find(detail::page_file(page));
    if (found != Files::failed) return found;
    folder_.make();  // someone may have removed the log's folder
    return folder_.find(detail::page_file(page));
  }

  // If the first page was removed, the others could pass for part of a later log.
  bool start_first_log() {
    for (uint32_t page = 1; page < Log::page_count; ++page) {
      if (find_page(page) == Files::filled) folder_.remove(detail::page_file(page));
    }
    log_.restart(0);
    return save_log();
  }

  // After a failure the log is read again, so that nothing is seen that a cut would take away.
  bool save_log() {
    for (uint32_t page = log_.first_unsaved(); page < log_.pages_in_use(); ++page) {
      const uint32_t file = detail::page_file(page);
      const auto save = [&] { return folder_.write(file, log_.page(page), Log::page_size); };
      if (!save() && !(find_page(page) != Files::failed && save())) return fail();
      log_.mark_saved(page + 1);
    }
    return true;
  }

  bool empty_log() {
    for (uint32_t sector = 0; sector < layout_.sector_count; ++sector) {
      if (!merge(sector)) return fail();
    }
    log_.restart(log_.generation() + 1);
    return save_log();
  }

  bool merge(uint32_t sector) {
    const uint32_t start = sector * layout_.sector_size;
    uint32_t begin = start;
    uint32_t end = start + layout_.sector_size;
    if (!log_.narrow(begin, end)) return true;
    // A sector whose file is gone is made again. Otherwise the log could never be emptied.
    if (!folder_.has_size(sector, layout_.sector_size) &&
        (folder_.find(sector) != Files::empty || !folder_.write_blank(sector, layout_.sector_size)))
      return false;
    return folder_.write(sector, begin - start, end - start, [&](uint32_t at, uint8_t* out, uint32_t size) {
      if (!folder_.read(sector, at, out, size)) return false;
      log_.overlay(start + at, out, size);
      return true;
    });
  }

  bool fail() {
    close();
    return false;
  }

  Files folder_;
  Log log_;
  detail::Layout layout_ = detail::Layout::refused(nullptr);
  uint32_t new_size_;
  bool is_loaded_ = false;
};

}  // namespace larder
