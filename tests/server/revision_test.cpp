// A device may take back the time that it gave for a reading.
#include "bench.hpp"

namespace larder::server::test {
namespace {

std::string revised_to(UnixMs ts) { return synced_at(ts) + R"(,"time":"revised")"; }

Outcome send_dated(Bench& bench, Seq seq, const std::string& time, Seq head) {
  return bench.handle({Draft{seq, seq, {record(seq, "{}", time)}}.with_head(head).message()});
}

}  // namespace

TEST_CASE("a revised time replaces any stored time, which is kept in device_ts") {
  ON_EACH_STORE();
  const UnixMs wrong = noon - 2 * hour_ms;
  const std::vector<std::pair<std::string, UnixMs>> firsts{
      {synced_at(wrong), wrong}, {estimated_at(wrong), wrong}, {R"("ts":null)", 0}, {synced_at(noon - 5), 0}};
  Seq seq = 0;
  for (const auto& [first, kept] : firsts) {
    CAPTURE(first);
    ++seq;
    send_dated(bench, seq, first, seq);
    for (const UnixMs ts : {noon - 5, noon - 5}) {
      const Outcome outcome = send_dated(bench, seq, revised_to(ts), seq);
      CHECK(outcome.notices.empty());
      CHECK(outcome.settled.at(0).clock_offset_ms == 0);
      CHECK(outcome.settled.at(0).newest.value().ts == ts);
      CHECK(bench.stored(seq).ts == ts);
      CHECK(bench.stored(seq).time_quality == TimeQuality::estimated);
      CHECK(bench.stored(seq).device_ts.value_or(0) == kept);
    }
  }
  CHECK(bench.total().conflicts == 0);
}

TEST_CASE("a revised time can be revised again, and a synced copy improves it") {
  ON_EACH_STORE();
  bench.send_one("{}", synced_at(noon - 2 * hour_ms));
  bench.send_one("{}", revised_to(noon - hour_ms));
  bench.send_one("{}", revised_to(noon - minute_ms));
  CHECK(bench.stored().ts == noon - minute_ms);
  bench.send_one("{}", synced_at(noon - 5));
  CHECK(bench.stored().ts == noon - 5);
  CHECK(bench.stored().time_quality == TimeQuality::synced);
  CHECK(bench.stored().device_ts.value_or(0) == noon - 2 * hour_ms);
  CHECK(bench.total().conflicts == 0);
}

TEST_CASE("a revised copy changes nothing if its values differ") {
  ON_EACH_STORE();
  bench.send_one(R"({"a":1})", synced_at(noon - hour_ms));
  bench.send_one(R"({"a":2})", revised_to(noon));
  CHECK(bench.stored().ts == noon - hour_ms);
  CHECK(bench.stored().time_quality == TimeQuality::synced);
  CHECK(bench.total().conflicts == 1);
}

TEST_CASE("a revision to an impossible time leaves the stored time as an estimate, and is kept beside it") {
  ON_EACH_STORE();
  bench.send_one("{}", synced_at(noon - hour_ms));
  bench.send_one("{}", revised_to(noon + 2 * day_ms));
  CHECK(bench.stored().ts == noon - hour_ms);
  CHECK(bench.stored().time_quality == TimeQuality::estimated);
  CHECK(bench.stored().device_ts == noon + 2 * day_ms);
}

TEST_CASE("a lane's newest reading follows a revision") {
  ON_EACH_STORE();
  send_dated(bench, 1, synced_at(noon - minute_ms), 1);
  REQUIRE_FALSE(send_dated(bench, 2, synced_at(noon - hour_ms), 2).settled.at(0).newest);
  SECTION("of a later reading that was dated too early") {
    CHECK(send_dated(bench, 2, revised_to(noon), 2).settled.at(0).newest.value().seq == 2);
  }
  SECTION("of an earlier reading that was dated too late") {
    CHECK(send_dated(bench, 1, revised_to(noon - 2 * hour_ms), 2).settled.at(0).newest.value().seq == 2);
  }
}

}  // namespace larder::server::test
