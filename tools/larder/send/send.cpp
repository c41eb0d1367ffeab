#include "send/send.hpp"

#include <fmt/core.h>

#include <array>
#include <csignal>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "common/stop_signal.hpp"
#include "send/gateway.hpp"

namespace larder::cli {
namespace {

class SendRun {
 public:
  explicit SendRun(const SendOptions& options)
      : options_(options),
        input_(options.input, {options.time_key, find_time_zone(options.time_zone)}, options.live),
        gateway_(options) {
    input_.limit_readings(gateway_.max_reading_size());
  }

  int run() {
    try {
      take_ready_input();
      forward();
      take_ready_input();
      gateway_.close();
    } catch (const Failure&) {
      if (!input_.is_finished()) log_line(input_.describe_rest());
      throw;
    }
    return conclude();
  }

 private:
  using Steady = std::chrono::steady_clock;
  using Milliseconds = std::chrono::milliseconds;

  // With nothing left to send, how long to wait for the receiver to say whether its database lacks anything.
  static constexpr std::chrono::seconds check_in_time{5};
  // At either end of a run, how long a pipe may go on giving lines, and the silence that shows it to be empty.
  static constexpr std::chrono::seconds ready_input_time{1};
  static constexpr Milliseconds ready_input_silence{50};

  void forward() {
    for (Steady::time_point last_busy = Steady::now(); !stop_requested() && !has_timed_out();) {
      const Milliseconds wait = gateway_.poll();
      if (!is_complete()) {
        last_busy = Steady::now();
      } else if (gateway_.has_checked_in() || Steady::now() - last_busy > check_in_time) {
        return;
      }
      take_input(wait, gateway_.wakeup());
    }
  }

  // Sleeps until there is input or `traffic`. True if there was input.
  bool take_input(Milliseconds wait, pollfd traffic = {-1, 0, 0}) {
    input_.check_for_empty();
    std::array<pollfd, 2> sources{pollfd{input_.descriptor(), POLLIN, 0}, traffic};
    const bool is_ready =
        ::poll(sources.data(), sources.size(), static_cast<int>(wait.count())) > 0 && sources[0].revents != 0;
    if (is_ready) {
      const uint64_t bad_before = input_.bad_lines();
      input_.read(gateway_.now());
      gateway_.count_refused(static_cast<uint32_t>(input_.bad_lines() - bad_before));
    }
    gateway_.append(input_.waiting());
    return is_ready;
  }

  // Journals the rest of a file, if it fits, or what is in a pipe. Before connecting, so that the newest reading is
  // known and the others are paced as a backlog. At the end, since a pipe's content would go with the process.
  void take_ready_input() {
    const Steady::time_point end = Steady::now() + ready_input_time;
    gateway_.append(input_.waiting());
    while (input_.descriptor() >= 0 && (input_.is_file() ? !stop_requested() : Steady::now() < end) &&
           take_input(ready_input_silence)) {
    }
  }

  int conclude() {
    if (input_.bad_lines() != 0) log_line(fmt::format("lines refused: {}", input_.bad_lines()));
    for (const auto& [reason, count] : gateway_.given_up())
      log_line(fmt::format("readings declared {}: {}", reason, count));
    // A service's input never ends, so a stop that leaves nothing behind is a success.
    if (is_complete() || (stop_requested() && gateway_.is_drained() && !input_.has_leftovers())) {
      return input_.bad_lines() == 0 && gateway_.given_up().empty() ? EX_OK : EX_DATAERR;
    }
    log_line(fmt::format("{} with {} pending in the journal; a later run goes on from there",
                         stop_requested() ? "stopped" : "timed out", gateway_.pending()));
    if (gateway_.is_stuck()) log_line(std::string(Gateway::stuck_advice));
    if (!input_.is_finished()) log_line(input_.describe_rest());
    return EX_TEMPFAIL;
  }

  bool is_complete() { return input_.is_finished() && gateway_.is_drained(); }

  [[nodiscard]] bool has_timed_out() const {
    return options_.timeout_s && Steady::now() - started_ >= std::chrono::duration<double>(*options_.timeout_s);
  }

  const SendOptions& options_;
  Steady::time_point started_ = Steady::now();
  Input input_;  // before the gateway, so that a mistaken INPUT creates no journal
  Gateway gateway_;
};

}  // namespace

int run_send(const SendOptions& options) {
  if (options.timeout_s && !(*options.timeout_s >= 0)) throw Failure(EX_USAGE, "--timeout must be 0 or more seconds");
  catch_stop_signals();
  // A closed pipe and a limit on file size are errors to report, not reasons to die without a word.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return SendRun(options).run();
}

}  // namespace larder::cli
