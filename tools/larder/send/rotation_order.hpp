// The order in which the files of a log were written.
//
// Times give that order until the files are copied or compressed, which can make a time later but never earlier. So
// where the names say that one file comes before another, its times are put back to before that file's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace larder::cli {

// What is known of a file's turn in the rotation.
struct RotationTurn {
  std::string name;  // as it was before compression
  int64_t born_ns = 0;
  int64_t changed_ns = 0;

  [[nodiscard]] bool is_after(const RotationTurn& other) const;
};

// How far the log has been read. Some programs count their files up and some down, and this shows which.
struct RotationProgress {
  std::string current;          // the name of the file that is being read
  std::string previous;         // of the one before it, or empty
  int64_t unread_since_ns = 0;  // no unread file was changed before this
};

// Makes the times agree with the names. `log` is the log's own name.
void correct_times_by_names(const std::vector<RotationTurn*>& files, const std::string& log,
                            const RotationProgress& progress);

}  // namespace larder::cli
