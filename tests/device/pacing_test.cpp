#include <larder/pacing/backoff.hpp>
#include <larder/pacing/pacer.hpp>

#include "support/catch.hpp"

using larder::Traffic;

TEST_CASE("the field pace starts at 10, grows to 30 after three receipts, and falls to 5 and then to 1") {
  constexpr larder::Pace pace = larder::field_pace();
  larder::Pacer pacer(pace);
  std::vector<uint32_t> sizes;
  for (int i = 0; i < 8; ++i) {
    sizes.push_back(pacer.batch_size());
    pacer.on_receipt(pace, Traffic::backlog, 0, 200, 0);
    CHECK(pacer.wait_ms(Traffic::backlog, 0) == (i < 2 ? 3000 : 2000));
  }
  for (int i = 0; i < 4; ++i) {
    pacer.shrink(pace);
    sizes.push_back(pacer.batch_size());
  }
  CHECK(sizes == std::vector<uint32_t>{10, 10, 10, 15, 20, 25, 30, 30, 5, 2, 1, 1});
}

TEST_CASE("the pacer's waits are spread over their range, and hold across the tick's wrap") {
  constexpr larder::Pace pace = larder::field_pace();
  const uint32_t now_ms = GENERATE(0U, 0x7FFFFFF0U, 0xFFFFFFF0U);
  larder::Pacer pacer(pace);
  pacer.on_connect(pace, now_ms, 4999);
  CHECK(pacer.may_send(Traffic::live, now_ms));
  CHECK_FALSE(pacer.may_send(Traffic::backlog, now_ms + 7998));
  CHECK(pacer.may_send(Traffic::backlog, now_ms + 7999));
  pacer.pause(pace, now_ms, 3750);
  CHECK(pacer.wait_ms(Traffic::live, now_ms) == 15000);
  CHECK(pacer.may_send(Traffic::live, now_ms + 0x90000000U));
}

TEST_CASE("the eager pace does not pause after a receipt") {
  constexpr larder::Pace pace = larder::eager_pace();
  larder::Pacer pacer(pace);
  CHECK(pacer.timeout_ms() == 2000);
  pacer.on_receipt(pace, Traffic::backlog, 77, 200, 12345);
  CHECK(pacer.may_send(Traffic::backlog, 77));
}

TEST_CASE("the time-out follows the round trip, and doubles up to its limit in silence") {
  constexpr larder::Pace pace = larder::field_pace();
  larder::Pacer pacer(pace);
  for (int i = 0; i < 50; ++i) pacer.on_receipt(pace, Traffic::live, 0, 20000, 0);
  CHECK(pacer.timeout_ms() == 30000);
  pacer.back_off(pace);
  CHECK(pacer.timeout_ms() == 60000);
  for (int i = 0; i < 50; ++i) pacer.back_off(pace);
  CHECK(pacer.timeout_ms() == pace.max_timeout_ms);
  for (int i = 0; i < 50; ++i) pacer.on_receipt(pace, Traffic::live, 0, 100, 0);
  CHECK(pacer.timeout_ms() == pace.min_timeout_ms);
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

TEST_CASE("the window grows by one for each receipt, halves at a time-out, and then grows by one for each window") {
  const larder::Pace pace = GENERATE(larder::field_pace(), larder::eager_pace());
  larder::Pacer pacer(pace);
  std::vector<uint32_t> windows;
  for (int i = 0; i < 16; ++i) {
    if (i == 7) pacer.shrink(pace);
    pacer.on_receipt(pace, Traffic::backlog, 0, 200, 0);
    windows.push_back(pacer.window());
  }
  const std::vector<uint32_t> eager = {1, 1, 2, 3, 4, 5, 5, 3, 3, 3, 3, 4, 4, 4, 4, 5};
  CHECK(windows == (pace.max_window == 1 ? std::vector<uint32_t>(16, 1) : eager));
}
