// Finds the files that rotation has made of a log, in its folder, and says in which order they were written.
#pragma once

#include <vector>

#include "send/log_file.hpp"

namespace larder::cli {

// Each call may throw Failure.
class LogRotation {
 public:
  explicit LogRotation(std::filesystem::path log) : log_(std::move(log)) {}

  // The file that has the bytes before `place`, open there: the same file under any name, or else a copy of it.
  [[nodiscard]] std::optional<LogFile> find(const LogPlace& place) const;

  // The first rotated file that was made after `file`, which no longer has the log's name.
  [[nodiscard]] std::optional<std::filesystem::path> rotated_after(const FileFacts& file) const;

  // The first that was made after that time.
  [[nodiscard]] std::optional<std::filesystem::path> rotated_since(int64_t time_ns) const;

  // The compressed files of the log that have lines from after that time.
  [[nodiscard]] std::vector<std::filesystem::path> compressed_since(int64_t time_ns) const;

 private:
  struct Entry {
    std::filesystem::path path;
    FileFacts facts;
    int64_t rank = 0;  // by its name, the later file has the higher

    [[nodiscard]] bool is_after(const Entry& other) const;
  };

  [[nodiscard]] std::vector<Entry> neighbours() const;
  [[nodiscard]] bool is_mere_copy(const Entry& entry) const;
  [[nodiscard]] std::optional<std::filesystem::path> first_rotated(const std::vector<Entry>& entries,
                                                                   const std::filesystem::path& example) const;

  std::filesystem::path log_;
};

}  // namespace larder::cli
