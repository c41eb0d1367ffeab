// One file of a log that is followed. It knows a place by the bytes before it, since names and inodes are used again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/descriptor.hpp"
#include "send/item_splitter.hpp"
#include "send/packed_file.hpp"

namespace larder::cli {

struct LogPlace {
  uint64_t file_id = 0;
  int64_t changed_ns = 0;  // the file's time of change when it was last read
  ItemSplitter::Mark mark;
  uint32_t head_crc = 0;  // of the file's first bytes
  uint32_t tail_crc = 0;  // of those just before the mark
  uint64_t size = 0;      // the file's, at `changed_ns`
};

struct FileFacts {
  uint64_t id = 0;  // from its inode and its time of birth; a rename keeps it, and a copy has another
  uint64_t size = 0;
  int64_t changed_ns = 0;
  bool is_deleted = false;
};

// Nothing unless there is a regular file at `path`.
std::optional<FileFacts> facts_of_file(const std::filesystem::path& path);

// A compressed file has the bytes and the size of its content. Each call may throw Failure.
class LogFile {
 public:
  static constexpr size_t head_size = 1024;

  // At its start. Nothing if it cannot be opened, and errno says why.
  static std::optional<LogFile> open(const std::filesystem::path& path);

  [[nodiscard]] FileFacts facts() const;
  [[nodiscard]] int descriptor() const { return fd_.get(); }
  [[nodiscard]] uint64_t id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] uint64_t bytes_read() const { return cursor_; }
  [[nodiscard]] bool has_more() const { return facts().size > cursor_; }

  // Why some of a compressed file cannot be read, or empty.
  [[nodiscard]] std::string problem() const { return packed_ ? packed_->problem() : ""; }

  // Whether it is compressed in a format that cannot be unpacked. Its bytes are then those on disk.
  [[nodiscard]] bool is_opaque() const { return packed_ && packed_->is_opaque(); }

  [[nodiscard]] std::string head() const { return bytes_at(0, head_size); }

  // Whether it has the same bytes before `place`.
  [[nodiscard]] bool has(const LogPlace& place) const;

  // False if it has others. The file is then of no more use.
  bool go_to(const LogPlace& place);

  // Whether the bytes that were read are still there.
  [[nodiscard]] bool is_intact() const;

  // Whether it has been written to since it was last read.
  [[nodiscard]] bool was_written() const { return facts().changed_ns > changed_ns_; }

  // True once for each write that left the size as it was. A file that is only added to has none.
  bool take_rewrite();

  // The next bytes, which are on disk by then. Empty at the end, and if the file is not intact.
  std::string_view read(size_t most);

  // Its size and time of change at the last read that found it grown.
  [[nodiscard]] uint64_t known_size() const { return size_; }
  [[nodiscard]] int64_t changed_ns() const { return changed_ns_; }

  [[nodiscard]] LogPlace place_at_end() const;

  // `mark` lies within the last read, or at either end of it.
  [[nodiscard]] LogPlace place_at(const ItemSplitter::Mark& mark) const;

 private:
  static constexpr size_t tail_size = 256;

  LogFile(Descriptor fd, std::string name) : fd_(std::move(fd)), name_(std::move(name)) {}

  [[nodiscard]] FileFacts facts_on_disk() const;
  [[nodiscard]] bool stays_at(uint64_t size) const;
  [[nodiscard]] std::string head_before(uint64_t offset) const;
  [[nodiscard]] std::string bytes_before(uint64_t offset) const;  // as many as a tail has
  [[nodiscard]] std::string bytes_at(uint64_t offset, size_t size) const;
  [[nodiscard]] std::string_view tail_before(uint64_t offset) const;
  [[noreturn]] void fail() const;

  Descriptor fd_;
  std::string name_;
  std::unique_ptr<PackedFile> packed_;  // null for a plain file
  uint64_t id_ = 0;
  int64_t changed_ns_ = 0;  // when it came to have `size_`
  uint64_t size_ = 0;
  uint64_t cursor_ = 0;
  uint64_t synced_size_ = 0;
  std::string head_;
  uint32_t head_crc_ = 0;
  std::string recent_;  // the last read and a tail before it; it ends at the cursor
};

}  // namespace larder::cli
