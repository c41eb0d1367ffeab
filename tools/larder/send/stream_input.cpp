#include "send/stream_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <array>
#include <cstring>
#include <random>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

std::string new_stream_id() {
  std::random_device entropy("/dev/urandom");
  return fmt::format("run {:08x}{:08x}", entropy(), entropy());
}

// As /dev/stdin and a shell's <(command) are. Nobody else can come to write to one.
bool is_unnamed_pipe(int fd) {
  struct statfs system {};
  return ::fstatfs(fd, &system) == 0 && system.f_type == PIPEFS_MAGIC;
}

}  // namespace

StreamInput::StreamInput(const SendOptions& options, const std::string& path)
    : Input(options), name_(path == "-" ? "standard input" : path), id_(new_stream_id()) {
  if (path != "-") open(path);
  struct stat file {};
  if (::fstat(fd_, &file) != 0)
    throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  if (S_ISDIR(file.st_mode)) throw Failure(EX_NOINPUT, fmt::format("cannot read {}: it is a directory", name_));
  is_file_ = S_ISREG(file.st_mode);
  is_named_pipe_ = path != "-" && S_ISFIFO(file.st_mode) && !is_unnamed_pipe(fd_);
  judge_age_of(fd_);
  check_for_empty();
}

// O_NONBLOCK, so that a named pipe with no writer yet does not hold up what is already in the journal.
void StreamInput::open(const std::string& path) {
  fd_ = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd_ < 0) throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  owned_ = Descriptor(fd_);
}

bool StreamInput::check_for_empty() {
  const InputAge::Tick before = tick();
  pollfd source{fd_, POLLIN, 0};
  if (::poll(&source, 1, 0) != 0) return false;
  on_empty(before);
  return true;
}

bool StreamInput::is_ready() { return !check_for_empty() && descriptor() >= 0; }

size_t StreamInput::read(const ReadMoment& now) {
  std::array<char, file_read_size> bytes;
  const ssize_t result = ::read(fd_, bytes.data(), is_file_ ? file_read_size : burst_size);
  if (result < 0) {
    if (errno == EINTR || errno == EAGAIN) return 0;
    throw Failure(EX_IOERR, fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
  }
  const auto count = static_cast<size_t>(result);
  begin_read(count, splitter_.is_mid_item());
  splitter_.feed({bytes.data(), count});
  if (count == 0) splitter_.finish();
  if (pollfd source{fd_, POLLIN, 0}; ::poll(&source, 1, 0) == 0) splitter_.pause();
  end_read(now, count >= burst_size, is_file_);
  ended_ = count == 0 && !is_named_pipe_;
  // Its writers have all left. A new descriptor waits for the next, and the old one keeps the pipe open until then.
  if (count == 0 && is_named_pipe_) open(fmt::format("/proc/self/fd/{}", fd_));
  check_for_empty();
  return count;
}

bool StreamInput::has_leftovers() const {
  return !waiting().empty() || splitter_.is_mid_item() || splitter_.is_mid_array() || unread_bytes() > 0;
}

std::string StreamInput::describe_rest() const {
  const InputPlace first = waiting().empty() ? splitter_.next_place() : waiting().front().place;
  const std::string rest = fmt::format("{} is not in the journal from {} on", name_, first.text());
  if (is_file_ && first.item != 0) return fmt::format("{}: send that item and those after it again", rest);
  if (is_file_) return fmt::format("{}: send that part again, as with tail -n +{}", rest, first.line);
  if (has_leftovers())
    return fmt::format("{}: what had been read of that part is dropped, so give all of it again", rest);
  return fmt::format("{} had not ended; its first {} lines were read", name_, first.line - (first.item == 0 ? 1 : 0));
}

// What is left in a named pipe goes with its last reader.
int64_t StreamInput::unread_bytes() const {
  if (int count = 0; is_named_pipe_ && ::ioctl(fd_, FIONREAD, &count) == 0) return count;
  struct stat file {};
  return is_file_ && ::fstat(fd_, &file) == 0 ? file.st_size - ::lseek(fd_, 0, SEEK_CUR) : 0;
}

}  // namespace larder::cli
