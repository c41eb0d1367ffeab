// Which file in a log's folder is which of those that its place remembers.
//
// Each remembered file accounts for one that has its bytes. Any other rotation is new, unless it is a copy. So names
// and times may be in any order: they decide only what is sent first.
#pragma once

#include <map>

#include "send/log_folder.hpp"
#include "send/log_memory.hpp"

namespace larder::cli {

struct LogMatches {
  std::map<uint64_t, const FolderFile*> known;  // by their numbers in the memory
  FolderFiles unknown;                          // named after the log, and not empty
  // Each with its source. That is null if the copy was known before, or the source is no longer in the folder.
  std::map<const FolderFile*, const FolderFile*> copies;

  [[nodiscard]] const FolderFile* file_of(const KnownFile& file) const {
    const auto found = known.find(file.number);
    return found != known.end() ? found->second : nullptr;
  }
};

// `names` learns from the files that it finds. `deleted` is a file of the log that is still open, or null.
// Throws Failure.
LogMatches match_log_files(const std::vector<FolderFile>& files, const LogMemory& memory, RotationNames& names,
                           const LogFile* deleted);

}  // namespace larder::cli
