// Decides whether readings wait for the time, go ahead of it with an ArrivalClaim, or need none; and learns it from
// what the receiver answers.
#pragma once

#include "arrival_claim.hpp"
#include "lane_parts.hpp"
#include "time_requests.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

class TimeSync {
 public:
  // What is kept through deep sleep.
  struct Memory {
    TimeRequests requests;
    ArrivalClaim claim;
  };

  TimeSync(const Uplink& uplink, Timebase& timebase) : uplink_(uplink), timebase_(timebase) {}

  Memory& memory() { return memory_; }
  const Memory& memory() const { return memory_; }
  TimeRequests& requests() { return memory_.requests; }
  const TimeRequests& requests() const { return memory_.requests; }
  ArrivalClaim& claim() { return memory_.claim; }

  // Asks for the time even if no reading needs it.
  void want() {
    requests().is_wanted = true;
    requests().allow_another();
  }

  bool is_wanted() const { return requests().is_wanted; }

  // A new connection, or a long wait, is worth another try if there is anyone to ask.
  void give_another_chance() {
    if (uplink_.hears_receipts()) requests().allow_another();
  }

  // Whether a new sync point would improve a pending reading's time.
  bool is_needed(Lanes lanes) const {
    const Clock& clock = timebase_.clock();
    Stamp newest = requests().is_wanted ? clock.now() : 0;
    for (const LaneParts& lane : lanes) {
      if (lane.pending() != 0) newest = larger(newest, lane.store.journal().top_stamp());
    }
    if (!clock.needs_sync_for(newest)) return false;
    // Where nobody answers, only the application's first set_time() is worth the wait.
    const Encoder& encoder = uplink_.config().encoder;
    const bool sends_times = !encoder.is_plain() || encoder.keys.ts != nullptr;
    return uplink_.hears_receipts() || (sends_times && !clock.latest().shares_epoch(newest));
  }

  // All that has to go is so new that its receipt can confirm its time.
  bool may_go_ahead(Lanes lanes) const {
    for (const LaneParts& lane : lanes) {
      if (lane.outstanding() != 0 && !memory_.claim.is_possible(timebase_.clock(), lane.store.oldest_stamp()))
        return false;
    }
    return !requests().is_wanted;
  }

  // Whether readings have to wait for the time. Once they need not, it is no longer wanted either.
  bool holds_back(Lanes lanes, bool has_receipts) {
    const bool waits = is_needed(lanes) && !requests().has_given_up() && !(has_receipts && may_go_ahead(lanes));
    requests().is_wanted = requests().is_wanted && waits;
    return waits;
  }

  // No answer can come any more.
  void on_closed() {
    requests().cancel();
    claim().give_up(timebase_.clock().corrections());
  }

  // Call before the clock is saved.
  void follow(bool is_all_delivered) {
    Corrections& corrections = timebase_.clock().corrections();
    if (claim().wait_ms(timebase_.clock().now()) == 0) claim().give_up(corrections);
    if (is_all_delivered) corrections.set_unconfirmed(0, 0);
  }

  uint32_t quiet_ms() const {
    return smaller(requests().quiet_ms(timebase_.now_ms()), memory_.claim.wait_ms(timebase_.clock().now()));
  }

  void ask(uint32_t id, uint32_t token, uint32_t timeout_ms) {
    requests().on_sent(id, timebase_.now_ms(), timeout_ms);
    ByteSink request = uplink_.compose("up/time");
    uplink_.config().encoder.replies.ask_for_time(request, token);
    uplink_.publish(request);
  }

  // `id` is from its token. False if it is not the answer that is awaited.
  bool on_answer(const Reply& reply, uint32_t id) {
    if (!requests().is_answered_by(id, timebase_.now_ms())) return false;
    requests().cancel();
    claim().on_time_answer(reply);
    learn(reply, requests().elapsed_ms(timebase_.now_ms()));
    return true;
  }

  void learn(const Reply& reply, uint32_t round_trip_ms) {
    claim().on_round_trip(round_trip_ms);
    requests().learn(reply.now, round_trip_ms, timebase_.clock());
  }

 private:
  const Uplink& uplink_;
  Timebase& timebase_;
  Memory memory_;
};

}  // namespace detail
}  // namespace larder
