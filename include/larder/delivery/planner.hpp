// Chooses the next batch. It only looks: nothing changes until the batch is sent.
#pragma once

#include "flights.hpp"
#include "lane_progress.hpp"

namespace larder {
namespace detail {

// When a lane sends a probe in place of its readings.
enum class Probing : uint8_t { never, after_time_out, now };

class Planner {
 public:
  // `last_failed` is the lane that last failed, and `last_live` the one that sent the last live batch. Either may be
  // null.
  Planner(LaneProgress* lanes, LaneProgress* last_failed, LaneProgress* last_live, const Flights& flights,
          const Allowance& allowed, Probing probing)
      : lanes_(lanes),
        last_failed_(last_failed),
        last_live_(last_live),
        flights_(flights),
        allowed_(allowed),
        probing_(probing) {}

  Send next() const {
    const Send paced = next_paced();
    if (allowed_.is_turn_of_rest && paced.lane != nullptr) return paced;
    if (!has_more_lanes || !allowed_.urgent || flights_.count(Traffic::urgent) != 0) return paced;
    for (LaneProgress* lane = lanes_; lane != nullptr && lane->is_urgent(); lane = lane->next()) {
      if (paced.lane == lane && paced.traffic == Traffic::live && paced.purpose == Purpose::readings) break;
      const SeqRange range = live_range(*lane, allowed_.readings);
      if (!range.is_empty()) return Send{lane, range, Traffic::urgent, Purpose::readings};
    }
    return paced;
  }

 private:
  Send next_paced() const {
    const Send live = allowed_.live && flights_.count(Traffic::live) == 0 ? next_live() : Send();
    const bool has_room = flights_.count(Traffic::backlog) < smaller(allowed_.window, max_window);
    if (!allowed_.backlog || !has_room || (live.lane != nullptr && !allowed_.is_turn_of_rest)) return live;
    const Send backlog = from_any_lane(Traffic::backlog, nullptr);
    return backlog.lane != nullptr ? backlog : live;
  }

  // The lanes take turns, so that a busy one cannot keep the newest reading of another from going.
  Send next_live() const {
    const Send send = from_any_lane(Traffic::live, last_live_);
    return send.lane != nullptr ? send : from_any_lane(Traffic::live, nullptr);
  }

  // By priority, from those below `after`. The lane that last failed comes last, and waits for the backlogs of those
  // above it, so that a lane which the broker will not take cannot hold up the others.
  Send from_any_lane(Traffic traffic, const LaneProgress* after) const {
    if (!has_more_lanes) return from_lane(*lanes_, traffic, allowed_.readings);
    uint32_t most = allowed_.readings;
    bool is_draining = false;
    bool may_try_failed = false;
    for (LaneProgress* lane = lanes_; lane != nullptr; lane = lane->next()) {
      const bool has_turn = after == nullptr;
      if (lane == after) after = nullptr;
      if (lane == last_failed_) {
        may_try_failed = has_turn && !is_draining;
        continue;
      }
      const Send send = has_turn ? from_lane(*lane, traffic, most) : Send();
      if (send.lane != nullptr) return send;
      if (traffic == Traffic::backlog && has_backlog_in_flight(*lane)) return Send();
      is_draining = is_draining || (lane->ledger().has_gaps() && !lane->obstacle().is_present());
      if (lane->head() > lane->ledger().done_through()) most = 1;  // lower lanes send only their newest meanwhile
    }
    return may_try_failed ? from_lane(*last_failed_, traffic, allowed_.readings) : Send();
  }

  Send from_lane(LaneProgress& lane, Traffic traffic, uint32_t most) const {
    const bool is_live = traffic == Traffic::live;
    const Send send = is_live ? Send{&lane, live_range(lane, most), traffic, Purpose::readings} : from_backlog(lane);
    const uint32_t done_through = lane.ledger().done_through();
    const bool probes = send.range.is_empty() ? is_live && lane.wants_probe() && lane.has_sent_all(lane.head())
                                              : probing_ == Probing::now ||
                                                    (probing_ == Probing::after_time_out && is_probing(lane.state()));
    if (!probes) return send.range.is_empty() ? Send() : send;
    if (flights_.count_of(lane) != 0) return Send();
    return Send{&lane, SeqRange{done_through + 1, done_through}, traffic, Purpose::probe};
  }

  // Seqs above this one are live, and the others are the backlog.
  uint32_t live_floor(const LaneProgress& lane) const { return larger(lane.live_floor(), flights_.top_of(lane)); }

  // All that is new, if that is no more than `most`. Otherwise the newest reading alone, and the rest becomes backlog.
  SeqRange live_range(const LaneProgress& lane, uint32_t most) const {
    const uint32_t floor = live_floor(lane);
    const SeqRange fresh = {floor + 1, larger(lane.head(), floor)};
    // Each jump leaves a gap, and the ledger has room for few. So a live stream that is merely fast runs on unbroken.
    const bool may_jump = lane.state() != LaneState::keeping_up || !lane.ledger().has_gaps();
    return may_jump && fresh.count() > most ? SeqRange{lane.head(), lane.head()} : fresh;
  }

  // The oldest seqs after `seq` that are neither done nor in flight.
  SeqRange backlog_after(const LaneProgress& lane, uint32_t seq) const {
    for (;;) {
      const SeqRange gap = lane.ledger().gap_after(seq, live_floor(lane));
      const SeqRange free = gap.is_empty() ? gap : flights_.clip(lane, gap);
      if (gap.is_empty() || !free.is_empty()) return free;
      seq = free.last;
    }
  }

  Send from_backlog(LaneProgress& lane) const {
    const Obstacle& obstacle = lane.obstacle();
    const uint32_t oldest = lane.ledger().done_through() + 1;
    // A broker may hang up on a reading that is tried again, and that would take the batches beside it down too.
    if (obstacle.is_in_round() && has_backlog_in_flight(lane))
      return Send{nullptr, {1, 0}, Traffic::backlog, Purpose::readings};
    if (lane.gives_up_oldest()) return Send{&lane, SeqRange{oldest, oldest}, Traffic::backlog, Purpose::declare};
    return Send{&lane, backlog_after(lane, obstacle.passed_over()), Traffic::backlog, Purpose::readings};
  }

  [[gnu::noinline]] bool has_backlog_in_flight(const LaneProgress& lane) const {
    return flights_.count(
               [&lane](const Send& send) { return send.lane == &lane && send.traffic == Traffic::backlog; }) != 0;
  }

  LaneProgress* lanes_;
  LaneProgress* last_failed_;
  LaneProgress* last_live_;
  const Flights& flights_;
  const Allowance& allowed_;
  Probing probing_;
};

}  // namespace detail
}  // namespace larder
