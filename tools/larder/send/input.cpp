#include "send/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "send/line_parser.hpp"

namespace larder::cli {

// O_NONBLOCK, so that a named pipe with no writer yet does not hold up what is already in the journal.
Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      fd_(path == "-" ? STDIN_FILENO : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat file {};
  if (fd_ < 0 || ::fstat(fd_, &file) != 0) {
    throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  if (S_ISDIR(file.st_mode)) throw Failure(EX_NOINPUT, fmt::format("cannot read {}: it is a directory", name_));
  is_file_ = S_ISREG(file.st_mode);
}

Input::~Input() {
  if (fd_ != STDIN_FILENO) ::close(fd_);
}

void Input::read() {
  std::array<char, 16384> bytes;
  const ssize_t count = ::read(fd_, bytes.data(), bytes.size());
  if (count < 0) {
    if (errno == EINTR || errno == EAGAIN) return;
    throw Failure(EX_IOERR, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  const auto arrival = std::chrono::system_clock::now().time_since_epoch();
  const auto take_line = [&](const LineSplitter::Line& line) { take(line, arrival / std::chrono::milliseconds(1)); };
  splitter_.feed({bytes.data(), static_cast<size_t>(count)}, take_line);
  ended_ = count == 0;
  if (ended_) splitter_.finish(take_line);
}

void Input::take(const LineSplitter::Line& line, int64_t arrival_ms) {
  ParsedLine parsed;
  if (line.too_long) {
    parsed.problem = fmt::format("longer than {} bytes", LineSplitter::max_line_size);
  } else {
    parsed = parse_line(line.text, arrival_ms);
  }
  if (!parsed.problem.empty()) {
    ++bad_lines_;
    log_line(fmt::format("line {} refused: {}", line.number, parsed.problem));
  } else if (!parsed.values.empty()) {
    waiting_.push_back({line.number, parsed.unix_ms, std::string(parsed.values)});
    if (!parsed.notice.empty() && notices_given_.insert(parsed.notice).second) log_line(parsed.notice);
  }
}

bool Input::has_leftovers() const { return !waiting_.empty() || splitter_.is_mid_line() || unread_bytes() > 0; }

std::string Input::describe_rest() const {
  const uint64_t first = waiting_.empty() ? splitter_.next_number() : waiting_.front().line;
  const std::string rest = fmt::format("{} is not in the journal from line {} on", name_, first);
  if (is_file_) return fmt::format("{}: send that part again, as with tail -n +{}", rest, first);
  if (!has_leftovers()) return fmt::format("{} had not ended; its first {} lines were read", name_, first - 1);
  return fmt::format("{}: what had been read of that part is dropped, so give all of it again", rest);
}

int64_t Input::unread_bytes() const {
  struct stat file {};
  return is_file_ && ::fstat(fd_, &file) == 0 ? file.st_size - ::lseek(fd_, 0, SEEK_CUR) : 0;
}

}  // namespace larder::cli
