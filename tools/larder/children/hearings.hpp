// When a child or a gateway was lately heard, and what that says of its habits.
//
// A backlog comes out of order, and a radio sensor repeats itself within a second. So this is a set: the last few
// quarter hours in which it took a reading. Neither order nor repeats can change it.
#pragma once

#include <cstdint>
#include <larder/server/durations.hpp>
#include <larder/server/model.hpp>
#include <vector>

namespace larder::cli {

inline constexpr std::int64_t quarter_hour_ms = 15 * server::minute_ms;

// When a reading counts as heard. A time that its sender gave cannot be later than its arrival. One that the receiver
// works out from a stamp can, since the receiver's clock may have been behind.
server::UnixMs hearing_time(server::UnixMs ts, server::UnixMs received_at, bool has_stamp);

class Hearings {
 public:
  static constexpr size_t kept_of_child = 32;
  static constexpr size_t kept_of_gateway = size_t{16} * 96;  // 16 days, which is longer than a silent child stays

  Hearings() = default;
  // `gaps` are from gaps().
  Hearings(server::UnixMs last, const std::vector<std::int64_t>& gaps, size_t kept = kept_of_child);

  // False if it is too old to keep.
  bool add(server::UnixMs at);
  void add(const Hearings& other);

  // Whether adding that time would leave the quarter hours as they are.
  [[nodiscard]] bool covers(server::UnixMs at) const;

  // 0 if it has never been heard.
  [[nodiscard]] server::UnixMs last() const { return last_; }
  [[nodiscard]] size_t count() const { return quarters_.size(); }
  // From each to the one before, in quarter hours. The latest comes first.
  [[nodiscard]] std::vector<std::int64_t> gaps() const;

  // Only those in quarter hours that began before `time`.
  [[nodiscard]] Hearings before(server::UnixMs time) const;

  // Of the time from `from` to `to`, the most that passed between two hearings.
  [[nodiscard]] std::int64_t longest_gap_ms(server::UnixMs from, server::UnixMs to) const;
  // The median. 0 if there is no gap.
  [[nodiscard]] std::int64_t usual_gap_ms() const;
  // A gap over this breaks its habit.
  [[nodiscard]] std::int64_t long_gap_ms() const { return 4 * usual_gap_ms(); }

  // True for a sensor that reports at intervals. A passing car is heard too briefly, and one at the edge of the radio's
  // range too unevenly.
  [[nodiscard]] bool is_steady() const;

  // How long it may keep silent without being missed.
  [[nodiscard]] std::int64_t allowed_silence_ms() const;

 private:
  bool add_quarter(std::int64_t quarter);

  size_t kept_ = kept_of_child;
  server::UnixMs last_ = 0;
  std::vector<std::int64_t> quarters_;  // since 1970; the latest first
};

}  // namespace larder::cli
