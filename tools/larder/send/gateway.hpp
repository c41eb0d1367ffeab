// A node on this machine: a journal in a file, libmosquitto, and the system's tick and entropy.
#pragma once

#include <chrono>
#include <deque>
#include <larder/flash/file_flash.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/mosquitto.hpp>
#include <random>
#include <utility>
#include <vector>

#include "send/batched_flash.hpp"
#include "send/host_tick.hpp"
#include "send/pace_watch.hpp"
#include "send/send.hpp"
#include "send/spool.hpp"

namespace larder::cli {

class Gateway {
 public:
  static constexpr std::string_view stuck_advice =
      "the oldest pending reading keeps failing while other messages arrive. If the broker limits their size, "
      "give --max-message. Otherwise see the receiver's log";

  // Mounts the journal. `child_key` stands in for the option. The references must outlive the gateway. Throws Failure.
  Gateway(const SendOptions& options, const BrokerAccess& broker, FileFlash& flash, std::string child_key);

  // Whether append() has work, and room for it. Logs why not. Throws Failure.
  bool can_append(const std::deque<InputReading>& readings);

  // Moves `most` readings into the journal, from the front, or those that fit. Returns how many. Throws Failure.
  size_t append(std::deque<InputReading>& readings, size_t most, const OnAccepted& on_accepted);

  ReadMoment now();

  // Tells the database of lines that never reached the journal.
  void count_refused(uint32_t lines) { node_.count_refused(lines, RefusalCause::bad_reading); }

  // Runs the node once, and logs a change in its health. Returns how long the caller may sleep on wakeup().
  std::chrono::milliseconds poll();
  [[nodiscard]] pollfd wakeup() const { return adapter_.wakeup(); }

  // Records the receipts and refusals, says when it will be back, and disconnects cleanly.
  // Throws Failure if pending readings go with a deleted journal.
  void close(uint32_t back_in_s);

  [[nodiscard]] SpoolState state() const;

  // The readings that were declared lost since the last call.
  std::vector<GivenUp> take_given_up() { return std::exchange(given_up_, {}); }

  // Readings without a receipt, and those that a restored database is being sent again.
  [[nodiscard]] uint32_t outstanding() const { return node_.outstanding(); }

  [[nodiscard]] const std::string& child_key() const { return child_key_; }

  // The receiver has had its chance to say that it lacks something, or cannot be asked.
  bool has_checked_in();

 private:
  struct SystemBoard {
    uint32_t tick_ms() { return static_cast<uint32_t>(tick.now().count()); }
    static TickQuality tick_quality() { return crystal_tick(); }
    uint32_t tick_id() { return tick.id(); }
    uint32_t entropy() { return source(); }

    HostTick tick;
    std::random_device source{"/dev/urandom"};
  };

  [[nodiscard]] uint32_t pending() const { return node_.pending(); }
  [[nodiscard]] int64_t system_lead_ms() const;
  void follow_system_clock();
  void log_pace(size_t appended);
  void log_given_up();
  void log_health();
  [[nodiscard]] std::string explain(Health health) const;
  [[nodiscard]] std::string explain_offline(const std::string& error) const;

  const SendOptions& options_;
  const BrokerAccess& broker_;
  FileFlash& flash_;
  BatchedFlash<> batched_;
  std::string child_key_;
  MosquittoAdapter adapter_;
  SystemBoard board_;
  std::vector<char> buffer_;
  Node<> node_;
  PaceWatch pace_watch_;
  std::string logged_health_;
  uint32_t last_oversize_seq_ = 0;
  uint32_t giving_up_seq_ = 0;
  std::vector<GivenUp> given_up_;
  bool is_stuck_ = false;
  bool has_heard_receiver_ = false;
  bool has_logged_clock_ = false;
  bool has_logged_pace_ = false;
  bool has_logged_full_ = false;
  bool has_logged_deleted_ = false;
};

}  // namespace larder::cli
