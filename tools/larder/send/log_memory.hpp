// What a followed log's place remembers: each of its files by content, and how much of it the journal has.
#pragma once

#include <vector>

#include "send/log_file.hpp"

namespace larder::cli {

struct KnownFile {
  // Only `own` files are sent. A `copy` has the start of another, and a `passed` one was there before the first run or
  // cannot be read.
  enum class Kind { own, copy, passed };
  enum class Rest { unread, half_line, none };  // what lies between its place's mark and its place's size

  uint64_t number = 0;  // from 1, in the order in which they became known
  Kind kind = Kind::own;
  LogPlace place;
  Rest rest = Rest::unread;
  bool is_log = false;   // it has the log's own name
  bool is_gone = false;  // it is remembered for a while, since it may come back

  [[nodiscard]] bool is_unchanged(const FileFacts& facts, bool is_packed) const {
    return facts.id == place.file_id && facts.changed_ns == place.changed_ns && (is_packed || facts.size == place.size);
  }

  // The mark after a line stands before its line end.
  [[nodiscard]] bool was_read_to_end() const { return rest == Rest::none || place.mark.offset + 2 >= place.size; }

  // As the first line of a place.
  [[nodiscard]] static std::string text_of(uint64_t number, const LogPlace& place);
};

struct LogMemory {
  // So many fit in one message to the journal's holder.
  static constexpr size_t most_files = 2000;

  std::vector<KnownFile> files;       // by their numbers
  std::vector<std::string> examples;  // of RotationNames
  uint64_t last_number = 0;
  size_t most_present = 0;  // files that the log has had at one time

  // Nothing if `place` is that of a source which has never been read.
  static std::optional<LogMemory> of_place(const std::string& place);
  // All of a place but its first line.
  [[nodiscard]] std::string text() const;

  KnownFile& add(KnownFile::Kind kind, const LogPlace& place);
  [[nodiscard]] KnownFile* find(uint64_t number);
};

}  // namespace larder::cli
