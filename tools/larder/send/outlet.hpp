// Takes one run's readings to the journal, whichever process holds that, and knows which of them still lack a receipt.
#pragma once

#include <map>
#include <memory>

#include "send/input.hpp"
#include "send/spool.hpp"

namespace larder::cli {

// Each call may throw Failure.
class Outlet {
 public:
  // `is_over` says whether a signal or --timeout has ended the run. The references must outlive the outlet.
  Outlet(const SendOptions& options, Input& input, std::function<bool()> is_over);

  // Reads the input once, and returns how many bytes.
  size_t read();

  // Journals the input's waiting readings, as far as there is room.
  void append();

  // Returns how long the caller may sleep on wakeups().
  std::chrono::milliseconds poll();
  [[nodiscard]] std::vector<pollfd> wakeups() const { return spool_->wakeups(); }

  // This run's readings have their receipts, and so have those that it found.
  [[nodiscard]] bool is_drained() const { return spool_->is_drained_through(last_seq_); }
  bool has_checked_in() { return spool_->has_checked_in(); }
  [[nodiscard]] SpoolState state() const { return spool_->state(); }

  // How many of this run's readings were declared lost, by reason.
  [[nodiscard]] const std::map<std::string, uint64_t>& given_up() const { return given_up_; }

  void close() { spool_->close(); }

 private:
  struct Seqs {
    uint32_t first;
    uint32_t last;
  };

  // Tries again with the next host, if there has to be one.
  template <class Call>
  auto with_spool(Call call);

  std::unique_ptr<Spool> open_spool();
  void change_host();
  void start_input();
  void on_accepted(size_t count, uint32_t last_seq);
  void count_given_up();

  const SendOptions& options_;
  BrokerAccess broker_;
  Input& input_;
  std::function<bool()> is_over_;
  std::unique_ptr<Spool> spool_;
  bool is_host_ = false;
  uint32_t last_seq_ = 0;  // that this run waits for
  std::deque<Seqs> own_;   // its readings that have no receipt
  std::string kept_place_;
  uint64_t counted_bad_lines_ = 0;
  std::map<std::string, uint64_t> given_up_;
};

}  // namespace larder::cli
