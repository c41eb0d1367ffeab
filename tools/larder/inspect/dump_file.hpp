// A flash dump that the user named, with its journals and what they are called.
#pragma once

#include <string>

#include "common/failure.hpp"
#include "inspect/dump.hpp"

namespace larder::cli {

class DumpFile {
 public:
  // Throws Failure if the file cannot be read, or holds no journal.
  explicit DumpFile(std::string path);
  DumpFile(const DumpFile&) = delete;
  DumpFile& operator=(const DumpFile&) = delete;
  ~DumpFile() = default;

  [[nodiscard]] const DumpContents& contents() const { return contents_; }

  // Each has a space before it.
  [[nodiscard]] std::string journal_names() const;
  [[nodiscard]] Failure no_such_lane() const;

 private:
  std::string path_;
  std::string bytes_;
  DumpContents contents_;  // refers to bytes_
};

// A header holds only the checksum of its journal's name. This tries the usual names and `guess`, and otherwise gives
// the checksum.
std::string journal_name(const FoundJournal& found, const std::string& guess = "");

// False for the node's own journals, such as the clock's.
bool holds_readings(const FoundJournal& found);

}  // namespace larder::cli
