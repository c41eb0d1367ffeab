// Finds the files that rotation has made of a log, in its folder: the one that has a place, and the one that is next.
#pragma once

#include <vector>

#include "send/log_file.hpp"
#include "send/rotation_order.hpp"

namespace larder::cli {

// A view for one question: it lists the folder when it is made. Each call may throw Failure.
class LogRotation {
 public:
  // It leaves out the file with the inode `taken`, which is known to be an earlier one, whatever its times say.
  LogRotation(std::filesystem::path log, uint64_t taken);

  // Whether a file may have been made beside `log` after that time. Much cheaper than a listing.
  static bool may_have_new_file(const std::filesystem::path& log, int64_t time_ns);

  // The file that has the bytes before `place`, open there: the same file under any name, or else a copy of it.
  [[nodiscard]] std::optional<LogFile> find(const LogPlace& place) const;

  // The same among the compressed files.
  [[nodiscard]] std::optional<LogFile> find_packed(const LogPlace& place) const;

  // The copy that was made if the log has been truncated since `place`, open there.
  [[nodiscard]] std::optional<LogFile> find_truncated(const LogPlace& place) const;

  // Whether the file of `place` was compressed with nothing after that place.
  [[nodiscard]] bool was_packed_at(const LogPlace& place) const;

  // The first rotated file that was made after `file`, which no longer has the log's name, and was read up to `end`.
  // No unread file was changed before `unread_since_ns`.
  [[nodiscard]] std::optional<std::filesystem::path> rotated_after(const FileFacts& file, const LogPlace& end,
                                                                   int64_t unread_since_ns) const;

  // The first that was made after that time.
  [[nodiscard]] std::optional<std::filesystem::path> rotated_since(int64_t time_ns) const;

 private:
  struct Entry {
    std::filesystem::path path;
    FileFacts facts;
    bool is_packed = false;
    RotationTurn turn;

    [[nodiscard]] bool is_copy_of(const Entry& source) const;
    [[nodiscard]] bool is_file_of(const LogPlace& place) const;
    [[nodiscard]] std::optional<LogFile> open_at(const LogPlace& place) const;
  };

  [[nodiscard]] const Entry* entry_of(uint64_t inode) const;
  [[nodiscard]] bool is_copy_of_rotation(const Entry& entry) const;
  void correct_times(const std::string& current, int64_t unread_since_ns);

  template <class IsLater>
  [[nodiscard]] std::optional<std::filesystem::path> first_rotated(const std::string& example, IsLater is_later) const;

  std::filesystem::path log_;
  std::vector<Entry> entries_;
  std::optional<Entry> taken_;
};

}  // namespace larder::cli
