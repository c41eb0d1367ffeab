// Finds what the journal lacks of a log, by comparing its folder with the files that its place remembers.
#pragma once

#include "send/log_memory.hpp"

namespace larder::cli {

struct LogSurvey {
  struct File {
    std::filesystem::path path;
    FileFacts facts;
    uint64_t number = 0;  // in the memory; 0 if it is new
  };

  LogMemory memory;                     // brought up to date
  std::vector<File> rotations;          // those that were or will be sent, in that order
  std::optional<File> log;              // if there is one
  std::vector<KnownFile> lost;          // they have gone, and may have had more lines
  std::vector<std::string> unreadable;  // a sentence for each new file that has lines which cannot be read
  std::vector<std::string> remarks;
  bool is_unlinked = false;  // the last of the known files has gone, so others may have come and gone unseen
  bool is_final = true;      // false if another is due once more has been read
};

// `memory` is null on the first run. `deleted` is a file of the log that is still open, or null.
// Nothing if the files changed meanwhile. Throws Failure.
std::optional<LogSurvey> survey_log(const std::filesystem::path& log, const LogMemory* memory,
                                    const LogFile* deleted = nullptr);

}  // namespace larder::cli
