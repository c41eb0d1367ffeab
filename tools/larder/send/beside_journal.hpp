// The files that lie beside a journal. Whoever may write the journal may use them, and nobody else.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <string>

namespace larder::cli {

// The same however the journal is named.
inline std::filesystem::path beside_journal(const std::string& journal, const char* suffix) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(journal)) += suffix;
}

// Gives `file` the journal's owner, group and mode, as far as this user and this file system can.
inline void give_rights_of_journal(const std::string& journal, const std::filesystem::path& file) {
  struct stat rights {};
  if (::stat(journal.c_str(), &rights) != 0) return;
  const bool has_group = ::lchown(file.c_str(), rights.st_uid, rights.st_gid) == 0 ||
                         ::lchown(file.c_str(), static_cast<uid_t>(-1), rights.st_gid) == 0;
  ::fchmodat(AT_FDCWD, file.c_str(), (rights.st_mode & (has_group ? 0066 : 0006)) | 0600, AT_SYMLINK_NOFOLLOW);
}

}  // namespace larder::cli
