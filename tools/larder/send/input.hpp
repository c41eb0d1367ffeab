// The input of `larder send`: reads what is ready, names the bad lines, and holds the good ones for the journal.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "send/host_tick.hpp"
#include "send/input_age.hpp"
#include "send/input_log.hpp"
#include "send/reading_time.hpp"
#include "send/uptime_watch.hpp"

namespace larder::cli {

struct InputReading {
  InputPlace place;
  ReadingTime time;
  std::string values;
};

class Input {
 public:
  // "-" is standard input. `is_live` is what --live says. Throws Failure.
  Input(const std::string& path, TimeRules rules, bool is_live);
  ~Input();
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // What to wait on before read(). It is -1 at the end, and while readings wait: a full journal reads no more.
  [[nodiscard]] int descriptor() const { return ended_ || !waiting_.empty() ? -1 : fd_; }

  // From now on, a line whose reading has more bytes than this is refused as too large for --max-message.
  void limit_readings(size_t size) { max_reading_size_ = size; }

  // Call at least every second. Only input that was lately seen empty is known to be new.
  void check_for_empty();

  // Reads once. `now` dates the readings that have no time of their own. Throws Failure.
  void read(const ReadMoment& now);

  // Oldest first. The caller removes those that it has journalled.
  std::deque<InputReading>& waiting() { return waiting_; }

  [[nodiscard]] bool is_file() const { return is_file_; }
  [[nodiscard]] bool is_finished() const { return ended_ && waiting_.empty(); }
  [[nodiscard]] uint64_t bad_lines() const { return log_.refusals(); }

  // Whether there is input in hand, or left in a file, that is not in the journal.
  [[nodiscard]] bool has_leftovers() const;

  // A sentence on where the journalled input stops.
  [[nodiscard]] std::string describe_rest() const;

 private:
  struct TakenLine {
    InputPlace place;
    ParsedLine line;
    bool is_new = false;  // it was written within the last few seconds
  };

  void take(const ItemSplitter::Item& item);
  void date_taken_lines(const ReadMoment& now, bool was_read_full);
  [[nodiscard]] int64_t unread_bytes() const;

  std::string name_;
  TimeRules rules_;
  bool is_live_;
  int fd_;
  bool is_file_ = false;
  bool ended_ = false;
  size_t max_reading_size_ = SIZE_MAX;
  ItemSplitter splitter_{[this](const ItemSplitter::Item& item) { take(item); }};
  InputLog log_;
  HostTick tick_;
  InputAge age_;
  UptimeWatch uptime_;
  InputAge::Tick read_tick_{};
  std::optional<InputAge::Tick> item_written_after_;  // an item is as old as its first byte
  InputAge::Tick previous_read_tick_{};
  bool was_empty_ = false;        // at some moment since the previous read
  size_t burst_lines_ = 0;        // since the last pause
  std::vector<TakenLine> taken_;  // from the present read
  std::deque<InputReading> waiting_;
};

}  // namespace larder::cli
