// The files in a log's folder, what their content says of them, and the order in which to send them.
#pragma once

#include <vector>

#include "send/log_file.hpp"
#include "send/rotation_names.hpp"

namespace larder::cli {

// It is opened only for a question about its content, and not kept open. Each call may throw Failure.
class FolderFile {
 public:
  FolderFile(std::filesystem::path its_path, const FileFacts& its_facts, const std::filesystem::path& log);

  std::filesystem::path path;
  FileFacts facts;  // as on disk
  bool is_log;
  bool is_packed;
  std::string name;  // as it was before compression
  std::optional<NameNumber> number;

  // Of its content. If it cannot be opened, it has none.
  [[nodiscard]] const std::string& head() const;
  [[nodiscard]] const LogPlace& end() const;
  [[nodiscard]] uint64_t size() const { return is_packed ? end().size : facts.size; }
  [[nodiscard]] bool has(const LogPlace& place) const;

  // Some programs that keep a file's time of change keep only its seconds.
  [[nodiscard]] bool has_time_of(const LogPlace& place) const;

  // Why it cannot be read to its end, or empty. If it is opaque, none of it can.
  [[nodiscard]] const std::string& problem() const;
  [[nodiscard]] bool is_opaque() const;

  // Whether its first reading comes again, as with a sensor that gives no time. Then two files may be equal by chance.
  [[nodiscard]] bool repeats_itself() const;
  // Whether a file with the same first `size` bytes must have come from the same writes.
  [[nodiscard]] bool is_known_by(uint64_t size) const;

  // Whether `source` has all of its lines, because one was made from the other.
  [[nodiscard]] bool is_copy_of(const FolderFile& source) const;

 private:
  [[nodiscard]] size_t first_reading_size() const;

  mutable std::optional<std::string> head_;
  mutable std::optional<LogPlace> end_;
  mutable std::string problem_;
  mutable bool is_opaque_ = false;
};

using FolderFiles = std::vector<const FolderFile*>;

// Each file once, whatever links it has: the log, and then the others in the order of their paths.
// A log that is a link is rotated where it points to.
std::vector<FolderFile> list_log_folder(const std::filesystem::path& log);

// When a name last came or went there, or 0 if the folder is missing.
int64_t log_folder_changed_ns(const std::filesystem::path& log);

// Oldest first, as far as names and times show. `last` is the file that was written before them, or null.
void sort_rotations(FolderFiles& files, const FolderFile* last);

}  // namespace larder::cli
