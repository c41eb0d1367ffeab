#include "send/guest.hpp"

#include <algorithm>

namespace larder::cli {

Guest::Guest(const SendOptions& options, Descriptor socket, const Terms& terms, std::function<bool()> is_over)
    : options_(options), socket_(std::move(socket)), is_over_(std::move(is_over)) {
  bookmark_ = ask({terms, {}, "", 0}).bookmark;
  log_line("another send holds the journal: handing the lines to it");
}

void Guest::append(std::deque<InputReading>& readings, const OnAccepted& on_accepted) {
  while (!readings.empty()) {
    const size_t count = parcel_size(readings);
    const size_t taken = ask({{}, {readings.begin(), readings.begin() + static_cast<ptrdiff_t>(count)}, "", 0}).taken;
    readings.erase(readings.begin(), readings.begin() + static_cast<ptrdiff_t>(taken));
    if (taken != 0) on_accepted(taken, state_.head);
    if (taken < count) return;
  }
}

// A farewell is an answer like any other here: it may show that this run has nothing left to wait for.
std::chrono::milliseconds Guest::poll() {
  using std::chrono::milliseconds;
  exchange({});
  if (!state_.health.empty()) health_.report(state_.health);
  const auto still = std::chrono::duration_cast<milliseconds>(Steady::now() - moved_at_);
  return std::clamp(still / 4, milliseconds(5), milliseconds(200));
}

HandoverAnswer Guest::ask(const HandoverRequest& request) {
  HandoverAnswer answer = exchange(request);
  if (answer.is_farewell) throw HostGone();
  return answer;
}

HandoverAnswer Guest::exchange(const HandoverRequest& request) {
  // A host that has gone may have left its farewell.
  if (send_message(socket_.get(), request)) await_answer();
  std::optional<HandoverAnswer> answer = receive_answer(socket_.get());
  if (!answer) throw HostGone();
  if (answer->exit_status != EX_OK) throw journal_failure(options_, answer->exit_status, answer->error);
  if (answer->state.head != state_.head || answer->state.delivered != state_.delivered) moved_at_ = Steady::now();
  state_ = answer->state;
  given_up_.insert(given_up_.end(), answer->given_up.begin(), answer->given_up.end());
  return std::move(*answer);
}

// Even a run that is over gives the host time for a slow disk, or its last lines would be lost.
void Guest::await_answer() const {
  constexpr std::chrono::seconds grace{5};
  const Steady::time_point asked = Steady::now();
  for (pollfd host{socket_.get(), POLLIN, 0}; ::poll(&host, 1, 100) <= 0;) {
    if (is_over_() && Steady::now() - asked > grace) {
      throw journal_failure(options_, EX_TEMPFAIL, "is in use by a send that does not answer");
    }
  }
}

}  // namespace larder::cli
