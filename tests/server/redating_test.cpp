// Rows follow their evidence, in every kind of store.
#include "prune/prune.hpp"
#include "redate/redate.hpp"
#include "stamped.hpp"

namespace larder::server::test {
namespace {

constexpr std::int64_t quarter_ms = 15 * minute_ms;

std::string cursors_in(const Bench& bench) {
  return ask(bench.db(), "SELECT cursor FROM readings_by_cursor ORDER BY seq");
}

cli::RedateOptions marking(const Bench& bench, UnixMs from, UnixMs to) {
  return {bench.db(), {}, "receiver", std::to_string(from), std::to_string(to), "", ""};
}

}  // namespace

TEST_CASE("the next batch's point proves a live reading, which is then left alone") {
  ON_EACH_STORE();
  Stamped device(bench);
  device.live(1, quarter_ms);
  CHECK_FALSE(bench.stored(1).ts_error_ms);
  std::size_t redated = 0;
  for (int i = 0; i < 80; ++i) {
    device.take();
    redated += device.exchange().settled.at(0).redated;
    REQUIRE(bench.stored(i + 2).time_quality == TimeQuality::estimated);
    device.wait(quarter_ms);
    if (i == 40) device.restart_receiver();
  }
  CHECK(redated == 80);
  CHECK(device.require_right(200) == 80);
}

TEST_CASE("a proof that comes late bounds the rows of all the epochs since, which had only their arrivals") {
  ON_EACH_STORE();
  Stamped device(bench);
  device.exchange();
  device.exchange();
  std::string late;
  for (int epoch = 0; epoch < 24; ++epoch) {
    device.cut_power(minute_ms);
    const std::string point = device.lose_point();
    if (epoch == 16) late = point;
    device.take();
    device.wait(1000);
    device.exchange();
  }
  device.lose_point(late);
  device.exchange();
  device.finish_work();
  for (int seq = 17; seq <= 24; ++seq) CHECK(bench.stored(seq).ts_error_ms < 2 * minute_ms * (seq - 15));
}

TEST_CASE("a row that gets another time gets a new cursor, and its lane's newest follows") {
  Bench bench(GENERATE("sqlite", "postgres"));
  Stamped device(bench);
  device.live(1, quarter_ms);
  const std::string cursor = cursors_in(bench);
  CHECK(device.exchange().redated == std::set<std::string>{"probe"});
  CHECK(std::stoll(cursors_in(bench)) > std::stoll(cursor));
  CHECK(ask(bench.db(), "SELECT newest_time_quality FROM lanes") == "synced");
  CHECK(ask(bench.db(), "SELECT count(*) FROM timed_readings WHERE ts_error_ms BETWEEN 100 AND 200") == "1");
}

TEST_CASE("a receiver that was an hour fast is outlasted, and the rows that a batch has no time for follow") {
  ON_EACH_STORE();
  Stamped device(bench);
  device.receiver_lead_ms = hour_ms;
  for (int batch = 0; batch < 48; ++batch) {
    for (int i = 0; i < 60; ++i) {
      device.take();
      device.wait(5000);
    }
    device.exchange();
  }
  device.receiver_lead_ms = 0;
  device.live(47, 5 * minute_ms);
  CHECK(bench.stored(1).ts > device.taken_at[0] + hour_ms / 2);
  device.live(2, 5 * minute_ms);
  device.restart_receiver();  // what is left to do is in the database
  device.live(60, 5 * minute_ms);
  device.finish_work();
  CHECK(device.require_right(2000) >= 109);
}

TEST_CASE("a receiver that was slow for days is outlasted too, long after its jump was taken for a stop") {
  Bench bench("memory");
  Stamped device(bench);
  device.receiver_lead_ms = -hour_ms;
  device.live(2 * 96, quarter_ms);
  device.receiver_lead_ms = 0;
  device.live(2 * 96 + 3, quarter_ms);
  device.finish_work();
  CHECK(device.require_right(2 * hour_ms) >= 192);
}

TEST_CASE("once a step of the receiver's clock has outlasted the old setting, rows of every boot are put right") {
  ON_EACH_STORE();
  Stamped device(bench);
  device.sees_steps = true;
  device.receiver_lead_ms = GENERATE(-hour_ms, hour_ms, -400 * day_ms);
  for (int boot = 0; boot < 9; ++boot) {
    if (boot == 3) device.receiver_lead_ms = 0;
    device.wait(0);
    device.live(3, 5 * minute_ms);
    device.cut_power(hour_ms);
  }
  device.exchange();
  device.finish_work();
  CHECK(device.require_right(1000) == 27);
}

TEST_CASE("a receiver whose machine was paused sees a step, and moves no time") {
  Bench bench("memory");
  Stamped device(bench);
  for (int i = 0; i < 40; ++i) {
    if (i == 10) device.wait(hour_ms);
    device.receiver().watch_clock(device.now + Stamped::way_ms, device.now - (i >= 10 ? hour_ms : 0));
    device.live(1, 5 * minute_ms);
  }
  device.finish_work();
  CHECK(device.require_right(1000) == 40);
}

TEST_CASE("a row is dated again only from pages that have the points on both its sides") {
  const int boots = GENERATE(range(20, 36));
  Bench bench("memory");
  Stamped device(bench);
  for (int boot = 0; boot < boots; ++boot) {
    device.live(1 + boot % 2, minute_ms);
    device.cut_power(minute_ms);
  }
  {
    Transaction transaction(bench.store());
    Redater(bench.store(), {"probe", 7}, 0)
        .amend(
            0, [](Point& /*point*/) { return true; }, false);
    transaction.commit();
  }
  device.live(2, minute_ms);
  device.finish_work();
  device.require_right(minute_ms);
}

TEST_CASE("rows on the two sides of a gap stay in order, though the evidence has changed between them") {
  ON_EACH_STORE();
  const auto send = [&bench](Seq seq, const std::string& points) {
    const std::string batch =
        fmt::format(R"({{"v":1,"stream":"aa","first":{0},"last":{0},"token":"t","clock":[7,1,90000],"points":[{1}],)"
                    R"("records":[{{"seq":{0},"at":[1,{2}],"values":{{}}}}]}})",
                    seq, points, seq == 90 ? 60'000 : 10'000 + 10 * seq);
    REQUIRE(bench.handle({{"larder/probe/up/data/main", batch}}).replies.size() == 1);
  };
  bench.now = noon + 90'000;
  send(90, fmt::format("[1,9000,{},3000,0]", noon + 9000));
  send(1, "");
  send(5, fmt::format("[1,10100,{},100,1]", noon + 10'100 - 1500));
  CHECK(bench.stored(5).ts >= bench.stored(1).ts);
}

TEST_CASE("points that their neighbours predict are not kept") {
  Bench bench("memory");
  Stamped device(bench);
  device.stability_ppm = 100;
  device.live(2000, minute_ms);
  CHECK(device.require_right(200) == 2000);
  const auto& pages = dynamic_cast<MemoryStore&>(bench.store()).pages();
  REQUIRE(pages.size() == 1);
  CHECK(pages.begin()->second.text.size() < 300);
}

TEST_CASE("a copy with the same stamp is a duplicate, and one with another is a conflict") {
  ON_EACH_STORE();
  Stamped device(bench);
  device.live(3, minute_ms);
  bench.now = device.now + day_ms;
  Message copy = device.last_message;
  CHECK(bench.handle({copy}).settled.at(0).duplicates == 1);
  CHECK(device.require_right(200) == 3);
  copy.payload.insert(copy.payload.find(R"("at":[1,)") + 8, "9");
  CHECK(bench.handle({copy}).settled.at(0).conflicts == 1);
  CHECK(bench.handle({copy}).settled.at(0).duplicates == 1);
}

TEST_CASE("keys of the clock's in another form are skipped, and the record's own time counts") {
  Bench bench("memory");
  const std::string clock = GENERATE("5", "[7,1,2,3]", "[7,1,-2,3,4]", R"({"a":1})", "[7,1,4398046511104,3,4]");
  Message message = Draft{1, 1, {record(1, "{}", synced_at(noon - 5) + R"(,"at":[1,5],"points":[[1]])")}}.message();
  message.payload.insert(1, R"("points":"many","clock":)" + clock + ',');
  REQUIRE(bench.handle({message}).replies.size() == 1);
  CHECK(bench.stored().ts == noon - 5);
  CHECK(bench.stored().stamp == 0);
}

TEST_CASE("a time that the caller gave has no bound, and is not synced if it lies after its arrival") {
  ON_EACH_STORE();
  bench.send(
      {1, 2, {record(1, "{}", synced_at(noon - 7168 * day_ms)), record(2, "{}", synced_at(noon + 2 * hour_ms))}});
  CHECK(bench.stored(1).time_quality == TimeQuality::synced);
  CHECK_FALSE(bench.stored(1).ts_error_ms);
  CHECK(bench.stored(2).time_quality == TimeQuality::received);
  CHECK(bench.stored(2).ts == noon);
  CHECK(bench.stored(2).device_ts == noon + 2 * hour_ms);
}

TEST_CASE("redate puts back a time that was changed, and touches no other row") {
  Bench bench(GENERATE("sqlite", "postgres"));
  Stamped device(bench);
  device.live(60, quarter_ms);
  const std::string cursors = cursors_in(bench);
  REQUIRE(cli::run_redate({bench.db(), {}, "", "", "", "", ""}) == 0);
  CHECK(cursors_in(bench) == cursors);
  ask(bench.db(), "UPDATE readings SET ts = 5 WHERE seq IN (1, 30)");
  REQUIRE(cli::run_redate({bench.db(), {"probe"}, "", "", "", "", ""}) == 0);
  CHECK(device.require_right(200) == 59);
}

TEST_CASE("a running receiver notices what redate has done, or has left to do") {
  Bench bench(GENERATE("sqlite", "postgres"));
  Stamped device(bench);
  device.live(5, quarter_ms);
  device.finish_work();
  ask(bench.db(), "UPDATE readings SET ts = 5");
  REQUIRE(cli::run_redate({bench.db(), {}, "", "", "", "", ""}) == 0);
  CHECK(device.receiver().handle({}, device.now, device.now).redated == std::set<std::string>{"probe"});
  device.finish_work();
  CHECK(ask(bench.db(), "SELECT count(*) FROM clock_pages WHERE is_stale = 1") == "0");
}

TEST_CASE("redate takes an operator's word that a source was wrong, and can take it back") {
  Bench bench(GENERATE("sqlite", "postgres"));
  Stamped device(bench);
  device.receiver_lead_ms = -hour_ms;
  device.live(40, 5 * minute_ms);
  cli::RedateOptions options = marking(bench, noon - day_ms, noon + day_ms);
  REQUIRE(cli::run_redate(options) == 0);
  CHECK(ask(bench.db(), "SELECT count(*) FROM readings WHERE time_quality = 'estimated' AND ts_error_ms IS NULL") ==
        "40");
  options.behind = "1h";
  REQUIRE(cli::run_redate(options) == 0);
  CHECK(device.require_right(200) == 40);
  options.behind = "100y";
  CHECK_THROWS_WITH(cli::run_redate(options), Catch::Contains("in the future"));
  options.behind = "0";
  REQUIRE(cli::run_redate(options) == 0);
  CHECK(bench.stored(1).ts == noon - hour_ms);
  CHECK_THROWS_WITH(cli::run_redate(marking(bench, noon + day_ms, noon + 2 * day_ms)),
                    Catch::Contains("gave no time in that period"));
}

TEST_CASE("prune takes the points of what it deletes, and the rest can still be dated") {
  Bench bench(GENERATE("sqlite", "postgres"));
  Stamped device(bench);
  device.live(100, quarter_ms);
  cli::PruneOptions options;
  options.db = bench.db();
  options.before = std::to_string(device.taken_at[70]);
  REQUIRE(ask(bench.db(), "SELECT count(*) FROM clock_pages") == "6");
  REQUIRE(cli::run_prune(options) == 0);
  CHECK(ask(bench.db(), "SELECT count(*) FROM clock_pages") == "3");
  ask(bench.db(), "UPDATE readings SET ts = 5");
  REQUIRE(cli::run_redate({bench.db(), {}, "", "", "", "", ""}) == 0);
  CHECK(ask(bench.db(), "SELECT min(ts) FROM readings") == std::to_string(device.taken_at[70]));
}

}  // namespace larder::server::test
