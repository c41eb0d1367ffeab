// The input of `larder send`: reads what is ready, names the bad lines, and holds the good ones for the journal.
#pragma once

#include <deque>
#include <set>
#include <string>

#include "send/line_splitter.hpp"

namespace larder::cli {

struct InputReading {
  uint64_t line;
  int64_t unix_ms;
  std::string values;
};

class Input {
 public:
  // "-" is standard input. Throws Failure.
  explicit Input(const std::string& path);
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // What to wait on before read(). It is -1 at the end, and while readings wait: a full journal reads no more.
  [[nodiscard]] int descriptor() const { return ended_ || !waiting_.empty() ? -1 : fd_; }

  // Reads once. Throws Failure.
  void read();

  // Oldest first. The caller removes those that it has journalled.
  std::deque<InputReading>& waiting() { return waiting_; }

  [[nodiscard]] bool is_file() const { return is_file_; }
  [[nodiscard]] bool is_finished() const { return ended_ && waiting_.empty(); }
  [[nodiscard]] uint64_t bad_lines() const { return bad_lines_; }

  // Whether there is input in hand, or left in a file, that is not in the journal.
  [[nodiscard]] bool has_leftovers() const;

  // A sentence on where the journalled input stops.
  [[nodiscard]] std::string describe_rest() const;

 private:
  void take(const LineSplitter::Line& line, int64_t arrival_ms);
  [[nodiscard]] int64_t unread_bytes() const;

  std::string name_;
  int fd_;
  bool is_file_ = false;
  bool ended_ = false;
  uint64_t bad_lines_ = 0;
  LineSplitter splitter_;
  std::deque<InputReading> waiting_;
  std::set<std::string_view> notices_given_;
};

}  // namespace larder::cli
