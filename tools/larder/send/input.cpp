#include "send/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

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
constexpr std::string_view unnamed_time_is_old =
    "it seems to have an earlier time under a key of its own. Such lines are dated when read, and flagged estimated. "
    "Give --time-key none to ignore that time, or use it with --time-key ";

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

Input::Input(const SendOptions& options)
    : rules_{options.time_key, find_time_zone(options.time_zone)}, is_live_(options.live) {}

void Input::limit_readings(size_t size) {
  max_reading_size_ = size;
  const auto is_refused = [this](const InputReading& reading) { return !fits(reading.place, reading.values); };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_refused), waiting_.end());
}

bool Input::fits(const InputPlace& place, const std::string& values) {
  if (values.size() <= max_reading_size_) return true;
  log_.refuse({place, values, ""}, fmt::format("the reading has {} bytes, and --max-message leaves room for {}",
                                               values.size(), max_reading_size_));
  return false;
}

void Input::judge_age_of(int fd) {
  const InputAge::Tick now = tick_.now();
  if (const auto age = age_of_content(fd)) age_.on_empty(now - *age);
}

void Input::on_empty(InputAge::Tick at) {
  age_.on_empty(at);
  was_empty_ = true;
}

void Input::begin_read(size_t bytes, bool is_mid_item) {
  read_tick_ = tick_.now();
  age_.on_read(bytes, read_tick_);
  if (!is_mid_item) item_written_after_ = age_.written_after();
}

void Input::take(const ItemSplitter::Item& item) {
  const bool is_new = InputAge::is_recent(std::exchange(item_written_after_, age_.written_after()), read_tick_);
  ParsedLine line = parse_line(item, rules_);
  if (!line.problem.empty()) return log_.refuse(item, line.problem);
  if (!fits(item.place, line.values)) return;
  log_.accept();
  taken_.push_back({item.place, std::move(line), short_place(), is_new});
}

// Many lines that come together were held somewhere: in a file, a buffer, or another program's queue.
void Input::end_read(const ReadMoment& now, bool is_burst, bool is_from_file) {
  if (std::exchange(was_empty_, false) && read_tick_ - previous_read_tick_ >= burst_gap) burst_lines_ = 0;
  burst_lines_ += is_burst ? most_new_lines + 1 : taken_.size();
  const bool is_backlog = !is_live_ && burst_lines_ > most_new_lines;
  for (auto& [place, line, source_place, is_new] : taken_) {
    uptime_.check(line, now.system_ms);
    if (const UnnamedTime* old = sign_of_age(line.unnamed_times, now.system_ms)) {
      line.is_guess = true;
      log_.remark(place, unnamed_time_is_old, old->path);
    }
    if (is_dated_by_tick(line) && (!is_new || is_backlog)) {
      line.is_guess = true;
      line.notices.push_back(is_new ? burst_may_be_old : is_from_file ? file_may_be_old : pipe_may_be_old);
    }
    for (const std::string_view notice : line.notices) log_.remark(place, notice);
    const ReadingTime time = time_of_line(line, now);
    waiting_.push_back(
        {place, time, std::move(line.values), std::move(source_place), now.system_ms - now.system_lead_ms});
  }
  taken_.clear();
  previous_read_tick_ = tick_.now();
}

}  // namespace larder::cli
