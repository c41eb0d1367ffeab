#include "send/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "common/failure.hpp"
#include "export/times.hpp"
#include "send/line_parser.hpp"

namespace larder::cli {
namespace {

constexpr std::string_view file_may_be_old =
    "it has no time of its own, and nothing shows when it was written to the file. Such lines are dated when read, and "
    "flagged estimated. Give --time-key KEY if a key has the time";
constexpr std::string_view pipe_may_be_old =
    "it has no time of its own, and may have waited to be read. Such lines are dated when read, and flagged estimated";
constexpr std::string_view burst_may_be_old =
    "it has no time of its own, and came together with many other lines, as a backlog does. Such lines are dated when "
    "read, and flagged estimated. Give --live if the producer writes each reading as soon as it is taken";

// A producer may write the readings of many sensors at once. More lines than this, with no pause, are a backlog.
constexpr size_t most_new_lines = 100;
constexpr std::chrono::milliseconds burst_gap{10};

// How long ago the oldest byte can have been written, going by the file's own times. A file that was copied may have
// kept an earlier time of change. A pipe's time of access is when it was made or last read. A socket has no times.
std::optional<std::chrono::milliseconds> age_of_content(int fd) {
  struct statx file {};
  if (::statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &file) != 0) return std::nullopt;
  const bool is_pipe = S_ISFIFO(file.stx_mode);
  if (!is_pipe && !(S_ISREG(file.stx_mode) && (file.stx_mask & STATX_BTIME) != 0)) return std::nullopt;
  const auto in_ms = [](const statx_timestamp& time) { return time.tv_sec * 1000 + time.tv_nsec / 1'000'000; };
  const int64_t age_ms =
      wall_clock_ms() - std::min(in_ms(is_pipe ? file.stx_atime : file.stx_btime), in_ms(file.stx_mtime));
  return age_ms < 0 ? std::nullopt : std::optional(std::chrono::milliseconds(age_ms));
}

bool is_dated_by_tick(const ParsedLine& line) { return !line.unix_ms && !line.is_guess; }

}  // namespace

// O_NONBLOCK, so that a named pipe with no writer yet does not hold up what is already in the journal.
Input::Input(const std::string& path, TimeRules rules, bool is_live)
    : name_(path == "-" ? "standard input" : path),
      rules_(std::move(rules)),
      is_live_(is_live),
      fd_(path == "-" ? STDIN_FILENO : ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  struct stat file {};
  if (fd_ < 0 || ::fstat(fd_, &file) != 0) {
    throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  if (S_ISDIR(file.st_mode)) throw Failure(EX_NOINPUT, fmt::format("cannot read {}: it is a directory", name_));
  is_file_ = S_ISREG(file.st_mode);
  const InputAge::Tick now = tick_.now();
  if (const auto age = age_of_content(fd_)) age_.on_empty(now - *age);
  check_for_empty();
}

Input::~Input() {
  if (fd_ != STDIN_FILENO) ::close(fd_);
}

void Input::check_for_empty() {
  const InputAge::Tick before = tick_.now();
  pollfd source{fd_, POLLIN, 0};
  if (::poll(&source, 1, 0) != 0) return;
  age_.on_empty(before);
  was_empty_ = true;
}

void Input::read(const ReadMoment& now) {
  std::array<char, 16384> bytes;
  const ssize_t count = ::read(fd_, bytes.data(), bytes.size());
  if (count < 0) {
    if (errno == EINTR || errno == EAGAIN) return;
    throw Failure(EX_IOERR, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  read_tick_ = tick_.now();
  age_.on_read(static_cast<size_t>(count), read_tick_);
  if (!splitter_.is_mid_item()) item_written_after_ = age_.written_after();
  splitter_.feed({bytes.data(), static_cast<size_t>(count)});
  ended_ = count == 0;
  if (ended_) splitter_.finish();
  date_taken_lines(now, static_cast<size_t>(count) == bytes.size());
  check_for_empty();
}

void Input::take(const ItemSplitter::Item& item) {
  const bool is_new = InputAge::is_recent(std::exchange(item_written_after_, age_.written_after()), read_tick_);
  ParsedLine line = parse_line(item, rules_);
  if (!line.problem.empty()) return log_.refuse(item, line.problem);
  if (line.values.size() > max_reading_size_) {
    return log_.refuse(item, fmt::format("the reading has {} bytes, and --max-message leaves room for {}",
                                         line.values.size(), max_reading_size_));
  }
  log_.accept();
  taken_.push_back({item.place, std::move(line), is_new});
}

// Many lines that come together were held somewhere: in a file, a buffer, or another program's queue.
void Input::date_taken_lines(const ReadMoment& now, bool was_read_full) {
  if (std::exchange(was_empty_, false) && read_tick_ - previous_read_tick_ >= burst_gap) burst_lines_ = 0;
  burst_lines_ += was_read_full ? most_new_lines + 1 : taken_.size();
  const bool is_backlog = !is_live_ && burst_lines_ > most_new_lines;
  for (auto& [place, line, is_new] : taken_) {
    uptime_.check(line, now.system_ms);
    if (is_dated_by_tick(line) && (!is_new || is_backlog)) {
      line.is_guess = true;
      line.notices.push_back(is_new ? burst_may_be_old : is_file_ ? file_may_be_old : pipe_may_be_old);
    }
    for (const std::string_view notice : line.notices) log_.remark(place, notice);
    const ReadingTime time = time_of_line(line, now);
    waiting_.push_back({place, time, std::move(line.values)});
  }
  taken_.clear();
  previous_read_tick_ = tick_.now();
}

bool Input::has_leftovers() const {
  return !waiting_.empty() || splitter_.is_mid_item() || splitter_.is_mid_array() || unread_bytes() > 0;
}

std::string Input::describe_rest() const {
  const InputPlace first = waiting_.empty() ? splitter_.next_place() : waiting_.front().place;
  const std::string rest = fmt::format("{} is not in the journal from {} on", name_, first.text());
  if (is_file_ && first.item != 0) return fmt::format("{}: send that item and those after it again", rest);
  if (is_file_) return fmt::format("{}: send that part again, as with tail -n +{}", rest, first.line);
  if (has_leftovers())
    return fmt::format("{}: what had been read of that part is dropped, so give all of it again", rest);
  return fmt::format("{} had not ended; its first {} lines were read", name_, first.line - (first.item == 0 ? 1 : 0));
}

int64_t Input::unread_bytes() const {
  struct stat file {};
  return is_file_ && ::fstat(fd_, &file) == 0 ? file.st_size - ::lseek(fd_, 0, SEEK_CUR) : 0;
}

}  // namespace larder::cli
