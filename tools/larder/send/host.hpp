// The run that holds the journal. It appends its own readings and those of its guests, and sends them all.
#pragma once

#include <list>
#include <memory>

#include "send/door.hpp"
#include "send/gateway.hpp"
#include "send/handover.hpp"
#include "send/places.hpp"

namespace larder::cli {

class Host final : public Spool {
 public:
  // `flash` is open, and so locked. The references must outlive the host. Throws Failure.
  Host(const SendOptions& options, const BrokerAccess& broker, std::unique_ptr<FileFlash> flash, const Source& source);

  [[nodiscard]] Bookmark bookmark() const override { return bookmark_; }
  [[nodiscard]] SpoolState state() const override { return gateway_.state(); }
  ReadMoment now() override { return gateway_.now(); }
  void append(std::deque<InputReading>& readings, const OnAccepted& on_accepted) override;
  void keep_place(const std::string& place) override { places_.keep(terms_.source.name, place); }
  void count_refused(uint32_t lines) override { gateway_.count_refused(lines); }
  std::chrono::milliseconds poll() override;
  [[nodiscard]] std::vector<pollfd> wakeups() const override;
  std::vector<GivenUp> take_given_up() override { return std::exchange(given_up_, {}); }
  [[nodiscard]] bool is_drained_through(uint32_t seq) const override;
  bool has_checked_in() override { return gateway_.outstanding() != 0 || gateway_.has_checked_in(); }
  void close() override;

 private:
  // Others wait at the door. libmosquitto takes no descriptor above 1,023.
  static constexpr size_t most_guests = 500;

  struct Visit {
    Descriptor socket;
    std::optional<Source> source{};  // once its terms are accepted
    std::vector<GivenUp> given_up{};
  };

  void append_from(const std::string& source, std::deque<InputReading>& readings, const OnAccepted& on_accepted);
  [[nodiscard]] std::vector<pollfd> guest_sockets() const;
  void serve_guests();
  bool serve(Visit& visit);
  void greet(Visit& visit, const Terms& terms, HandoverAnswer& answer);
  void take_from(const Source& source, HandoverRequest& request, HandoverAnswer& answer);
  bool answer_guest(Visit& visit, HandoverAnswer answer);

  std::unique_ptr<FileFlash> flash_;  // first, so that the lock is the last thing to go
  Door door_;                         // before the mount, which may take a while
  Places places_;
  Gateway gateway_;
  Terms terms_;
  Bookmark bookmark_;
  std::list<Visit> visits_;
  std::vector<GivenUp> given_up_;
  std::chrono::steady_clock::time_point guests_turn_until_{};  // in a full journal, the next room is theirs
  bool was_last_own_ = false;
};

}  // namespace larder::cli
