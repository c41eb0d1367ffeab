// The delivery state machine by itself: events in, batches out.
#include <larder/delivery/delivery.hpp>
#include <utility>

#include "support/catch.hpp"

namespace larder::detail {
namespace {

using Seqs = std::pair<uint32_t, uint32_t>;

struct Machine {
  explicit Machine(uint32_t head, uint32_t released = 0) {
    delivery.add(lane);
    lane.start(released);
    lane.on_appended(head);
    delivery.on_connected();
  }

  // Sends what comes next, cut to the allowance. Its id is 0 if there is nothing.
  Flight send() {
    Send next = delivery.next(allowed);
    if (next.lane == nullptr) return {};
    next.range.last = std::min(next.range.last, next.range.first + allowed.readings - 1);
    return delivery.flights()[delivery.on_sent(next, delivery.new_id(), frees, next.purpose != Purpose::declare)];
  }

  void answer(const Flight& flight, uint32_t through = no_through) {
    delivery.on_receipt(*flight.send.lane, {flight.send.range, flight.id, through}, true);
  }

  void fail(const Flight& flight, Size size = Size::ordinary) {
    delivery.on_failure(delivery.flights().find(flight.id), size);
  }

  Delivery delivery;
  LaneProgress lane{0};
  Allowance allowed{true, true, true, true, 10, 3, false};
  Frees frees = Frees::always;
};

Seqs seqs(const Flight& flight) { return {flight.send.range.first, flight.send.range.last}; }

// Reading 2 of 3 has been passed over, and the others have their receipts.
Machine& with_obstacle(Machine& machine) {
  machine.allowed.readings = 1;
  machine.allowed.window = 1;
  while (!machine.lane.obstacle().is_present()) {
    const Flight flight = machine.send();
    flight.send.range.first == 2 ? machine.fail(flight) : machine.answer(flight);
  }
  return machine;
}

}  // namespace

TEST_CASE("the newest reading goes first, and then a window of the backlog from its oldest") {
  Machine machine(100);
  CHECK(seqs(machine.send()) == Seqs{100, 100});
  const Flight oldest = machine.send();
  CHECK(seqs(oldest) == Seqs{1, 10});
  CHECK(seqs(machine.send()) == Seqs{11, 20});
  CHECK(seqs(machine.send()) == Seqs{21, 30});
  CHECK(machine.send().id == 0);
  machine.answer(oldest);
  CHECK(seqs(machine.send()) == Seqs{31, 40});
}

TEST_CASE("only an unbroken run of receipts is released, and only what failed goes again") {
  Machine machine(21);
  machine.answer(machine.send());
  const Flight lost = machine.send();
  machine.answer(machine.send());
  CHECK(machine.lane.release() == 0);
  machine.fail(lost);
  const Flight again = machine.send();
  CHECK(seqs(again) == Seqs{1, 10});
  CHECK(machine.send().id == 0);
  machine.answer(again);
  CHECK(machine.lane.release() == 21);
}

TEST_CASE("a receipt for seqs that were never sent frees nothing") {
  Machine machine(5);
  machine.delivery.on_receipt(machine.lane, {{1, 5}, 1, 5}, true);
  CHECK(machine.lane.release() == 0);
}

TEST_CASE("after a time-out a lane probes three times, and then sends its readings anyway") {
  Machine machine(1);
  machine.answer(machine.send(), 1);
  machine.lane.on_appended(5);
  std::vector<Purpose> purposes;
  for (int i = 0; i < 6; ++i) {
    const Flight flight = machine.send();
    purposes.push_back(flight.send.purpose);
    machine.fail(flight);
  }
  CHECK(purposes == std::vector{Purpose::readings, Purpose::probe, Purpose::probe, Purpose::probe, Purpose::readings,
                                Purpose::probe});
}

TEST_CASE("batches that fail together are one failure") {
  Machine machine(100);
  for (const Flight& flight : {machine.send(), machine.send(), machine.send()}) machine.fail(flight);
  CHECK(machine.lane.state() == LaneState::first_probe);
}

TEST_CASE("a batch that went without the time is not freed by a late receipt, and goes again once there is a time") {
  Machine machine(3);
  machine.frees = Frees::if_in_time;
  const Flight flight = machine.send();
  if (GENERATE(false, true)) machine.fail(flight);
  machine.answer(flight);
  CHECK(machine.lane.release() == 0);
  CHECK(seqs(machine.send()) == Seqs{1, 3});
}

TEST_CASE("a database that lacks released readings is sent them again, whichever receipt shows it") {
  Machine machine(51, 50);
  const Flight flight = machine.send();
  if (GENERATE(false, true)) machine.answer(flight, 51);  // another database is quicker
  machine.answer(flight, 45);
  CHECK(machine.lane.release() == 51);
  CHECK(seqs(machine.send()) == Seqs{46, 50});
}

TEST_CASE("readings whose times have changed go again, and the receipts of their first sending do not count") {
  Machine machine(5);
  const Flight flight = machine.send();
  machine.delivery.on_times_changed(machine.lane, 2);
  machine.answer(flight);
  CHECK(machine.lane.release() == 0);
  CHECK(machine.send().send.range.last == 5);
}

TEST_CASE("a reading is declared only after ten strikes, each with a control, and a failed control takes two back") {
  Machine machine(3);
  with_obstacle(machine);
  const int control_fails_at = GENERATE(0, 1, 7);
  int trials = 0;
  Flight flight = machine.send();
  for (; flight.send.purpose == Purpose::trial; flight = machine.send()) {
    REQUIRE(seqs(flight) == Seqs{2, 2});
    machine.fail(flight, Size::larger_than_any_receipted);
    const Flight control = machine.send();
    REQUIRE(control.send.purpose == Purpose::control);
    ++trials == control_fails_at ? machine.fail(control) : machine.answer(control);
  }
  CHECK(trials == (control_fails_at == 0 ? 10 : control_fails_at == 1 ? 11 : 13));
  CHECK(flight.send.purpose == Purpose::declare);
  CHECK(machine.lane.release() == 1);
  machine.answer(flight);
  CHECK(machine.lane.release() == 3);
}

TEST_CASE("a failed trial is not held against an earlier reading that the lane has gone back to") {
  Machine machine(3);
  const Flight trial = with_obstacle(machine).send();
  REQUIRE(trial.send.purpose == Purpose::trial);
  machine.delivery.on_times_changed(machine.lane, 0);
  machine.fail(trial, Size::over_stated_limit);
  CHECK(machine.lane.obstacle().seq() == 1);
  CHECK(machine.lane.obstacle().step() == Obstacle::Step::trial);
}

TEST_CASE("an urgent lane's newest reading goes while the pacer allows nothing else") {
  Machine machine(5);
  LaneProgress alarms(1);
  machine.delivery.add(alarms);
  alarms.start(0);
  machine.allowed.live = machine.allowed.backlog = false;
  CHECK(machine.send().id == 0);
  alarms.on_appended(1);
  CHECK(machine.send().send.lane == &alarms);
  alarms.on_appended(2);
  CHECK(machine.send().id == 0);
}

}  // namespace larder::detail
