#include "send/send.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>
#include <larder/server/json_scalars.hpp>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "common/stop_signal.hpp"
#include "export/times.hpp"
#include "send/followed_input.hpp"
#include "send/gateway.hpp"
#include "send/outlet.hpp"
#include "send/stream_input.hpp"
#include "send/topic_input.hpp"
#include "send/topic_reading.hpp"

namespace larder::cli {
namespace {

std::unique_ptr<Input> open_input(const SendOptions& options) {
  if (!options.topics.empty()) return std::make_unique<TopicInput>(options);
  if (options.follow.empty()) return std::make_unique<StreamInput>(options, options.input);
  // A named pipe has no place to keep.
  if (std::error_code absent; std::filesystem::is_fifo(options.follow, absent)) {
    return std::make_unique<StreamInput>(options, options.follow);
  }
  return std::make_unique<FollowedInput>(options);
}

class SendRun {
 public:
  explicit SendRun(const SendOptions& options)
      : options_(options), input_(open_input(options)), outlet_(options, *input_, [this] { return is_over(); }) {}

  int run() {
    try {
      take_ready_input();
      forward();
      take_ready_input();
      outlet_.close();
    } catch (const Failure&) {
      if (!input_->is_finished()) log_line(input_->describe_rest());
      throw;
    }
    return conclude();
  }

 private:
  using Steady = std::chrono::steady_clock;
  using Milliseconds = std::chrono::milliseconds;

  // With nothing left to send, how long to wait for the receiver to say whether its database lacks anything.
  static constexpr std::chrono::seconds check_in_time{5};
  // At either end of a run, how much input is taken and for how long, and the silence that shows it to be empty.
  static constexpr size_t ready_input_bytes = size_t{256} << 10;
  static constexpr std::chrono::seconds ready_input_time{1};
  static constexpr Milliseconds ready_input_silence{50};

  void forward() {
    for (Steady::time_point last_busy = Steady::now(); !is_over();) {
      const Milliseconds wait = outlet_.poll();
      if (!is_complete()) {
        last_busy = Steady::now();
      } else if (outlet_.has_checked_in() || Steady::now() - last_busy > check_in_time) {
        return;
      }
      outlet_.append();  // there may be room for what waits
      take_input(wait, outlet_.wakeups());
    }
  }

  // Sleeps until there is input or traffic on `sources`. Returns the bytes that it read, or nothing if it did not read.
  std::optional<size_t> take_input(Milliseconds wait, std::vector<pollfd> sources = {}) {
    if (!input_->is_ready()) {
      sources.push_back({input_->descriptor(), POLLIN, 0});
      ::poll(sources.data(), sources.size(), static_cast<int>(wait.count()));
      if (!input_->is_ready()) return std::nullopt;
    }
    const size_t bytes = outlet_.read();
    outlet_.append();
    return bytes;
  }

  // Journals a small file, or what is in a pipe. Before connecting, so that the newest reading is known and the others
  // are paced as a backlog. At the end, since a pipe's content would go with the process.
  void take_ready_input() {
    Steady::duration waited{};
    outlet_.append();
    for (size_t total = 0; total < ready_input_bytes && waited < ready_input_time;) {
      if (input_->has_ended() || !input_->waiting().empty()) return;
      // A slow disk must not cut a file short, so only the time with a trickle counts.
      const Steady::time_point before = Steady::now();
      const std::optional<size_t> bytes = take_input(ready_input_silence);
      if (!bytes) return;
      total += *bytes;
      if (*bytes < Input::burst_size) waited += Steady::now() - before;
    }
  }

  int conclude() {
    if (input_->bad_lines() != 0) log_line(fmt::format("lines refused: {}", input_->bad_lines()));
    for (const auto& [reason, count] : outlet_.given_up())
      log_line(fmt::format("readings declared {}: {}", reason, count));
    // A service's input never ends, so a stop that leaves nothing behind is a success.
    const bool may_stop = stop_requested() || input_->is_endless();
    if (is_complete() || (may_stop && outlet_.is_drained() && !input_->has_leftovers())) {
      return input_->bad_lines() == 0 && outlet_.given_up().empty() ? EX_OK : EX_DATAERR;
    }
    const SpoolState state = outlet_.state();
    log_line(fmt::format("{} with {} pending in the journal; a later run goes on from there",
                         stop_requested() ? "stopped" : "timed out", state.pending));
    if (state.is_stuck) log_line(std::string(Gateway::stuck_advice));
    if (!input_->is_finished()) log_line(input_->describe_rest());
    return EX_TEMPFAIL;
  }

  bool is_complete() { return input_->is_finished() && outlet_.is_drained(); }

  [[nodiscard]] bool is_over() const {
    return stop_requested() ||
           (options_.timeout_s && Steady::now() - started_ >= std::chrono::duration<double>(*options_.timeout_s));
  }

  const SendOptions& options_;
  Steady::time_point started_ = Steady::now();
  std::unique_ptr<Input> input_;  // before the outlet, so that a mistaken INPUT creates no journal
  Outlet outlet_;
};

void check_send_options(const SendOptions& options) {
  // Two sectors for the clock, and two for the readings.
  constexpr int64_t min_journal_size = int64_t{4} * FileFlash::sector_size;
  if (options.timeout_s && !(*options.timeout_s >= 0)) throw Failure(EX_USAGE, "--timeout must be 0 or more seconds");
  if (!is_valid_name(options.device.c_str())) {
    throw Failure(EX_USAGE, "--device must be 1 to 64 of A-Z a-z 0-9 _ . : -");
  }
  if (!is_valid_prefix(options.prefix.c_str()) ||
      mosquitto_validate_utf8(options.prefix.c_str(), static_cast<int>(options.prefix.size())) != MOSQ_ERR_SUCCESS) {
    throw Failure(EX_USAGE, "--prefix must be 1 to 128 bytes of topic levels, without + or # or a final /");
  }
  if (!options.child_key.empty() && !is_valid_child_key(options.child_key.c_str())) {
    throw Failure(EX_USAGE,
                  "--child-key must be keys with commas between: at most 64 bytes, without quotes, "
                  "backslashes or control characters");
  }
  if (options.journal_size < min_journal_size || static_cast<uint64_t>(options.journal_size) > FileFlash::max_size) {
    throw Failure(EX_USAGE, fmt::format("--journal-size must be from {} to {}", min_journal_size, FileFlash::max_size));
  }
}

// Otherwise a socket could get the number of a closed one, and the log with it. Writes to these still fail.
void fill_closed_outputs() {
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) >= 0) continue;
    const int filler = ::open("/dev/null", O_RDONLY);
    if (filler != fd && ::dup2(filler, fd) == fd) ::close(filler);
  }
}

}  // namespace

uint32_t parse_interval(const std::string& text) {
  constexpr int64_t longest_s = int64_t{366} * 86400;
  const auto given_s = server::detail::parse_as<int64_t>(text);
  const int64_t seconds = given_s ? *given_s : parse_age("--interval", text) / 1000;
  if (seconds < 1 || seconds > longest_s) throw Failure(EX_USAGE, "--interval must be from 1s to 1y");
  return static_cast<uint32_t>(seconds);
}

int run_send(const SendOptions& given) {
  SendOptions options = given;
  if (!options.topics.empty() && options.child_key.empty()) options.child_key = topic_key;
  check_send_options(options);
  fill_closed_outputs();
  catch_stop_signals();
  // A closed pipe and a limit on file size are errors to report, not reasons to die without a word.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return SendRun(options).run();
}

}  // namespace larder::cli
