// When a child was lately heard, and what that says of its habits.
//
// A backlog comes out of order, and a radio sensor repeats itself within a second. So this is a set: the last few
// quarter hours in which the child took a reading. Neither order nor repeats can change it.
#pragma once

#include <cstdint>
#include <larder/server/model.hpp>
#include <vector>

namespace larder::cli {

class Hearings {
 public:
  Hearings() = default;
  // `gaps` are from gaps().
  Hearings(server::UnixMs last, const std::vector<std::int64_t>& gaps);

  void add(server::UnixMs at);
  void add(const Hearings& other);

  // 0 if it has never been heard.
  [[nodiscard]] server::UnixMs last() const { return last_; }
  [[nodiscard]] size_t count() const { return quarters_.size(); }
  // From each to the one before, in quarter hours. The latest comes first.
  [[nodiscard]] std::vector<std::int64_t> gaps() const;

  // Of the time since `from`, the most that passed between two hearings.
  [[nodiscard]] std::int64_t longest_gap_ms(server::UnixMs from = 0) const;

  // True for a sensor that reports at intervals. A passing car is heard too briefly, and one at the edge of the radio's
  // range too unevenly.
  [[nodiscard]] bool is_steady() const;

  // How long it may keep silent without being missed.
  [[nodiscard]] std::int64_t allowed_silence_ms() const;

 private:
  bool add_quarter(std::int64_t quarter);

  server::UnixMs last_ = 0;
  std::vector<std::int64_t> quarters_;  // since 1970; the latest first
};

}  // namespace larder::cli
