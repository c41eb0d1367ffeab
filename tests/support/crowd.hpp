// Many devices on one connection to a broker on loopback. Each has a backlog, which it sends as a real one does: the
// newest batch and then the rest, one in flight, again after a time-out. Or each is live, and takes its next readings
// as soon as it has a receipt.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <larder/server/json_scalars.hpp>

#include "common/mqtt_connection.hpp"
#include "export/times.hpp"

namespace larder::test {

struct CrowdShape {
  int64_t devices = 1;
  int64_t batches = 1;  // for each device
  int64_t batch_size = 30;
  int64_t max_in_flight = 500;  // in all
  std::chrono::milliseconds timeout{30'000};
  bool live = false;
  int64_t stored_before = 0;     // readings of each device that the database has already
  std::string_view child_key{};  // "vwc" gives each device 99 children
  bool is_proven_late = false;   // a live reading's time is in doubt until the next batch, so its row is written twice

  [[nodiscard]] int64_t readings() const { return devices * batches * batch_size; }
  // The first seq of a device's `turn`th batch, counted from 0.
  [[nodiscard]] int64_t first_seq(int64_t turn) const {
    return stored_before + (live ? turn : (turn + batches - 1) % batches) * batch_size + 1;
  }
};

inline constexpr std::string_view crowd_stream = "5c1e9a40d2b37f08";

inline std::string crowd_device(int64_t index) { return fmt::format("soil-{:05}", index); }
inline int64_t crowd_ts(int64_t seq) { return 1'700'000'000'000 + seq * 300'000; }
inline std::string crowd_values(int64_t seq) {
  return fmt::format(R"({{"n":{},"temp_c":{}.5,"vwc":0.{},"ec_us_cm":{}}})", seq, seq % 30, 200 + seq % 99,
                     2700 + seq % 97);
}

inline std::string crowd_topic(int64_t device) { return "larder/" + crowd_device(device) + "/up/data/main"; }

// The tick is of the default quality, and happens to be exact.
inline std::string crowd_stamp(int64_t unix_ms) { return fmt::format("1,{}", unix_ms - 1'600'000'000'000); }
inline std::string crowd_point(int64_t unix_ms) {
  return fmt::format(R"("points":[[{},{},60,0]],)", crowd_stamp(unix_ms), unix_ms);
}

// The first is taken at `first_ms`. They have the sync point before them, or one for each `point_every` readings.
inline std::string crowd_records(int64_t first, int64_t last, int64_t first_ms, int64_t point_every = 0) {
  std::string records;
  for (int64_t seq = first; seq <= last; ++seq) {
    const int64_t ts = first_ms + crowd_ts(seq) - crowd_ts(first);
    const std::string point = point_every != 0 && seq % point_every == 0 ? crowd_point(ts - 200) : "";
    records += fmt::format(R"({}{{"seq":{},"ts":{},"at":{},{}"values":{}}})", seq == first ? "" : ",", seq, ts,
                           seq == first ? '[' + crowd_stamp(ts) + ']' : "300000", point, crowd_values(seq));
  }
  return records;
}

struct CrowdBatch {
  int64_t first;
  int64_t last;
  int64_t head;
  int64_t sent_ms;
  int64_t heard_ms;  // of the newest sync point
  std::string_view child_key{};

  [[nodiscard]] std::string with(std::string_view records) const {
    return fmt::format(
        R"({{"v":1,"stream":"{}","first":{},"last":{},"head":{},{}"clock":[7,{}],{}"token":"t","records":[{}]}})",
        crowd_stream, first, last, head, child_key.empty() ? "" : fmt::format(R"("child_key":"{}",)", child_key),
        crowd_stamp(sent_ms), crowd_point(heard_ms), records);
  }
};

// As if it were sent just after its last reading.
inline std::string crowd_batch(int64_t first, int64_t last, int64_t head, int64_t point_every = 0) {
  return CrowdBatch{first, last, head, crowd_ts(last), crowd_ts(last)}.with(
      crowd_records(first, last, crowd_ts(first), point_every));
}

class Crowd {
 public:
  Crowd(int port, const CrowdShape& shape)
      : shape_(shape),
        connection_({{"127.0.0.1", port}, "crowd", false, {"larder/+/down/receipt"}}),
        turns_(static_cast<size_t>(shape.devices)),
        heard_ms_(turns_.size(), cli::wall_clock_ms()) {
    for (int64_t turn = 0; turn < shape.batches && !shape.live; ++turn) {
      const int64_t first = shape.first_seq(turn);
      backlog_.push_back(crowd_records(first, first + shape.batch_size - 1, crowd_ts(first)));
    }
    for (int64_t device = 0; device < shape.devices; ++device) ready_.push_back(device);
  }

  // Works until that many batches have been receipted. Throws if a long time passes without a receipt.
  void run_until(int64_t batches) {
    for (auto progress = Clock::now(); receipted_ < batches;) {
      const int64_t before = receipted_;
      step();
      if (receipted_ != before) progress = Clock::now();
      if (Clock::now() - progress > std::chrono::seconds(90)) throw std::runtime_error("the receipts have stopped");
    }
  }
  void run() { run_until(shape_.devices * shape_.batches); }

  [[nodiscard]] int64_t resent() const { return resent_; }
  // Receipts whose `through` was not exactly the end of the unbroken run that their device had sent.
  [[nodiscard]] int64_t wrong_throughs() const { return wrong_throughs_; }
  // Every seq of this device up to here has had a receipt.
  [[nodiscard]] int64_t through(int64_t device) const {
    const int64_t turn = turns_[static_cast<size_t>(device)];
    return shape_.stored_before +
           (shape_.live || turn == shape_.batches ? turn : std::max<int64_t>(turn - 1, 0)) * shape_.batch_size;
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Flight {
    int64_t device;
    int64_t turn;
    Clock::time_point due;
  };

  [[nodiscard]] std::string batch(size_t device, int64_t turn) const {
    const int64_t first = shape_.first_seq(turn);
    const int64_t last = first + shape_.batch_size - 1;
    CrowdBatch batch{first, last, last, cli::wall_clock_ms(), heard_ms_[device], shape_.child_key};
    if (!shape_.live) {
      batch.head = shape_.stored_before + shape_.batches * shape_.batch_size;
      return batch.with(backlog_[static_cast<size_t>(turn)]);
    }
    if (shape_.is_proven_late) {
      batch.sent_ms = crowd_ts(last);
      batch.heard_ms = crowd_ts(first - 1) + 100;
    }
    return batch.with(crowd_records(first, last, batch.sent_ms - crowd_ts(last) + crowd_ts(first)));
  }

  int64_t& turn_of(int64_t device) { return turns_.at(static_cast<size_t>(device)); }

  void step() {
    using State = cli::MqttConnection::State;
    if (connection_.state() == State::closed) connection_.connect();
    for (const cli::MqttMessage& receipt : connection_.poll(std::chrono::milliseconds(20))) take(receipt);
    if (connection_.state() != State::ready) return;
    for (; !ready_.empty() && in_flight_ < shape_.max_in_flight; ready_.pop_front(), ++in_flight_) send(ready_.front());
    for (; !flights_.empty() && flights_.front().due < Clock::now(); flights_.pop_front()) {
      if (turn_of(flights_.front().device) != flights_.front().turn) continue;
      ++resent_;
      send(flights_.front().device);
    }
  }

  void send(int64_t device) {
    const int64_t turn = turn_of(device);
    connection_.publish(crowd_topic(device), batch(static_cast<size_t>(device), turn), 1);
    flights_.push_back({device, turn, Clock::now() + shape_.timeout});
  }

  void take(const cli::MqttMessage& receipt) {
    using server::detail::parse_as;
    const int64_t device = std::stoll(receipt.topic.substr(receipt.topic.find('-') + 1));
    const auto [first, said_through] = server::detail::fields_in(receipt.payload, "first", "through").value();
    int64_t& turn = turn_of(device);
    if (turn == shape_.batches || parse_as<int64_t>(first) != shape_.first_seq(turn)) return;  // for a second copy
    heard_ms_[static_cast<size_t>(device)] = cli::wall_clock_ms();
    ++receipted_;
    --in_flight_;
    if (++turn < shape_.batches) ready_.push_back(device);
    if (parse_as<int64_t>(said_through) != through(device)) ++wrong_throughs_;
  }

  CrowdShape shape_;
  cli::MqttConnection connection_;
  std::vector<std::string> backlog_;  // the records, by turn
  std::vector<int64_t> turns_;        // by device: how many of its batches have had a receipt
  std::vector<int64_t> heard_ms_;     // and when the last came
  std::deque<int64_t> ready_;
  std::deque<Flight> flights_;  // oldest first, and some have landed
  int64_t in_flight_ = 0;
  int64_t receipted_ = 0;
  int64_t resent_ = 0;
  int64_t wrong_throughs_ = 0;
};

}  // namespace larder::test
