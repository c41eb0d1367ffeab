// A node on this machine: a journal in a file, libmosquitto, and the system's tick and entropy.
#pragma once

#include <chrono>
#include <deque>
#include <larder/flash/file_flash.hpp>
#include <larder/larder.hpp>
#include <larder/mqtt/mosquitto.hpp>
#include <map>
#include <random>
#include <vector>

#include "send/host_tick.hpp"
#include "send/input.hpp"
#include "send/pace_watch.hpp"
#include "send/send.hpp"

namespace larder::cli {

class Gateway {
 public:
  static constexpr std::string_view stuck_advice =
      "the oldest pending reading keeps failing while other messages arrive. If the broker limits their size, "
      "give --max-message. Otherwise see the receiver's log";

  // Opens the journal. `options` must outlive the gateway. Throws Failure.
  explicit Gateway(const SendOptions& options);

  // Moves readings into the journal, from the front, for as long as it has room. Throws Failure.
  void append(std::deque<InputReading>& readings);

  ReadMoment now();

  // Tells the database of lines that never reached the journal.
  void count_refused(uint32_t lines) { node_.count_refused(lines, RefusalCause::bad_reading); }

  // Runs the node once, and logs a change in its health. Returns how long the caller may sleep on wakeup().
  std::chrono::milliseconds poll();
  [[nodiscard]] pollfd wakeup() const { return adapter_.wakeup(); }

  // Records the receipts, reports new refusals, and disconnects cleanly.
  // Throws Failure if pending readings go with a deleted journal.
  void close();

  [[nodiscard]] uint32_t pending() const { return node_.pending(); }

  [[nodiscard]] size_t max_reading_size() const { return node_.max_json_size(); }

  // How many readings this run has declared lost, by reason.
  [[nodiscard]] const std::map<std::string, uint64_t>& given_up() const { return given_up_; }

  // As of the last time that it was connected.
  [[nodiscard]] bool is_stuck() const { return is_stuck_; }

  // Nothing is pending, and no restored database is being refilled.
  bool is_drained() { return node_.outstanding() == 0; }

  // The receiver has had its chance to say that it lacks something, or cannot be asked.
  bool has_checked_in();

 private:
  struct SystemBoard {
    uint32_t tick_ms() { return static_cast<uint32_t>(tick.now().count()); }
    static TickQuality tick_quality() { return crystal_tick(); }
    uint32_t entropy() { return source(); }

    HostTick tick;
    std::random_device source{"/dev/urandom"};
  };

  void open_journal();
  bool append_group(std::deque<InputReading>& readings);
  void echo(uint32_t first, uint32_t last) const;
  void follow_system_clock();
  void log_pace(size_t appended);
  void log_given_up();
  void log_health();
  [[nodiscard]] std::string explain(Health health) const;
  [[nodiscard]] std::string explain_offline(const std::string& error) const;
  [[noreturn]] void fail_on_journal(int exit_status, const std::string& why) const;

  const SendOptions& options_;
  BrokerAccess broker_;
  FileFlash flash_;
  MosquittoAdapter adapter_;
  SystemBoard board_;
  std::vector<char> buffer_;
  Node<> node_;
  PaceWatch pace_watch_;
  std::string logged_health_;
  uint32_t last_oversize_seq_ = 0;
  uint32_t giving_up_seq_ = 0;
  std::map<std::string, uint64_t> given_up_;
  bool is_stuck_ = false;
  bool has_heard_receiver_ = false;
  bool has_logged_clock_ = false;
  bool has_logged_pace_ = false;
  bool has_logged_full_ = false;
  bool has_logged_deleted_ = false;
};

}  // namespace larder::cli
