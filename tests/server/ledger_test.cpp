// Gaps, losses, `through`, and one stream following another.
#include "bench.hpp"

namespace larder::server::test {

TEST_CASE("through stops at the first gap while the backlog follows the newest reading") {
  ON_EACH_STORE();
  CHECK(bench.send(readings(30, 30)) == 0);
  CHECK(bench.total().pending == 29);
  CHECK(bench.send(readings(1, 10)) == 10);
  CHECK(bench.send(readings(21, 29)) == 10);
  CHECK(bench.send(losing(11, 20, "torn")) == 30);
  CHECK(bench.total().stored == 20);
  CHECK(bench.total().pending == 0);
  CHECK(bench.total().lost == 10);
}

TEST_CASE("an empty batch learns through, and silence declares no loss") {
  ON_EACH_STORE();
  CHECK(bench.send({1, 0}) == 0);
  bench.send(readings(1, 5));
  CHECK(bench.send({101, 100}) == 5);
  CHECK(bench.losses().empty());
  CHECK(bench.total().pending == 95);
}

TEST_CASE("a declared loss skips stored seqs, and a late reading splits a loss") {
  ON_EACH_STORE();
  bench.send(readings(3, 4));
  CHECK(bench.send(losing(1, 9, "overwritten")) == 9);
  CHECK(bench.losses() == "1-2 overwritten, 5-9 overwritten");
  CHECK(bench.send(readings(7, 7)) == 9);
  CHECK(bench.losses() == "1-2 overwritten, 5-6 overwritten, 8-9 overwritten");
}

TEST_CASE("the first reason stands, and neighbouring losses of one reason merge") {
  ON_EACH_STORE();
  bench.send(losing(3, 3, "torn"));
  bench.send(losing(6, 6, "evicted"));
  bench.send(losing(1, 8, "evicted"));
  bench.send(losing(9, 9, "a reason with spaces"));
  CHECK(bench.losses() == "1-2 evicted, 3-3 torn, 4-8 evicted, 9-9 unspecified");
}

TEST_CASE("losses may overlap each other and the records of their batch") {
  ON_EACH_STORE();
  CHECK(bench.send({1, 9, {record(2)}, {loss(4, 9, "expired"), loss(1, 6, "evicted"), loss(3, 3, "torn")}}) == 9);
  CHECK(bench.losses() == "1-1 evicted, 3-6 evicted, 7-9 expired");
}

TEST_CASE("absurd ranges take a row each, and their sum does not overflow") {
  ON_EACH_STORE();
  bench.send(readings(5, 5));
  CHECK(bench.send(losing(1, max_seq, "evicted")) == max_seq);
  CHECK(bench.send(readings(max_seq, max_seq)) == max_seq);
  CHECK(bench.losses() == fmt::format("1-4 evicted, 6-{} evicted", max_seq - 1));
  bench.send(losing(1, max_seq, "evicted").on("bb"));
  CHECK(bench.total().lost == std::numeric_limits<Seq>::max());
  CHECK(bench.total().stored == 2);
}

TEST_CASE("a new stream abandons the gaps of the old one on its own lane only") {
  ON_EACH_STORE();
  Draft other_lane = readings(2, 2).on("cc");
  other_lane.key.lane = "diagnostics";
  bench.send(other_lane);
  bench.send(readings(1, 2));
  bench.send(readings(5, 5).with_head(8));
  bench.send(readings(3, 3).on("bb"));
  CHECK(bench.losses("aa") == "3-4 abandoned, 6-8 abandoned");
  CHECK(bench.losses("bb").empty());
  CHECK(bench.losses("cc").empty());
  CHECK(bench.total().pending == 3);
}

TEST_CASE("late batches of an old stream fill its gaps and leave the new stream alone") {
  ON_EACH_STORE();
  bench.send(readings(5, 5));
  bench.send(readings(3, 3).on("bb"));
  bench.now += 100 * comeback_ms;
  CHECK(bench.send(readings(1, 1)) == 1);
  bench.send(losing(3, 3, "torn"));
  bench.send(readings(7, 7).with_head(9));
  CHECK(bench.losses("aa") == "2-2 abandoned, 3-3 torn, 4-4 abandoned, 6-6 abandoned, 8-9 abandoned");
  CHECK(bench.losses("bb").empty());
}

TEST_CASE("a stream that outlasts its successor gets its lane back") {
  ON_EACH_STORE();
  bench.send(readings(5, 5));
  bench.send(readings(3, 3).on("bb"));
  CHECK(bench.send(readings(6, 6)) == 0);
  bench.now += comeback_ms;

  SECTION("when the successor stays silent") {
    bench.send(readings(7, 7));
    CHECK(bench.losses("aa").empty());
    CHECK(bench.losses("bb") == "1-2 abandoned");
    CHECK(bench.total().pending == 4);
  }
  SECTION("but not when the successor speaks in between") {
    bench.send(readings(4, 4).on("bb"));
    bench.send(readings(7, 7));
    CHECK(bench.losses("aa") == "1-4 abandoned");
    CHECK(bench.losses("bb").empty());
  }
}

}  // namespace larder::server::test
