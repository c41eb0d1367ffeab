// The clock's side of delivery: when each flight times out, and how much may be sent just now.
#pragma once

#include "../delivery/flights.hpp"
#include "../delivery/lane_progress.hpp"
#include "../pacing/broker_limits.hpp"
#include "../pacing/pacer.hpp"
#include "timebase.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

class Schedule {
 public:
  // What has been learnt of the link and the broker. It outlasts a connection, and with a Carry a deep sleep.
  struct Memory {
    Pacer pacer;
    BrokerLimits limits;
  };

  Schedule(const Uplink& uplink, const Timebase& timebase) : uplink_(uplink), timebase_(timebase) {}

  // `has_more` says that readings are still waiting.
  Memory remember(bool has_more) const {
    Memory memory = learnt_;
    if (has_more && (!has_had_answer_ || messages_ < 2) && spacing_ms() != 0) memory.limits.on_no_time_to_send();
    // A short wake may end before a later answer can show that a batch was dropped. An earlier one has to do.
    if (has_had_answer_ && failure_.send.lane != nullptr && failure_.send.purpose == Purpose::readings)
      memory.limits.on_dropped(failure_.message, failure_.with_connection, false);
    return memory;
  }

  void recall(const Memory& memory) { learnt_ = memory; }

  void start() {
    learnt_ = Memory{Pacer(pace()), BrokerLimits()};
    failure_.send.lane = nullptr;
  }

  uint32_t timeout_ms() const { return learnt_.pacer.timeout_ms(); }

  uint32_t batch_size() const {
    return readings_in_batch(learnt_.pacer.batch_size(), uplink_.config().encoder.density);
  }

  // The limit on a message, whether stated or learnt; 0 for none.
  uint32_t max_message() const { return lower_limit(uplink_.limits().max_message, learnt_.limits.size().bytes()); }

  // How long until any message may go, for a broker that counts them.
  uint32_t spacing_ms() const { return spacing_.remaining_ms(now_ms()); }

  // The broker wants seconds between messages, and this connection may be a short wake.
  bool are_messages_precious() const {
    return learnt_.limits.spacing_ms() > 2000 && now_ms() - connected_ms_ < longest_wake_ms;
  }

  Allowance allowance() const {
    const Pacer& pacer = learnt_.pacer;
    const uint32_t most_unanswered = uplink_.limits().max_unanswered;
    const uint32_t window =
        !has_window ? 1 : lower_limit(pacer.window(), most_unanswered > 1 ? most_unanswered - 1 : most_unanswered);
    const bool is_spaced = spacing_ms() == 0;
    return Allowance{is_spaced && pacer.may_send(Traffic::live, now_ms()),
                     is_spaced && pacer.may_send(Traffic::backlog, now_ms()),
                     has_more_lanes && (is_spaced || urgent_.is_due(now_ms())),
                     static_cast<uint8_t>(batch_size()),
                     static_cast<uint8_t>(window),
                     learnt_.limits.spacing_ms() != 0 && new_in_a_row_ == most_new_in_a_row};
  }

  [[gnu::noinline]] uint32_t elapsed_ms(size_t slot) const { return now_ms() - sent_[slot].at_ms; }
  bool has_timed_out(size_t slot) const { return elapsed_ms(slot) >= timeout_ms(); }
  bool is_past_usual_timeout(size_t slot) const { return elapsed_ms(slot) >= learnt_.pacer.usual_timeout_ms(pace()); }
  bool is_overdue(size_t slot) const { return elapsed_ms(slot) >= learnt_.pacer.overdue_ms(); }

  // How long until a flight times out, or the allowance grows.
  uint32_t quiet_ms(const Flights& flights) const {
    uint32_t quiet = never_ms;
    const uint32_t waits_ms[] = {spacing_ms(), learnt_.pacer.wait_ms(Traffic::live, now_ms()),
                                 learnt_.pacer.wait_ms(Traffic::backlog, now_ms())};
    for (const uint32_t wait_ms : waits_ms) quiet = wait_ms == 0 ? quiet : smaller(quiet, wait_ms);
    for (size_t slot = 0; slot < max_flights; ++slot) {
      if (flights.is_open(slot)) quiet = smaller(quiet, has_timed_out(slot) ? 0 : timeout_ms() - elapsed_ms(slot));
    }
    return quiet;
  }

  void on_connected() {
    has_had_answer_ = false;
    messages_ = 0;
    connected_ms_ = now_ms();
    learnt_.pacer.on_connect(pace(), now_ms(), timebase_.entropy());
  }

  [[gnu::noinline]] void on_connection_lost() {
    if (spacing_.elapsed_ms(now_ms()) < BrokerLimits::hang_up_within_ms) learnt_.limits.on_hang_up(last_gap_ms_);
  }

  // Any message has gone.
  void on_message() {
    if (messages_ < 2) ++messages_;
    last_gap_ms_ = static_cast<uint16_t>(smaller<uint32_t>(spacing_.elapsed_ms(now_ms()), 0xFFFF));
    spacing_.start(now_ms(), learnt_.limits.spacing_ms());
  }

  void on_batch(size_t slot, Traffic traffic, size_t size, bool was_cut) {
    if (has_more_lanes && traffic == Traffic::urgent) urgent_.start(now_ms(), rare_urgent_ms);
    if (traffic == Traffic::backlog || ++new_in_a_row_ > most_new_in_a_row) new_in_a_row_ = 0;
    on_message();
    sent_[slot] = Sent{now_ms(), Departure{static_cast<uint32_t>(size), last_gap_ms_, was_cut}};
  }

  // The client is behind with `batches` earlier ones.
  void on_refused(size_t batches) {
    if (has_window) learnt_.pacer.limit_window(static_cast<uint32_t>(batches));
    spacing_.start(now_ms(), larger(learnt_.limits.spacing_ms(), uint32_t{refused_wait_ms}));
  }

  void on_answer(size_t slot, const Flight& flight) {
    const Send& send = flight.send;
    has_had_answer_ = true;
    const bool follows_failure = failure_.send.lane != nullptr && is_before(failure_.id, flight.id);
    if (follows_failure) judge_failure(elapsed_ms(slot));
    spacing_.start(now_ms() - spacing_.elapsed_ms(now_ms()), learnt_.limits.spacing_ms());  // which may have grown
    learnt_.limits.on_answer(sent_[slot].message, send.purpose == Purpose::probe);
    if (send.purpose == Purpose::probe) return;
    learnt_.pacer.on_receipt(pace(), send.traffic, now_ms(), elapsed_ms(slot), timebase_.entropy());
  }

  void on_failure(size_t slot, const Flight& flight, bool with_connection) {
    if (flight.send.purpose == Purpose::probe) {
      failure_.with_probe = true;
    } else {
      const bool is_repeat = failure_.send.range.first == flight.send.range.first;
      failure_ = Failure{flight.send, flight.id, sent_[slot].message, with_connection, false, is_repeat};
    }
    slow_down(flight.send, with_connection);
  }

  void forget_spacing() { learnt_.limits.forget_spacing(); }

 private:
  static constexpr uint8_t most_new_in_a_row = 2;
  static constexpr uint32_t longest_wake_ms = 60000;
  static constexpr uint32_t refused_wait_ms = 50;
  static constexpr uint32_t rare_urgent_ms = 60000;  // one urgent batch in this time may skip the spacing

  struct Sent {
    uint32_t at_ms;
    Departure message;
  };

  struct Failure {
    Send send;  // its lane is null if there is none to judge
    uint32_t id;
    Departure message;
    bool with_connection;
    bool with_probe;  // one that went after it had no answer either
    bool is_repeat;   // the failure before it started with the same reading
  };

  const Pace& pace() const { return uplink_.config().pace; }
  uint32_t now_ms() const { return timebase_.now_ms(); }

  // An urgent batch is tried again so soon that it must not hold up the rest.
  void slow_down(const Send& failed, bool with_connection) {
    const bool is_urgent = has_more_lanes && failed.traffic == Traffic::urgent;
    if (failed.range.count() > (with_connection || is_urgent ? 1U : 0U)) learnt_.pacer.shrink(pace());
    if (with_connection) return;
    learnt_.pacer.back_off(pace());
    if (!is_urgent) learnt_.pacer.pause(pace(), now_ms(), timebase_.entropy());
  }

  // A batch that was sent after the failed one has been answered. If that has had no receipt, it was dropped.
  [[gnu::noinline]] void judge_failure(uint32_t sample_ms) {
    const Send send = failure_.send;
    failure_.send.lane = nullptr;
    if (send.lane->ledger().is_done(send.range)) return;
    const bool for_its_size =
        learnt_.limits.on_dropped(failure_.message, failure_.with_connection, failure_.with_probe);
    learnt_.pacer.on_dropped(pace(), now_ms(), sample_ms, for_its_size || failure_.is_repeat);
  }

  const Uplink& uplink_;
  const Timebase& timebase_;
  Memory learnt_;
  Timer spacing_;             // since the last message
  uint16_t last_gap_ms_ = 0;  // between the last two messages
  Timer urgent_;              // since the last urgent batch
  uint32_t connected_ms_ = 0;
  uint8_t messages_ = 0;         // sent on this connection, up to 2
  bool has_had_answer_ = false;  // on this connection
  uint8_t new_in_a_row_ = 0;     // batches that were not of a backlog
  Failure failure_ = Failure();
  Sent sent_[max_flights] = {};
};

}  // namespace detail
}  // namespace larder
