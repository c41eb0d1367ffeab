// Finds the silences in a series of readings' times, in one pass and with little memory.
//
// A gap is a silence if it is too long for the pace both before it and after it. So a change of pace is none.
#pragma once

#include <larder/server/fleet.hpp>

namespace larder::cli {

struct Silence {
  server::UnixMs from;
  server::UnixMs to;
  std::int64_t every_ms;  // the pace around it
};

// A longer gap is a silence: at least two readings in a row are missing.
std::int64_t allowed_gap_ms(std::int64_t every_ms);

class Silences {
 public:
  // `every_ms` is the pace: always if `is_stated`, and otherwise where the series has too few readings to show one.
  Silences(std::int64_t every_ms, bool is_stated) : every_ms_(every_ms), is_stated_(is_stated) {}

  // Times must not fall.
  void add(server::UnixMs ts);
  // Call it once, after the last time.
  std::vector<Silence> finish();

  // 0 if the series is empty.
  [[nodiscard]] server::UnixMs first() const { return first_; }
  [[nodiscard]] server::UnixMs last() const { return last_; }
  [[nodiscard]] bool shows_pace() const { return pace_of_last(gaps_.size()) != 0; }
  [[nodiscard]] std::int64_t first_pace_ms() const { return first_pace_ms_ != 0 ? first_pace_ms_ : last_pace_ms(); }
  [[nodiscard]] std::int64_t last_pace_ms() const { return or_given(pace_of_last(gaps_.size())); }

 private:
  // Too long for the pace before it.
  struct Suspect {
    Silence silence;
    size_t gaps_until;  // `gaps_seen_`, with itself counted
  };

  [[nodiscard]] bool keeps_pace(std::int64_t gap_ms) const;
  [[nodiscard]] std::int64_t pace_of_last(size_t gaps) const;
  [[nodiscard]] std::int64_t or_given(std::int64_t pace_ms) const { return pace_ms != 0 ? pace_ms : every_ms_; }
  void judge_first_suspect();

  std::int64_t every_ms_;
  bool is_stated_;
  server::UnixMs first_ = 0;
  server::UnixMs last_ = 0;
  std::int64_t first_pace_ms_ = 0;
  server::Gaps gaps_;
  size_t gaps_seen_ = 0;
  std::vector<Suspect> suspects_;
  std::vector<Silence> found_;
};

}  // namespace larder::cli
