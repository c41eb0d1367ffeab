// What all inputs of `larder send` do with their items: name the bad ones, and date and hold the good ones.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "send/host_tick.hpp"
#include "send/input_age.hpp"
#include "send/input_log.hpp"
#include "send/input_reading.hpp"
#include "send/send.hpp"
#include "send/uptime_watch.hpp"

namespace larder::cli {

// Each call may throw Failure.
class Input {
 public:
  // This much at once is a backlog. No more is read from a pipe, since what is in hand is lost at a stop.
  static constexpr size_t burst_size = size_t{16} << 10;
  static constexpr size_t file_read_size = size_t{64} << 10;

  virtual ~Input() = default;
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  [[nodiscard]] virtual Source source() const = 0;

  // Which of the journal's places is this source's.
  [[nodiscard]] virtual std::string place_among(const Bookmark& bookmark) const { return bookmark.place; }

  // The journal has this source up to `place`, which is empty for a new one. Called before the first read, and again
  // whenever another process has come to hold the journal.
  virtual void start_from(const std::string& /*place*/) {}

  // Where the source stands after all that has been taken from it.
  [[nodiscard]] virtual std::string place() const = 0;

  // The first line of place(). The others change only in is_ready().
  [[nodiscard]] virtual std::string short_place() const { return place(); }

  // Whether to call read(). False while readings wait: a full journal reads no more.
  // Call at least every second. Only input that was lately seen empty is known to be new.
  virtual bool is_ready() = 0;

  // What to wait on while it is not ready, or -1.
  [[nodiscard]] virtual int descriptor() const = 0;

  // Reads once, and returns how many bytes. `now` dates the readings that have no time of their own.
  virtual size_t read(const ReadMoment& now) = 0;

  // Only a signal or --timeout ends a run on such an input.
  [[nodiscard]] virtual bool is_endless() const { return true; }
  [[nodiscard]] virtual bool has_ended() const { return false; }

  // Whether there is input in hand, or left in a file, that is not in the journal.
  [[nodiscard]] virtual bool has_leftovers() const = 0;

  // A sentence on where the journalled input stops.
  [[nodiscard]] virtual std::string describe_rest() const = 0;

  // Oldest first. The caller removes those that it has journalled.
  std::deque<InputReading>& waiting() { return waiting_; }
  [[nodiscard]] const std::deque<InputReading>& waiting() const { return waiting_; }

  // From now on, a line whose reading has more bytes than this is refused as too large for --max-message.
  void limit_readings(size_t size);

  [[nodiscard]] bool is_finished() const { return has_ended() && waiting_.empty(); }
  [[nodiscard]] uint64_t bad_lines() const { return log_.refusals(); }

 protected:
  explicit Input(const SendOptions& options);

  InputAge::Tick tick() { return tick_.now(); }

  // Bounds the age of what is in a file or a pipe at the start, by its own times.
  void judge_age_of(int fd);

  // The input held nothing at `at`, or later.
  void on_empty(InputAge::Tick at);

  // For lines that may have been written and cannot be read. Their number is unknown, so they count as one refusal.
  void report_lost_lines(std::string_view why) { log_.refuse_unread(why); }

  // A read is begin_read(), then take() for each item, with short_place() just after it, and then end_read().
  void begin_read(size_t bytes, bool is_mid_item);
  void take(const ItemSplitter::Item& item);
  void end_read(const ReadMoment& now, bool is_burst, bool is_from_file);

 private:
  struct TakenLine {
    InputPlace place;
    ParsedLine line;
    std::string source_place;
    bool is_new = false;  // it was written within the last few seconds
  };

  bool fits(const InputPlace& place, const std::string& values);

  TimeRules rules_;
  bool is_live_;
  size_t max_reading_size_ = SIZE_MAX;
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
