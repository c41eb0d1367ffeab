// The content of a compressed log file, in bounded memory. Reading forward is fast; a step back starts again.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct gzFile_s;

namespace larder::cli {

// Whether its ending is that of a compressed file, in any format.
bool is_packed_name(const std::filesystem::path& path);

// A damaged file has the content that can be unpacked, and one that is not gzip has its raw bytes. Both have a problem.
class PackedFile {
 public:
  // Reads from a duplicate of `fd`. Throws Failure if there can be none.
  explicit PackedFile(int fd);

  [[nodiscard]] std::string bytes_at(uint64_t offset, size_t size);

  [[nodiscard]] bool is_opaque() const { return is_opaque_; }

  // The first call of either reads the file to its end.
  [[nodiscard]] uint64_t size();
  [[nodiscard]] const std::string& problem();

 private:
  bool unpack_more();

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string window_;  // the bytes that were unpacked last
  uint64_t window_end_ = 0;
  std::optional<uint64_t> size_;
  std::string problem_;
  bool is_opaque_ = false;
};

}  // namespace larder::cli
