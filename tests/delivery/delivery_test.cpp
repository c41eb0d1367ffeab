// The delivery state machine by itself: events in, batches out.
#include <larder/delivery/delivery.hpp>
#include <set>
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
    delivery.on_new_connection();
  }

  // Sends what comes next, cut to the allowance. Its id is 0 if there is nothing.
  Flight send() {
    Send next = delivery.next(allowed);
    if (next.lane == nullptr) return {};
    next.range.last = std::min(next.range.last, next.range.first + allowed.readings - 1);
    const Flight flight = {next, delivery.next_id(), delivery.next_id(), next.purpose == Purpose::declare ? 1U : 0U, 0,
                           {}};
    delivery.on_sent(flight);
    return flight;
  }

  void answer(const Flight& flight, uint32_t through = no_through) {
    const size_t slot = delivery.find(flight.name);
    if (slot != no_slot) delivery.on_answer(slot);
    flight.send.lane->on_receipt({flight.send.range, flight.id, through}, slot != no_slot);
  }

  bool fail(const Flight& flight) { return delivery.on_failure(delivery.find(flight.name), probes, false); }

  // Sends one reading at a time until there is nothing more. Returns the seqs that went.
  std::vector<uint32_t> run(const std::set<uint32_t>& failing) {
    allowed.readings = allowed.window = 1;
    std::vector<uint32_t> sent;
    for (Flight flight = send(); flight.id != 0; flight = send()) {
      const bool has_reading = flight.send.purpose == Purpose::readings;
      if (has_reading) sent.push_back(flight.send.range.first);
      if (flight.send.purpose == Purpose::declare) given_up.push_back(flight.send.range.first);
      has_reading&& failing.count(flight.send.range.first) != 0
          ? void(fail(flight))
          : answer(flight,
                   lane.ledger().done_through() +
                       (flight.send.range.first == lane.ledger().done_through() + 1 ? flight.send.range.count() : 0));
      lane.release();
    }
    return sent;
  }

  void run_rounds(int rounds, const std::set<uint32_t>& failing) {
    for (; rounds > 0 && lane.pause_ms() != never_ms; --rounds) {
      lane.try_again();
      run(failing);
    }
  }

  std::vector<uint32_t> given_up;
  Delivery delivery;
  LaneProgress lane{0};
  Allowance allowed{true, true, true, 10, 3};
  uint8_t probes = 0;
};

Seqs seqs(const Flight& flight) { return {flight.send.range.first, flight.send.range.last}; }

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
  machine.lane.on_receipt({{1, 5}, 1, 5}, false);
  CHECK(machine.lane.release() == 0);
}

TEST_CASE("after a time-out a lane probes three times, and then sends its readings anyway") {
  Machine machine(1);
  machine.probes = 3;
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
  int failures = 0;
  for (const Flight& flight : {machine.send(), machine.send(), machine.send()})
    failures += machine.fail(flight) ? 1 : 0;
  CHECK(failures == 1);
}

TEST_CASE("a database that lacks released readings is sent them again, whichever receipt shows it") {
  Machine machine(51, 50);
  const Flight flight = machine.send();
  if (GENERATE(false, true)) machine.answer(flight, 51);  // another database is quicker
  machine.answer(flight, 45);
  CHECK(machine.lane.release() == 51);
  CHECK(seqs(machine.send()) == Seqs{46, 50});
}

TEST_CASE("a database that has not moved is sent one reading again, and more as it moves on") {
  Machine machine(1000, 1000);
  machine.allowed.readings = 250;
  const auto resent_after = [&machine](uint32_t through) {
    machine.lane.ask_for_receipt();
    machine.answer(machine.send(), through);
    const uint32_t count = 1000 - machine.lane.ledger().count_done_after(0);
    for (Flight flight = machine.send(); flight.id != 0; flight = machine.send()) machine.answer(flight, 1000);
    return count;
  };
  const std::vector<uint32_t> counts = {resent_after(100), resent_after(100), resent_after(100),
                                        resent_after(101), resent_after(117), resent_after(50)};
  CHECK(counts == std::vector<uint32_t>{900, 1, 1, 16, 256, 950});
}

TEST_CASE("a reading that keeps failing is passed over, and gets one try after each pause, which grows to an hour") {
  Machine machine(4);
  CHECK(machine.run({2}) == std::vector<uint32_t>{4, 1, 2, 2, 2, 3});
  std::vector<uint32_t> pauses_s;
  for (int round = 0; round < 12; ++round) {
    pauses_s.push_back(machine.lane.pause_ms() / 1000);
    machine.lane.try_again();
    REQUIRE(machine.run({2}) == std::vector<uint32_t>{2});
  }
  CHECK(pauses_s == std::vector<uint32_t>{8, 16, 32, 64, 128, 256, 512, 1024, 2048, 3600, 3600, 3600});
  CHECK(machine.lane.is_stuck());
  CHECK(machine.lane.release() == 1);
  machine.run_rounds(1, {});
  CHECK(machine.lane.release() == 4);
  CHECK(!machine.lane.is_stuck());
  CHECK(machine.given_up.empty());
}

TEST_CASE("more failing readings than the ledger has gaps for hold up none of the others") {
  Machine machine(100);
  std::set<uint32_t> failing;
  for (uint32_t seq = 5; seq < 100; seq += 7) failing.insert(seq);
  const std::vector<uint32_t> sent = machine.run(failing);
  CHECK(std::set(sent.begin(), sent.end()).size() == 100);
  machine.run_rounds(1, {});
  CHECK(machine.lane.release() == 100);
}

TEST_CASE("only what is in a full lane's way is given up, and only after later readings and the longest pause") {
  Machine machine(10);
  machine.probes = 3;
  machine.run({2, 3, 8});
  machine.lane.on_full(5);
  machine.run_rounds(8, {2, 3, 8});
  CHECK(machine.given_up.empty());
  machine.run_rounds(20, {2, 3, 8});
  CHECK(machine.given_up == std::vector<uint32_t>{2, 3});
  CHECK(machine.lane.release() == 7);
}

TEST_CASE("a full lane gives nothing up if no later reading has had a receipt since it was passed over") {
  Machine machine(4);
  machine.probes = 3;
  machine.run({1, 2, 3});  // the newest went first
  machine.lane.on_full(4);
  machine.run_rounds(30, {1, 2, 3});
  CHECK(machine.given_up.empty());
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
