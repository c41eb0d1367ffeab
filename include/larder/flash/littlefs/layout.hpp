// Finds how many sectors a folder of the LittleFS driver has, or makes them. The layout file is written last:
//
//   | "LFS1" | sector size: 4 | sector count: 4 |
#pragma once

#include "folder.hpp"

namespace larder {
namespace detail {

struct Layout {
  uint32_t sector_size;
  uint32_t sector_count;  // 0 if it was refused
  const char* refusal;

  static Layout refused(const char* why) { return Layout{4096, 0, why}; }
};

template <class Handle>
class LayoutMaker {
 public:
  explicit LayoutMaker(Folder<Handle>& folder) : folder_(folder) {}

  Layout open(uint32_t new_size) {
    auto found = folder_.find(layout_file);
    if (found != Files::filled) {
      folder_.make();
      found = folder_.find(layout_file);
    }
    if (found == Files::failed) return Layout::refused("cannot open or make the folder: is LittleFS mounted?");
    return found == Files::filled ? read() : make(new_size);
  }

 private:
  using Files = Folder<Handle>;

  static constexpr uint32_t file_size = 12;
  static constexpr uint32_t magic = 0x3153464C;
  static constexpr uint32_t fewest_sectors = 4;  // that a node can work with
  static constexpr uint32_t spare_blocks = 8;    // LittleFS needs free blocks to change any file

  Layout read() {
    uint8_t bytes[file_size] = {};
    const bool is_read = folder_.read(layout_file, 0, bytes, file_size);
    const Layout layout = {load32(bytes + 4), load32(bytes + 8), nullptr};
    const bool is_ours = is_read && load32(bytes) == magic && layout.sector_count <= most_sector_files &&
                         (layout.sector_size == 4096 || layout.sector_size == 8192);
    return is_ours ? layout : Layout::refused("the folder's layout file is unreadable, or is something else");
  }

  // All sectors are made now, so that other files cannot take the journal's room later.
  Layout make(uint32_t size) {
    if (!folder_.may_be_littlefs()) return Layout::refused("the file system is FAT or SPIFFS, not LittleFS");
    sector_size_ = folder_.block_size() >= 8192 ? 8192 : 4096;  // a file takes a whole block
    const uint32_t wanted = smaller(size / sector_size_, most_sector_files - spare_blocks);
    if (wanted < fewest_sectors) return Layout::refused("the size is less than four blocks");

    uint32_t made = 0;
    while (made < wanted + spare_blocks && (make_sector(made) || make_sector(made))) ++made;
    uint32_t kept = made == wanted + spare_blocks ? wanted : smaller(wanted, made / 2);
    if (kept < fewest_sectors) kept = 0;
    for (uint32_t sector = smaller(made + 1, wanted + spare_blocks); sector-- > kept;) {
      if (is_unused(sector)) folder_.remove(sector);
    }

    uint8_t bytes[file_size];
    store32(bytes, magic);
    store32(bytes + 4, sector_size_);
    store32(bytes + 8, kept);
    const bool is_made = kept != 0 && folder_.write(layout_file, bytes, file_size);
    return is_made ? Layout{sector_size_, kept, nullptr} : Layout::refused("the file system is full, or it failed");
  }

  // One that is there already is kept as it is.
  bool make_sector(uint32_t sector) {
    const auto found = folder_.find(sector);
    return found == Files::empty ? folder_.write_blank(sector, sector_size_) : folder_.has_size(sector, sector_size_);
  }

  bool is_unused(uint32_t sector) {
    uint8_t start[4];
    return folder_.has_size(sector, 0) ||
           (folder_.read(sector, 0, start, sizeof start) && load32(start) == 0xFFFFFFFFU);
  }

  Folder<Handle>& folder_;
  uint32_t sector_size_ = 0;
};

}  // namespace detail
}  // namespace larder
