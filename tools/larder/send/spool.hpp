// Where a run of `larder send` puts its readings: a journal that it holds as its Host, or reaches as a Guest.
#pragma once

#include <poll.h>

#include <chrono>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "common/failure.hpp"
#include "send/input_reading.hpp"
#include "send/send.hpp"

namespace larder::cli {

struct SpoolState {
  uint64_t stream = 0;
  uint32_t head = 0;
  uint32_t delivered = 0;
  uint32_t pending = 0;
  size_t max_reading_size = 0;
  bool is_stuck = false;  // as of the last time that it was connected
  std::string health;
};

struct GivenUp {
  uint32_t seq = 0;
  std::string reason;
};

// Called once `count` readings are on disk.
using OnAccepted = std::function<void(size_t count, uint32_t last_seq)>;

// Each call may throw Failure, and a guest's may throw HostGone.
class Spool {
 public:
  virtual ~Spool() = default;

  // That of this run's source, as it was when the run came to this spool.
  [[nodiscard]] virtual Bookmark bookmark() const = 0;
  [[nodiscard]] virtual SpoolState state() const = 0;

  virtual ReadMoment now() = 0;

  // Moves readings into the journal, from the front, for as long as it has room. Their places are kept with them.
  virtual void append(std::deque<InputReading>& readings, const OnAccepted& on_accepted) = 0;

  // For a source that has moved on without a reading.
  virtual void keep_place(const std::string& place) = 0;

  // Tells the database of lines that never reached the journal.
  virtual void count_refused(uint32_t lines) = 0;

  // Does what is due. Returns how long the caller may sleep on wakeups().
  virtual std::chrono::milliseconds poll() = 0;
  [[nodiscard]] virtual std::vector<pollfd> wakeups() const = 0;

  // The readings that were declared lost since the last call, whoever gave them.
  virtual std::vector<GivenUp> take_given_up() = 0;

  // Whether a run that answers for the readings up to `seq` may end.
  [[nodiscard]] virtual bool is_drained_through(uint32_t seq) const = 0;

  // The receiver has had its chance to say that it lacks something, or cannot be asked.
  virtual bool has_checked_in() = 0;

  virtual void close() = 0;
};

inline Failure journal_failure(const SendOptions& options, int exit_status, const std::string& why) {
  return {exit_status, "--journal " + options.journal + " " + why};
}

// How many readings, from the front, go in one message to a host, and under one record of their places.
inline size_t parcel_size(const std::deque<InputReading>& readings) {
  constexpr size_t most_message_bytes = size_t{112} << 10;
  constexpr size_t most_place_bytes = size_t{56} << 10;
  constexpr size_t place_framing = 4;
  constexpr size_t reading_framing = 64;
  size_t count = 0;
  for (size_t place_bytes = 0, other_bytes = 0; count < readings.size(); ++count) {
    place_bytes += readings[count].source_place.size() + place_framing;
    other_bytes += readings[count].values.size() + reading_framing;
    if (count != 0 && (place_bytes > most_place_bytes || place_bytes + other_bytes > most_message_bytes)) break;
  }
  return count;
}

}  // namespace larder::cli
