#include <larder/pacing/backoff.hpp>
#include <larder/pacing/pacer.hpp>

#include "support/catch.hpp"

using larder::Traffic;

namespace {

// A pacer on a path that answers in `round_trip_ms`.
struct Paced {
  void pass(uint32_t size = 300, uint32_t round_trip_ms = 200) {
    const larder::Departure message = pacer.on_message(size, now_ms);
    pacer.on_receipt(pace, Traffic::backlog, message, now_ms, now_ms + round_trip_ms);
    pacer.rest(pace, Traffic::backlog, now_ms += round_trip_ms, 0);
  }

  void drop(uint32_t size) { pacer.on_dropped(pacer.on_message(size, now_ms += 3000)); }

  larder::Pace pace = larder::field_pace();
  larder::Pacer pacer{};
  uint32_t now_ms = 100'000;
};

}  // namespace

TEST_CASE("the field pace starts at 10 and grows to 30, falls to 5 and then to 1 while nothing passes, and recovers") {
  Paced path;
  std::vector<uint32_t> sizes;
  for (int i = 0; i < 20; ++i) {
    sizes.push_back(path.pacer.batch_size(path.pace));
    i < 8 || i >= 14 ? path.pass() : path.pacer.on_miss(path.pace, sizes.back());
    if (i < 8) CHECK(path.pacer.pause_ms(Traffic::backlog, path.now_ms) == (i < 2 ? 3000 : 2000));
  }
  CHECK(sizes == std::vector<uint32_t>{10, 10, 10, 15, 20, 25, 30, 30, 30, 30, 30, 5, 2, 1, 1, 2, 4, 8, 16, 30});
}

TEST_CASE("the pacer's waits are spread over their range, and hold across the tick's wrap") {
  constexpr larder::Pace pace = larder::field_pace();
  const uint32_t now_ms = GENERATE(0U, 0x7FFFFFF0U, 0xFFFFFFF0U);
  larder::Pacer pacer;
  pacer.on_connect(pace, now_ms, 4999);
  CHECK(pacer.pause_ms(Traffic::live, now_ms) + pacer.gap_ms(now_ms) == 0);
  CHECK(pacer.pause_ms(Traffic::backlog, now_ms + 7998) == 1);
  pacer.fall_back(pace, now_ms, 3750);
  CHECK(pacer.pause_ms(Traffic::live, now_ms) == 15000);
  CHECK(pacer.pause_ms(Traffic::live, now_ms + 0x90000000U) == 0);
}

TEST_CASE("the time-out follows the round trip, and doubles up to its limit in silence and beyond for late answers") {
  Paced path;
  for (int i = 0; i < 50; ++i) path.pass(300, 20000);
  CHECK(path.pacer.timeout_ms(path.pace) == 30000);
  path.pacer.back_off(path.pace);
  CHECK(path.pacer.timeout_ms(path.pace) == 60000);
  for (int i = 0; i < 50; ++i) path.pacer.back_off(path.pace);
  CHECK(path.pacer.timeout_ms(path.pace) == path.pace.max_timeout_ms);
  path.pacer.on_late_answer(path.pace);
  CHECK(path.pacer.timeout_ms(path.pace) == 2 * path.pace.max_timeout_ms);
  for (int i = 0; i < 50; ++i) path.pass(300, 100);
  CHECK(path.pacer.timeout_ms(path.pace) == path.pace.min_timeout_ms);
}

TEST_CASE("the budget is cut by a size that has never passed, and by one that has only if it keeps failing") {
  Paced path;
  path.pass(1000);
  path.drop(1000);
  path.drop(1000);
  CHECK(path.pacer.budget() == 0);
  path.drop(1000);
  CHECK(path.pacer.budget() == 500);
  Paced other;
  other.pass(1000);
  other.drop(3000);
  CHECK(other.pacer.budget() == 1000);
  CHECK(other.pacer.gap_ms(other.now_ms) == 0);
}

TEST_CASE("the window grows by one for each receipt, and halves at a time-out") {
  Paced path{GENERATE(larder::field_pace(), larder::eager_pace())};
  std::vector<uint32_t> windows;
  for (int i = 0; i < 10; ++i) {
    if (i == 7) path.pacer.on_miss(path.pace, 30);
    path.pass();
    windows.push_back(path.pacer.window());
  }
  const std::vector<uint32_t> eager = {1, 1, 2, 3, 4, 5, 5, 4, 5, 5};
  CHECK(windows == (path.pace.max_window == 1 ? std::vector<uint32_t>(10, 1) : eager));
}

TEST_CASE("the backoff doubles to its limit, and only a connection that held resets it") {
  constexpr larder::Pace pace = larder::field_pace();
  larder::Backoff backoff;
  CHECK(backoff.may_connect(0));
  std::vector<uint32_t> least_ms;
  for (const uint32_t held_ms : {0U, 0U, 1000U, 0U, 119000U, 0U, 120000U}) {
    backoff.on_failure(pace, 0xFFFFFF00U, held_ms, 0);
    least_ms.push_back(backoff.wait_ms(0xFFFFFF00U));
  }
  CHECK(least_ms == std::vector<uint32_t>{3750, 7500, 15000, 30000, 45000, 45000, 3750});
}

TEST_CASE("a limit that was raised on trial is cut by its first drop, though the link was lossy before") {
  larder::detail::Aimd limit(100000);
  for (const uint32_t load : {200000U, 50000U}) limit.on_dropped(load);
  limit.allow_at_least(400000);
  limit.on_dropped(400000);
  CHECK(limit.limit() == 200000);
}
