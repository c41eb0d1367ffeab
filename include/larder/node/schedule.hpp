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

  Memory remember() const {
    Memory memory = learnt_;
    if (!has_had_answer_ && spacing_ms() != 0) memory.limits.on_no_time_to_send();
    return memory;
  }

  void recall(const Memory& memory) { learnt_ = memory; }

  void start() {
    learnt_ = Memory{Pacer(pace()), BrokerLimits()};
    failure_.send.lane = nullptr;
  }

  uint32_t timeout_ms() const { return learnt_.pacer.timeout_ms(); }
  uint32_t batch_size() const { return learnt_.pacer.batch_size(); }

  // The limit on a message, whether stated or learnt; 0 for none.
  uint32_t max_message() const { return lower_limit(uplink_.limits().max_message, learnt_.limits.size().bytes()); }

  // How long until any message may go, for a broker that counts them.
  uint32_t spacing_ms() const { return spacing_.remaining_ms(now_ms()); }

  Allowance allowance() const {
    const Pacer& pacer = learnt_.pacer;
    const uint32_t most_unanswered = uplink_.limits().max_unanswered;
    const uint32_t window = lower_limit(pacer.window(), most_unanswered > 1 ? most_unanswered - 1 : most_unanswered);
    const bool is_spaced = spacing_ms() == 0;
    return Allowance{is_spaced && pacer.may_send(Traffic::live, now_ms()),
                     is_spaced && pacer.may_send(Traffic::backlog, now_ms()),
                     is_spaced || urgent_.is_due(now_ms()),
                     trial_.is_due(now_ms()),
                     static_cast<uint8_t>(batch_size()),
                     static_cast<uint8_t>(window)};
  }

  uint32_t elapsed_ms(size_t slot) const { return now_ms() - sent_[slot].at_ms; }
  bool has_timed_out(size_t slot) const { return elapsed_ms(slot) >= timeout_ms(); }
  bool is_overdue(size_t slot) const { return elapsed_ms(slot) >= learnt_.pacer.overdue_ms(); }

  // How long until a flight times out, or the allowance grows.
  uint32_t quiet_ms(const Flights& flights) const {
    uint32_t quiet = never_ms;
    const uint32_t waits_ms[] = {spacing_ms(), trial_.remaining_ms(now_ms()),
                                 learnt_.pacer.wait_ms(Traffic::live, now_ms()),
                                 learnt_.pacer.wait_ms(Traffic::backlog, now_ms())};
    for (const uint32_t wait_ms : waits_ms) quiet = wait_ms == 0 ? quiet : smaller(quiet, wait_ms);
    for (size_t slot = 0; slot < max_flights; ++slot) {
      if (flights.is_open(slot)) quiet = smaller(quiet, has_timed_out(slot) ? 0 : timeout_ms() - elapsed_ms(slot));
    }
    return quiet;
  }

  Size size_of(size_t slot) const {
    const uint32_t size = sent_[slot].message.size;
    if (lower_limit(uplink_.limits().max_message, size) != size) return Size::over_stated_limit;
    return learnt_.limits.size().is_larger_than_any_receipted(size) ? Size::larger_than_any_receipted : Size::ordinary;
  }

  void on_connected() {
    has_had_answer_ = false;
    learnt_.pacer.on_connect(pace(), now_ms(), timebase_.entropy());
  }

  // A broker that hangs up on the second message of every connection gives no answer by which to judge a failure.
  void on_connection_lost() {
    if (spacing_.elapsed_ms(now_ms()) >= hang_up_within_ms) return;
    if (hang_ups_ < hang_ups_to_blame_rate) ++hang_ups_;
    if (hang_ups_ == hang_ups_to_blame_rate) learnt_.limits.guess_rate(last_gap_ms_);
  }

  // Any message has gone.
  void on_message() {
    last_gap_ms_ = static_cast<uint16_t>(smaller<uint32_t>(spacing_.elapsed_ms(now_ms()), 0xFFFF));
    spacing_.start(now_ms(), learnt_.limits.spacing_ms());
  }

  void on_batch(size_t slot, Traffic traffic, size_t size, bool was_cut) {
    if (traffic == Traffic::urgent) urgent_.start(now_ms(), rare_urgent_ms);
    on_message();
    sent_[slot] = Sent{now_ms(), Departure{static_cast<uint32_t>(size), last_gap_ms_, was_cut}};
  }

  // The client is behind with `batches` earlier ones.
  void on_refused(size_t batches) {
    learnt_.pacer.limit_window(static_cast<uint32_t>(batches));
    spacing_.start(now_ms(), larger(learnt_.limits.spacing_ms(), uint32_t{refused_wait_ms}));
  }

  void on_answer(size_t slot, const Flight& flight) {
    const Send& send = flight.send;
    hang_ups_ = 0;
    has_had_answer_ = true;
    if (failure_.send.lane != nullptr && is_before(failure_.id, flight.id)) judge_failure(elapsed_ms(slot));
    spacing_.start(now_ms() - spacing_.elapsed_ms(now_ms()), learnt_.limits.spacing_ms());  // which may have grown
    learnt_.limits.on_answer(sent_[slot].message, send.purpose == Purpose::probe);
    if (send.purpose == Purpose::control) trial_.restart(now_ms());
    if (send.purpose == Purpose::probe) return;
    learnt_.pacer.on_receipt(pace(), send.traffic, now_ms(), elapsed_ms(slot), timebase_.entropy());
  }

  // `strikes` are those of the lane's obstacle.
  void on_failure(size_t slot, const Flight& flight, uint8_t strikes, bool with_connection) {
    const Send& send = flight.send;
    // A reading that is over the stated limit was never sent, so it says nothing about the link.
    if (send.purpose == Purpose::readings && size_of(slot) == Size::over_stated_limit) return;
    if (send.purpose == Purpose::probe) {
      failure_.with_probe = true;
    } else if (send.purpose != Purpose::trial || failure_.send.lane == nullptr) {  // any other failure tells more
      failure_ = Failure{send, flight.id, sent_[slot].message, with_connection, false};
    }
    if (send.purpose == Purpose::trial) trial_.start(now_ms(), trial_wait_ms(size_of(slot), strikes));
    if (send.purpose == Purpose::trial && strikes != 0) return;  // it was expected to fail
    const bool is_urgent =
        send.traffic == Traffic::urgent;  // it is tried again so soon that it must not hold up the rest
    if (send.range.count() > (with_connection || is_urgent ? 1U : 0U)) learnt_.pacer.shrink(pace());
    if (with_connection) return;
    learnt_.pacer.back_off(pace());
    if (!is_urgent) learnt_.pacer.pause(pace(), now_ms(), timebase_.entropy());
  }

  void on_other_request_failed() { learnt_.pacer.back_off(pace()); }

 private:
  static constexpr uint32_t refused_wait_ms = 50;
  static constexpr uint32_t rare_urgent_ms = 60000;     // one urgent batch in this time may skip the spacing
  static constexpr uint32_t hang_up_within_ms = 10000;  // of the message that a broker objects to
  static constexpr uint8_t hang_ups_to_blame_rate = 3;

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
  };

  const Pace& pace() const { return uplink_.config().pace; }
  uint32_t now_ms() const { return timebase_.now_ms(); }

  // A size that has passed before is tried for longer, since what stops it is more likely to be a passing fault.
  uint32_t trial_wait_ms(Size size, uint8_t strikes) const {
    const uint32_t wait_ms = uint32_t{1000} << smaller<uint8_t>(strikes, 7);
    return size == Size::ordinary ? wait_ms : smaller(wait_ms, larger<uint32_t>(4000, 4 * pace().fallback_gap_ms));
  }

  // A batch that was sent after the failed one has been answered. If that has had no receipt, it was dropped.
  void judge_failure(uint32_t round_trip_ms) {
    const Send send = failure_.send;
    failure_.send.lane = nullptr;
    if (send.purpose != Purpose::control && send.lane->ledger().is_done(send.range)) return;
    // A control has got through where this reading did not, so it needs no other explanation.
    if (send.purpose == Purpose::trial && send.lane->obstacle().strikes() != 0)
      return learnt_.pacer.on_dropped(pace(), now_ms(), round_trip_ms, true);
    const bool for_its_size =
        learnt_.limits.on_dropped(failure_.message, failure_.with_connection, failure_.with_probe);
    learnt_.pacer.on_dropped(pace(), now_ms(), round_trip_ms, for_its_size);
  }

  const Uplink& uplink_;
  const Timebase& timebase_;
  Memory learnt_;
  Timer spacing_;  // since the last message
  Timer trial_;
  uint16_t last_gap_ms_ = 0;     // between the last two messages
  uint8_t hang_ups_ = 0;         // just after a message, since the last answer
  Timer urgent_;                 // since the last urgent batch
  bool has_had_answer_ = false;  // on this connection
  Failure failure_ = Failure();
  Sent sent_[max_flights] = {};
};

}  // namespace detail
}  // namespace larder
