// Reads and writes the files of the LittleFS driver, and checks each write by reading it back.
//
//   FOLDER/layout      the size and number of the sectors
//   FOLDER/0000.sec    a sector each
//   FOLDER/log/0       a page of the write log each. In a folder of their own, LittleFS has little else to copy.
#pragma once

#include <string.h>

#include "../../detail/bytes.hpp"
#include "../../detail/crc32.hpp"
#include "../files/handle.hpp"

namespace larder {
namespace detail {

// A file's number is its sector's, or one of these.
constexpr uint32_t most_sector_files = 0x10000;
constexpr uint32_t layout_file = most_sector_files;
constexpr uint32_t page_file(uint32_t page) { return layout_file + 1 + page; }

template <class Handle>
class Folder {
 public:
  enum Found : uint8_t { failed, empty, filled };

  // `path` is not copied. `system` is for the handles.
  template <class... System>
  explicit Folder(const char* path, System&... system) : reader_(system...), writer_(system...), path_(path) {}

  void make() {
    writer_.make_folder(path_);
    writer_.make_folder(Path(path_).add("/log").c_str());
  }

  // Makes an empty file if there is none. A file that only fails to open is never taken for empty.
  Found find(uint32_t file) {
    if (!open_reader(file)) {
      const bool is_there = open_writer(file, Opening::create);
      close();
      if (!is_there || !open_reader(file)) return failed;
    }
    uint8_t byte = 0;
    return reader_.size() == 0 && !reader_.read(&byte, 1) ? empty : filled;
  }

  bool has_size(uint32_t file, uint32_t size) { return open_reader(file) && reader_.size() == size; }
  uint32_t block_size() { return open_reader(layout_file) ? reader_.block_size() : 0; }

  bool read(uint32_t file, uint32_t offset, uint8_t* out, size_t size) {
    const bool is_read = open_reader(file) && reader_.seek(offset) && reader_.read(out, size);
    if (!is_read) reader_.close();
    return is_read;
  }

  // Writes from `begin` to `end`; a cut leaves all or none. fill(offset, out, size) gives the bytes, and may read the
  // file as it was. They go in one run, because LittleFS copies the whole block again after each seek.
  template <class Fill>
  bool write(uint32_t file, uint32_t begin, uint32_t end, Fill fill) {
    uint8_t chunk[chunk_size];
    uint32_t crc = 0;
    bool is_written = open_writer(file, Opening::update) && writer_.seek(begin);
    for (uint32_t at = begin; is_written && at < end; at += chunk_size) {
      const uint32_t size = smaller(end - at, uint32_t{chunk_size});
      is_written = fill(at, chunk, size) && writer_.write(chunk, size);
      if (is_written) crc = crc32(crc, chunk, size);
    }
    reader_.close();
    is_written = is_written && writer_.sync();
    // A page stays open for the next reading. On an ESP32 it costs as much to open a file for writing as to write it.
    if (!is_written || file <= layout_file) writer_.close();
    if (is_written && has_checksum(file, begin, end, crc)) return true;
    close();
    return false;
  }

  bool write(uint32_t file, const uint8_t* data, uint32_t size) {
    return write(file, 0, size, [data](uint32_t at, uint8_t* out, uint32_t count) {
      memcpy(out, data + at, count);
      return true;
    });
  }

  bool write_blank(uint32_t file, uint32_t size) {
    return write(file, 0, size, [](uint32_t /*at*/, uint8_t* out, uint32_t count) {
      memset(out, 0xFF, count);
      return true;
    });
  }

  void remove(uint32_t file) {
    close();
    writer_.remove(path_of(file).c_str());
  }

  // LittleFS replaces a file's bytes all at once, which FAT and SPIFFS do not. The layout file must exist.
  bool may_be_littlefs() {
    close();
    Path path = path_of(layout_file);
    if (is_on_fat(writer_, path.c_str())) return false;
    // SPIFFS has no folders, so it can make a file inside another file.
    if (!writer_.open(path.add("/x").c_str(), Opening::create)) return true;
    close();
    writer_.remove(path.c_str());
    return false;
  }

  void close() {
    reader_.close();
    writer_.close();
  }

 private:
  static constexpr uint32_t chunk_size = 64;

  Path path_of(uint32_t file) const {
    Path path(path_);
    if (file < layout_file) return path.add("/").add_hex(file, 4).add(".sec");
    return file == layout_file ? path.add("/layout") : path.add("/log/").add_hex(file - page_file(0), 1);
  }

  bool open_reader(uint32_t file) {
    if (reader_.is_open() && reading_ == file) return true;
    reading_ = file;
    return reader_.open(path_of(file).c_str(), Opening::read_only);
  }

  bool open_writer(uint32_t file, Opening how) {
    if (writer_.is_open() && writing_ == file) return true;
    writing_ = file;
    return writer_.open(path_of(file).c_str(), how);
  }

  bool has_checksum(uint32_t file, uint32_t begin, uint32_t end, uint32_t expected) {
    uint8_t chunk[chunk_size];
    uint32_t crc = 0;
    for (uint32_t at = begin; at < end; at += chunk_size) {
      const uint32_t size = smaller(end - at, uint32_t{chunk_size});
      if (!read(file, at, chunk, size)) return false;
      crc = crc32(crc, chunk, size);
    }
    return crc == expected;
  }

  Handle reader_;
  Handle writer_;
  const char* path_;
  uint32_t reading_ = 0;
  uint32_t writing_ = 0;
};

}  // namespace detail
}  // namespace larder
