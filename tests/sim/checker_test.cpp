// The checker can fail: each way of breaking the promise is put to it by hand.
#include <larder/testing/sim/checker.hpp>

#include <larder/testing/sim/plain_consumer.hpp>
#include "support/catch.hpp"

namespace larder::sim {
namespace {

using server::TimeQuality;

// A lane of four sectors that has accepted three readings, an hour apart.
struct Witness {
  explicit Witness(const LanePlan& plan = LanePlan(), size_t databases = 1, const Scenario& scenario = Scenario(),
                   bool is_plain = false)
      : clocks(scenario, timeline),
        checker("d", plan, {timeline, clocks, databases, 100, !is_plain, is_plain}, result) {
    while (view.head < 3) {
      timeline.run_for(3'600'000);
      ++view.head;
      checker.observe(view);
      checker.on_accepted(view.head, {timeline.unix_ms(), values_of(view.head)});
    }
  }

  static std::string values_of(server::Seq seq) { return R"({"n":)" + std::to_string(seq) + '}'; }

  void store(server::Seq seq, int64_t error_ms = 0, TimeQuality quality = TimeQuality::synced) {
    const int64_t unix_ms = timeline.unix_ms() - timeline.now_ms() + seq * 3'600'000;
    rows.readings[seq] = {seq, unix_ms + error_ms, quality, 0, values_of(seq)};
  }

  void declare(server::Seq seq, const char* reason) { rows.spans[seq] = {{seq, seq}, reason}; }

  void commit(server::Seq first, server::Seq last, size_t database = 0) {
    server::Batch batch;
    batch.key = checker.key();
    batch.range = {first, last};
    for (server::Seq seq = first; seq <= last; ++seq) {
      if (rows.readings.count(seq) != 0) batch.readings.push_back(rows.readings[seq]);
    }
    checker.on_commit(batch, rows, database);
  }

  void change(uint32_t delivered) {
    view.delivered = delivered;
    checker.observe(view);
  }

  // Opens sectors until it holds so many, and then appends.
  void fill(uint32_t sectors) {
    while (view.sector < sectors) {
      view.place = view.sector++;
      checker.on_erase({view.place, ++erases, false}, false);
      checker.observe(view);
    }
    checker.before_append();
  }

  // The database had the first reading, until it was restored.
  void lose_to_restore() {
    store(1);
    commit(1, 1);
    rows.readings.clear();
    checker.on_restore(nullptr);
  }

  [[nodiscard]] std::string verdict() const { return result.breaches.count == 0 ? "kept" : result.breaches.first[0]; }
  [[nodiscard]] bool says(const char* words) const { return verdict().find(words) != std::string::npos; }

  testing::Timeline timeline;
  TimeWitness clocks;
  Result result;
  LaneView view = {7, 0, 0, 4, 1};
  uint64_t erases = 0;
  Checker::Rows rows;
  Checker checker;
};

TEST_CASE("the checker passes a true database, and counts a second copy") {
  Witness witness;
  for (const server::Seq seq : {1, 2, 3}) witness.store(seq, synced_within_ms);
  witness.commit(1, 3);
  witness.commit(3, 3);
  witness.change(3);
  witness.checker.audit(&witness.rows);
  CHECK(witness.verdict() == "kept");
  CHECK(witness.result.counts.stored == 3);
  CHECK(witness.result.counts.wire_duplicates == 1);
}

TEST_CASE("the checker catches a database that is wrong") {
  Witness witness;
  for (const server::Seq seq : {1, 2, 3}) witness.store(seq);
  const char* words = "";
  SECTION("values") {
    witness.rows.readings[2].payload = "{}";
    words = "seq 2 is stored as {}";
  }
  SECTION("a synced time") {
    witness.store(2, synced_within_ms + 1);
    words = "seq 2 is synced with a bound of 10000 ms, and is 10001 ms out";
  }
  SECTION("the bound of an estimate") {
    witness.store(2, 20'001, TimeQuality::estimated);
    witness.rows.readings[2].ts_error_ms = 20'000;
    words = "seq 2 is estimated with a bound of 20000 ms, and is 20001 ms out";
  }
  SECTION("a conflict") {
    witness.rows.conflicts[2] = {witness.rows.readings[1]};
    words = "seq 2 has a conflict";
  }
  SECTION("a loss over a reading") {
    witness.declare(2, "evicted");
    words = "seq 2 is both stored and declared";
  }
  SECTION("a reading left out") {
    witness.rows.readings.erase(2);
    words = "seq 2 was committed, and is neither";
  }
  SECTION("a reading made up") {
    witness.store(4);
    words = "seq 4 is stored, and was never taken";
  }
  witness.commit(1, 3);
  witness.checker.audit(&witness.rows);
  INFO(witness.verdict());
  CHECK(witness.says(words));
}

TEST_CASE("the checker catches a device that is wrong") {
  Witness witness;
  const char* words = "";
  SECTION("freeing early") {
    witness.change(1);
    words = "seq 1 was freed before";
  }
  SECTION("forgetting a reading") {
    witness.checker.observe({7, 2, 0, 4, 0});
    words = "seq 3 was accepted, and is gone";
  }
  SECTION("formatting itself") {
    witness.checker.observe({8, 3, 0, 4, 0});
    words = "began a new stream";
  }
  SECTION("using a seq twice") {
    witness.checker.on_accepted(3, {0, "{}"});
    words = "seq 3 names a second reading";
  }
  SECTION("refusing with room to spare") {
    witness.fill(3);
    witness.checker.on_refused(Status::full, 10);
    words = "was refused without cause";
  }
  SECTION("refusing a small reading as too large") {
    witness.checker.on_refused(Status::too_large, 100);
    words = "was refused without cause";
  }
  SECTION("never draining") {
    witness.checker.audit(nullptr);
    words = "seq 1 is still pending";
  }
  INFO(witness.verdict());
  CHECK(witness.says(words));
}

TEST_CASE("no reading may be declared oversize for a limit that nobody stated") {
  Witness witness;
  witness.checker.on_too_large(1);
  witness.declare(1, "oversize");
  witness.commit(1, 1);
  CHECK(witness.says("without cause"));
}

TEST_CASE(
    "undeliverable needs a reading that has failed by itself for an hour, a full lane, and a later reading that "
    "arrived") {
  Witness witness;
  const int missing = GENERATE(0, 1, 2, 3, 4);
  if (missing != 1) witness.checker.on_failed(1);
  witness.timeline.run_for(missing == 4 ? 1'800'000 : 3'600'000);
  witness.fill(4);
  if (missing != 2) witness.checker.on_refused(Status::full, 10);
  witness.store(2);
  if (missing != 3) witness.commit(2, 2);
  witness.declare(1, "undeliverable");
  witness.commit(1, 1);
  CHECK(witness.says(missing == 0 ? "kept" : "without cause"));
}

TEST_CASE("the second database has to end with every reading too") {
  Witness witness(LanePlan(), 2);
  for (const server::Seq seq : {1, 2, 3}) witness.store(seq);
  witness.commit(1, 3);
  witness.change(3);
  witness.rows.readings.erase(3);
  witness.commit(1, 2, 1);
  CHECK_FALSE(witness.checker.is_drained());
  witness.checker.audit(&witness.rows, 1);
  CHECK(witness.says("seq 3 is neither stored nor lost after healing, in the second database"));
}

TEST_CASE("where a clock may have faults, a time may be wrong for a while, but not at the end") {
  Scenario scenario;
  scenario.clock.tick_stops.every_ms = 1;
  Witness witness(LanePlan(), 1, scenario);
  const auto store = [&witness](server::Seq seq, int64_t error_ms, TimeQuality quality) {
    witness.store(seq, error_ms, quality);
    witness.rows.readings[seq].stamp = detail::one_epoch + static_cast<Stamp>(seq);
  };
  for (const server::Seq seq : {1, 2, 3}) store(seq, seq == 2 ? 60'000 : 0, TimeQuality::synced);
  witness.commit(1, 3);
  REQUIRE(witness.verdict() == "kept");
  const auto [error_ms, quality, words] = GENERATE(table<int64_t, TimeQuality, const char*>(
      {{0, TimeQuality::synced, "kept"},
       {60'000, TimeQuality::synced, "seq 2 is synced with a bound of 10000 ms, and is 60000 ms out"},
       {-3'600'001, TimeQuality::estimated, "seq 2 is dated 1 ms before"}}));
  store(2, error_ms, quality);
  witness.change(3);
  witness.checker.audit(&witness.rows);
  CHECK(witness.says(words));
}

TEST_CASE("to doubt every time fails too") {
  Witness witness;
  const bool has_points = GENERATE(true, false);
  for (server::Seq seq = 1; seq <= 11; ++seq) {
    const Stamp stamp = detail::one_epoch + static_cast<Stamp>(seq) * 3'600'000;
    if (seq > 3) {
      witness.timeline.run_for(3'600'000);
      ++witness.view.head;
      witness.checker.observe(witness.view);
      witness.checker.on_accepted(witness.view.head, {witness.timeline.unix_ms(), Witness::values_of(seq)});
      witness.clocks.on_stamp(stamp);
      witness.clocks.on_own_source(0);
    }
    witness.store(seq, 0, TimeQuality::estimated);
    witness.rows.readings[seq].stamp = stamp;
    if (has_points)
      witness.clocks.on_commit(0, {1, stamp, rc_tick(), {{stamp, witness.rows.readings[seq].ts, 100}}}, INT64_MAX / 2);
  }
  witness.commit(1, 11);
  witness.change(11);
  witness.checker.audit(&witness.rows);
  CHECK(witness.says(has_points ? "seq 2 has a bound of -1 ms, and its points prove"
                                : "have 0 synced times, where 7 could be"));
}

TEST_CASE("a loss needs a cause in the scenario") {
  struct Case {
    const char* reason;
    bool drop_oldest;
    uint32_t max_age_s;
    uint32_t sectors_held;
    bool is_justified;
  };
  const Case one = GENERATE(Case{"evicted", true, 0, 4, true}, Case{"evicted", false, 0, 4, false},
                            Case{"evicted", true, 0, 3, false}, Case{"expired", false, 7200, 0, true},
                            Case{"expired", false, 9000, 0, false}, Case{"expired", false, 0, 4, false},
                            Case{"overwritten", true, 0, 4, false}, Case{"torn", true, 60, 4, false},
                            Case{"damaged", true, 60, 4, false}, Case{"unspecified", true, 60, 4, false});
  LanePlan plan;
  plan.drop_oldest = one.drop_oldest;
  plan.max_age_s = one.max_age_s;
  Witness witness(plan);
  witness.checker.on_flash_cut();
  witness.fill(one.sectors_held);
  witness.declare(1, one.reason);
  witness.commit(1, 1);
  INFO(one.reason << ": " << witness.verdict());
  CHECK(witness.says(one.is_justified ? "kept" : "without cause"));
}

TEST_CASE("a seq that a cut has spent may be called damaged only if a mount took that write for whole") {
  Witness witness;
  witness.checker.on_flash_cut();
  witness.view.head = 4;
  witness.view.is_on_trust = GENERATE(true, false);
  witness.change(0);
  witness.declare(4, "damaged");
  witness.commit(4, 4);
  CHECK(witness.says(witness.view.is_on_trust ? "kept" : "without cause"));
}

TEST_CASE("a lane may be full early only by as many sectors as another holds over its share") {
  Witness witness;
  witness.fill(2);
  witness.view.room = GENERATE(2U, 3U);
  witness.change(0);
  witness.checker.on_refused(Status::full, 10);
  CHECK(witness.says(witness.view.room == 2 ? "kept" : "refused without cause"));
}

TEST_CASE("overwritten needs an erase of that sector in its turn, and damaged a cut in that erase") {
  const auto [reason, erase, is_justified] = GENERATE(table<const char*, Erase, bool>({
      {"overwritten", {0, 2, false}, true},
      {"overwritten", {0, 1, false}, false},
      {"overwritten", {1, 2, false}, false},
      {"damaged", {0, 2, true}, true},
      {"damaged", {0, 2, false}, false},
      {"damaged", {0, 1, true}, false},
      {"damaged", {1, 2, true}, false},
  }));
  Witness witness;
  witness.lose_to_restore();
  witness.checker.on_flash_cut();
  witness.checker.on_erase(erase, false);
  witness.declare(1, reason);
  witness.commit(1, 1);
  CAPTURE(reason, erase.place, erase.erases, erase.is_cut);
  CHECK(witness.says(is_justified ? "kept" : "without cause"));
}

TEST_CASE("a lane that the firmware lacks gives up its sectors out of turn only once it is delivered") {
  Witness witness;
  const bool is_delivered = GENERATE(true, false);
  for (const server::Seq seq : {2, 3}) witness.store(seq);
  witness.commit(2, is_delivered ? 3 : 2);
  witness.lose_to_restore();
  witness.checker.on_erase({0, 1, false}, true);
  witness.declare(1, "overwritten");
  witness.commit(1, 1);
  CHECK(witness.says(is_delivered ? "kept" : "without cause"));
}

TEST_CASE("the checker catches a plain node that is wrong") {
  Witness witness(LanePlan(), 1, Scenario(), true);
  PlainConsumer consumer;
  const auto plain = [&](server::Seq seq, const char* time = "") {
    const std::string payload = R"({"stream":"0000000000000007",)" + std::string(time) + R"("seq":)" +
                                std::to_string(seq) + ',' + Witness::values_of(seq).substr(1);
    return PlainConsumer::read("farm/d", payload).value();
  };
  const auto pass = [&](std::initializer_list<server::Seq> seqs) {
    for (const server::Seq seq : seqs) consumer.take(plain(seq), witness.checker);
  };
  const char* words = "kept";
  SECTION("but not one that repeats") { pass({1, 2, 3, 2, 3}); }
  SECTION("nor one whose broker acknowledges and drops") {
    consumer.miss(plain(1), witness.checker);
    pass({2, 3});
  }
  SECTION("freeing what the broker never had") {
    pass({2, 3});
    words = "seq 1 was freed before";
  }
  SECTION("sending out of order") {
    witness.checker.on_plain_sent(2);
    words = "seq 2 was sent before an older one";
  }
  SECTION("ending on an older reading") {
    pass({1, 2, 3, 2});
    words = "seq 3 is the newest, and seq 2 came after it";
  }
  SECTION("vouching for a wrong time") {
    consumer.take(plain(1, R"("ts":5,)"), witness.checker);
    words = "seq 1 is synced with a bound of";
  }
  witness.change(3);
  consumer.audit(witness.checker);
  INFO(witness.verdict());
  CHECK(witness.says(words));
}

}  // namespace
}  // namespace larder::sim
