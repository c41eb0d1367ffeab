// One lane's readings, as a point each for as long as they fit a budget. Past that they are thinned: readings that fall
// in one slot of time become one point, which keeps each key's lowest and highest value. Slots double in width whenever
// there are too many points, so memory does not grow with the readings, and an empty stretch of time costs nothing.
#pragma once

#include <array>
#include <limits>

#include "export/selection.hpp"

namespace larder::cli {

// A reading with a synced time is live if it arrived this soon after it.
inline constexpr std::int64_t live_within_ms = 120'000;

enum class Arrival { live, backfilled, estimated };
Arrival arrival_of(const ReadingView& reading);

class Series {
 public:
  static constexpr size_t max_keys = 32;
  static constexpr size_t max_key_bytes = 500;  // with its path

  static constexpr std::int64_t no_bound = std::numeric_limits<std::int64_t>::max();

  // What one key did within one point.
  struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();
    server::UnixMs low_at = 0;
    server::UnixMs high_at = 0;
    bool mentioned = false;  // if only as null

    [[nodiscard]] bool has_number() const { return low <= high; }
    void merge(const Extent& other);
  };

  struct Point {
    server::UnixMs first = 0;
    server::UnixMs last = 0;
    std::array<std::int64_t, 3> arrivals{};  // readings of each Arrival
    std::int64_t error_ms = 0;               // the widest bound of their times; no_bound if one has none
    std::vector<Extent> extents{};           // by key; it may stop short of the later keys

    void merge(const Point& other);
  };

  // The points times the keys will be at most `budget`, or there will be a few points. `left_out` are top-level keys.
  explicit Series(size_t budget, std::vector<std::string> left_out = {})
      : budget_(budget), left_out_(std::move(left_out)) {}

  // In any order of time.
  void add(const ReadingView& reading);
  // The same without its values.
  void add_arrival(const ReadingView& reading);
  // Call after the last reading.
  void finish();
  // Thins the finished points to at most this share of them. Returns false if there are only a few already.
  bool shrink(double share);

  // In order of time, once finished.
  [[nodiscard]] const std::vector<Point>& points() const { return points_; }
  [[nodiscard]] bool is_thinned() const { return slot_bits_ >= 0; }

  // Of numbers, booleans and nulls. A nested one is named by its path.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  [[nodiscard]] bool has_more_keys() const { return has_more_keys_; }

 private:
  static constexpr size_t few_points = 16;

  void add_value(const std::string& path, std::string_view json, server::UnixMs ts, int depth);
  void add_number(const std::string& path, std::string_view json, server::UnixMs ts);
  Extent* extent_for(const std::string& key);
  [[nodiscard]] size_t max_points() const;
  [[nodiscard]] bool share_slot(server::UnixMs a, server::UnixMs b) const {
    return is_thinned() && a >> slot_bits_ == b >> slot_bits_;
  }
  void merge_slots();

  size_t budget_;
  std::vector<std::string> left_out_;
  int slot_bits_ = -1;  // once thinned, a slot is 2 to this power milliseconds wide
  std::vector<std::string> keys_;
  size_t likely_key_ = 0;
  bool has_more_keys_ = false;
  std::vector<Point> points_;
};

}  // namespace larder::cli
