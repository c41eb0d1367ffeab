// A run that found the journal in use, and hands its readings to the run that holds it.
#pragma once

#include "common/descriptor.hpp"
#include "common/trouble.hpp"
#include "send/handover.hpp"

namespace larder::cli {

// The host has ended, perhaps after it had done what was asked. The next one's bookmark says.
struct HostGone : std::exception {};

class Guest final : public Spool {
 public:
  // `is_over` says whether a signal or --timeout has ended the run. Throws Failure or HostGone.
  Guest(const SendOptions& options, Descriptor socket, const Terms& terms, std::function<bool()> is_over);

  [[nodiscard]] Bookmark bookmark() const override { return bookmark_; }
  [[nodiscard]] SpoolState state() const override { return state_; }
  ReadMoment now() override { return ask({}).now; }
  void append(std::deque<InputReading>& readings, const OnAccepted& on_accepted) override;
  void keep_place(const std::string& place) override { ask({{}, {}, place, 0}); }
  void count_refused(uint32_t lines) override { ask({{}, {}, "", lines}); }
  std::chrono::milliseconds poll() override;
  [[nodiscard]] std::vector<pollfd> wakeups() const override { return {{socket_.get(), POLLIN, 0}}; }
  std::vector<GivenUp> take_given_up() override { return std::exchange(given_up_, {}); }
  [[nodiscard]] bool is_drained_through(uint32_t seq) const override { return state_.delivered >= seq; }
  bool has_checked_in() override { return true; }  // that is the host's work
  void close() override {}

 private:
  using Steady = std::chrono::steady_clock;

  HandoverAnswer ask(const HandoverRequest& request);
  HandoverAnswer exchange(const HandoverRequest& request);
  void await_answer() const;

  const SendOptions& options_;
  Descriptor socket_;
  std::function<bool()> is_over_;
  Bookmark bookmark_;
  SpoolState state_;
  Steady::time_point moved_at_ = Steady::now();  // when the journal last took or freed a reading
  std::vector<GivenUp> given_up_;
  Trouble health_;
};

}  // namespace larder::cli
