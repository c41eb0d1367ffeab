// A device that sends stamps and sync points, written out by hand, for a receiver that lasts through a test.
#pragma once

#include "bench.hpp"

namespace larder::server::test {

class Stamped {
 public:
  static constexpr std::int64_t way_ms = 100;

  explicit Stamped(Bench& bench) : bench_(bench) { restart_receiver(); }

  UnixMs now = noon;
  std::int64_t receiver_lead_ms = 0;
  bool sees_steps = false;
  std::int64_t stability_ppm = 20'000;
  std::vector<UnixMs> taken_at;  // by seq, from 1

  void restart_receiver() { receiver_.emplace(bench_.store()); }
  Receiver& receiver() { return *receiver_; }

  void wait(std::int64_t ms) {
    now += ms;
    tick_ms_ += ms + ms / 100;
    if (sees_steps) receiver_->watch_clock(now + receiver_lead_ms, now);
  }

  void cut_power(std::int64_t ms) {
    now += ms;
    ++epoch_;
    ++tick_ms_;
  }

  void take() {
    taken_at.push_back(now);
    pending_.push_back(fmt::format(R"({{"seq":{},"at":[{},{}],"values":{{}}}})", taken_at.size(), epoch_, tick_ms_));
  }

  // Sends all that is pending with the last point, and gets the next from the receipt.
  Outcome exchange() {
    const std::string batch = fmt::format(
        R"({{"v":1,"stream":"aa","first":{},"last":{},"token":"t","clock":[7,{},{},100000,{}],"points":[{}],"records":[{}]}})",
        taken_at.size() + 1 - pending_.size(), taken_at.size(), epoch_, tick_ms_, stability_ppm, point_,
        fmt::join(pending_, ","));
    pending_.clear();
    wait(way_ms);
    last_message = {"larder/probe/up/data/main", batch};
    Outcome outcome = receiver_->handle({last_message}, now + receiver_lead_ms);
    CAPTURE(outcome.notices, outcome.store_error.value_or(""));
    REQUIRE(outcome.replies.size() == 1);
    point_ = fmt::format("[{},{},{},{},0]", epoch_, tick_ms_, now + receiver_lead_ms, way_ms + 20);
    wait(way_ms);
    return outcome;
  }

  // Returns the point that the next batch would have had. It has `other` in its place.
  std::string lose_point(const std::string& other = "") { return std::exchange(point_, other); }

  // A reading and its exchange, each period.
  void live(int count, std::int64_t period_ms) {
    for (; count > 0; --count) {
      take();
      exchange();
      wait(period_ms - 2 * way_ms);
    }
  }

  void finish_work() {
    while (receiver_->has_work()) REQUIRE(receiver_->handle({}, now + receiver_lead_ms).notices.empty());
  }

  // Returns how many rows are synced.
  std::size_t require_right(std::int64_t within_ms) {
    const Transaction transaction(bench_.store());
    const std::vector<Reading> rows = bench_.store().stamped_readings(Draft().key, {1, max_seq}, INT32_MAX);
    REQUIRE(rows.size() == taken_at.size());
    const auto is_wrong = [&](const Reading& row) {
      return std::abs(row.ts - taken_at.at(static_cast<std::size_t>(row.seq - 1))) >
             std::min(within_ms, row.ts_error_ms.value_or(-1));
    };
    const auto wrong = std::find_if(rows.begin(), rows.end(), is_wrong);
    REQUIRE((wrong == rows.end() ? 0 : wrong->seq) == 0);
    return static_cast<std::size_t>(std::count_if(
        rows.begin(), rows.end(), [](const Reading& row) { return row.time_quality == TimeQuality::synced; }));
  }

  Message last_message;

 private:
  Bench& bench_;
  std::optional<Receiver> receiver_;
  std::int64_t epoch_ = 1;
  std::int64_t tick_ms_ = 1;
  std::string point_;
  std::vector<std::string> pending_;
};

}  // namespace larder::server::test
