// A gateway's children in `status`, `export` and the report.
#include "children/departures.hpp"
#include "monitor/page.hpp"
#include "status/status_json.hpp"
#include "status/status_text.hpp"
#include "support/gateway.hpp"

namespace larder::cli::test {
namespace {

class GatewaySite {
 public:
  explicit GatewaySite(Field& field) : field_(field) {}

  // Each of the sensors `first` to 3 reports every half hour, three times in a row as a radio sensor does.
  void run_for(std::int64_t ms, int first = 1) {
    for (std::int64_t passed = 30 * minute_ms; passed <= ms; passed += 30 * minute_ms) {
      for (int id = first; id <= 3; ++id) {
        for (int repeat = 0; repeat < 3; ++repeat) gateway.hear("Tower", std::to_string(id), field_.now() + passed, id);
      }
    }
    field_.wait(ms);
  }

  void send(const std::string& batch) { field_.say("gw", "data/main", batch); }
  void send_news() { send(gateway.news()); }

  // As a receiver does. It must make no difference to what `status` says.
  void sum_up() {
    const std::string before = status_as_json(field_.fleet());
    in_transaction([this](sql::Session& session) {
      while (enter_child_news(session, field_.now()).has_more) {
      }
    });
    REQUIRE(status_as_json(field_.fleet()) == before);
  }

  // As the receiver does when it learns the time better. Only a reading with a stamp can be dated again.
  void move_times(std::int64_t by_ms, const std::string& condition) {
    in_transaction([&](sql::Session& session) {
      session.run("UPDATE readings SET ts = ts + ?1, stamp = seq WHERE " + condition, {by_ms});
    });
  }

  template <typename Work>
  void in_transaction(const Work& work) {
    server::Transaction transaction(*store_);
    work(store_->session());
    transaction.commit();
  }

  // The children's presence, and the gateway's findings.
  [[nodiscard]] std::string outline() const {
    const DeviceStatus status = field_.worst();
    std::vector<std::string> parts;
    parts.reserve(status.children.size());
    for (const ChildStatus& child : status.children)
      parts.push_back(fmt::format("{} {}", child.name, name_of(child.presence)));
    for (const Finding& finding : status.findings) parts.emplace_back(name_of(finding.kind));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  larder::test::Gateway gateway;

 private:
  Field& field_;
  std::unique_ptr<SqlStore> store_ = open_store(field_.db(), Access::write);
};

}  // namespace

TEST_CASE("a child that falls silent is a finding until it is heard again, or has gone") {
  ON_EACH_DATABASE();
  GatewaySite site(field);
  site.run_for(2 * hour_ms);
  site.send_news();
  CHECK(site.outline() == "Tower/1 unwatched, Tower/2 unwatched, Tower/3 unwatched");
  site.sum_up();
  site.run_for(6 * hour_ms);
  site.send_news();
  CHECK(site.outline() == "Tower/1 online, Tower/2 online, Tower/3 online");

  site.run_for(3 * hour_ms, 2);
  site.send_news();
  site.sum_up();
  CHECK(site.outline() == "Tower/1 silent, Tower/2 online, Tower/3 online, silent_children");
  CHECK(field.fleet().level() == Level::warning);
  CHECK_THAT(status_as_text(field.fleet(), 1, ChildRows::silent),
             Catch::Contains("3 children: 2 online, 1 silent.") && Catch::Contains("1 child: Tower/1 for 3 h") &&
                 Catch::Contains("!  gw       silent         3 h  Tower/1\n") && !Catch::Contains("Tower/2"));

  site.run_for(hour_ms);
  site.send_news();
  CHECK(site.outline() == "Tower/1 online, Tower/2 online, Tower/3 online");
  site.run_for(16 * day_ms, 3);
  site.send_news();
  CHECK(site.outline() == "Tower/3 online");
}

TEST_CASE("a gateway that is offline, draining a backlog or just switched on makes no child silent") {
  ON_EACH_DATABASE();
  GatewaySite site(field);
  site.run_for(8 * hour_ms);
  site.send_news();
  const std::int64_t sent = site.gateway.head();
  site.run_for(7 * day_ms);
  CHECK(site.outline() == "Tower/1 unknown, Tower/2 unknown, Tower/3 unknown, offline");

  const std::int64_t head = site.gateway.head();
  site.send(site.gateway.batch(head, head));
  site.sum_up();
  CHECK_THAT(site.outline(), Catch::StartsWith("Tower/1 unknown, Tower/2 unknown,") && !Catch::Contains("silent"));
  site.send(site.gateway.batch(sent + 1, head - 1));
  CHECK(site.outline() == "Tower/1 online, Tower/2 online, Tower/3 online");

  field.wait(20 * day_ms);
  site.gateway.hear("Tower", "3", field.now());
  site.send(site.gateway.batch(head + 1, head + 1));
  CHECK(site.outline() == "Tower/1 unknown, Tower/2 unknown, Tower/3 online");
}

TEST_CASE("a gateway's outages do not count against its children's habits") {
  ON_EACH_DATABASE();
  const std::int64_t outage_ms = GENERATE(3 * hour_ms, 5 * day_ms);
  GatewaySite site(field);
  site.run_for(2 * day_ms);
  for (int outage = 0; outage < 3; ++outage) {
    field.wait(outage_ms);
    site.run_for(hour_ms);
    site.send_news();
    site.sum_up();
  }
  for (const std::int64_t ms : {3 * hour_ms, day_ms}) {
    site.run_for(ms, 2);
    site.send_news();
    CHECK(site.outline() == "Tower/1 silent, Tower/2 online, Tower/3 online, silent_children");
  }
}

TEST_CASE("a sensor behind a gateway that is off every night is watched, and missed only when it stops") {
  Field field;
  const std::int64_t on_ms = GENERATE(2, 6, 10, 16) * hour_ms;
  CAPTURE(on_ms);
  GatewaySite site(field);
  for (int day = 0; day < 8; ++day) {
    field.wait(day_ms - on_ms + (day == 6 ? 2 * day_ms : 0));
    site.gateway.take(R"({"uptime_s":5})", field.now());
    site.send_news();
    REQUIRE_THAT(site.outline(), !Catch::Contains("silent"));
    site.run_for(on_ms);
    site.send_news();
  }
  site.sum_up();
  CHECK(site.outline() == "Tower/1 online, Tower/2 online, Tower/3 online");
  for (int day = 0; day < 3; ++day) {
    field.wait(day_ms - on_ms);
    site.run_for(on_ms, 2);
    site.send_news();
    // Its longest gap was an hour, so it may miss three hours of the gateway's time.
    if (day < 2 && on_ms == 2 * hour_ms) continue;
    CHECK(site.outline() == "Tower/1 silent, Tower/2 online, Tower/3 online, silent_children");
  }
}

TEST_CASE("the only sensor of a gateway that is off every night is missed by the gateway's own rare readings") {
  Field field;
  GatewaySite site(field);
  for (int day = 0; day < 5; ++day) {
    field.wait(14 * hour_ms);
    site.run_for(10 * hour_ms, 3);
  }
  field.wait(11 * hour_ms);
  for (int reading = 0; reading < 3; ++reading) {
    field.wait(3 * hour_ms);
    site.gateway.take(R"({"uptime_s":5})", field.now());
  }
  site.send_news();
  CHECK(site.outline() == "Tower/3 silent, silent_children");
}

TEST_CASE("a passing car does not end the silence of a gateway's only sensor") {
  ON_EACH_DATABASE();
  GatewaySite site(field);
  site.run_for(8 * hour_ms, 3);
  for (int hour = 0; hour < 72; ++hour) {
    field.wait(hour_ms);
    site.gateway.take(R"({"uptime_s":5})", field.now());
  }
  site.send_news();
  site.sum_up();
  CHECK(site.outline() == "Tower/3 silent, silent_children");
  site.gateway.hear("Car", "9", field.now());
  site.send_news();
  CHECK(site.outline() == "Tower/3 silent, Car/9 unwatched, silent_children");
}

TEST_CASE("a gateway that hears only a faint sensor and cars raises no alarm") {
  Field field;
  GatewaySite site(field);
  for (int day = 0; day < 16; ++day) {
    if (day < 10) {
      site.run_for(2 * hour_ms, 3);
    } else {
      site.gateway.hear("Car", std::to_string(day), field.now());
    }
    site.send_news();
    REQUIRE_THAT(site.outline(), !Catch::Contains("silent"));
    field.wait(day_ms);
  }
}

TEST_CASE("children stay watched after the receiver's clock was wrong for a while") {
  ON_EACH_DATABASE();
  const std::int64_t error_ms = GENERATE(1, -1) * day_ms;
  const std::int64_t lasted_ms = GENERATE(1, 20) * hour_ms;
  CAPTURE(error_ms, lasted_ms);
  GatewaySite site(field);
  site.run_for(8 * hour_ms);
  site.send_news();
  site.sum_up();
  const std::int64_t first_wrong = site.gateway.head() + 1;
  field.wait(error_ms);
  site.run_for(lasted_ms);
  site.send_news();
  site.sum_up();
  field.wait(-error_ms);
  site.move_times(-error_ms, fmt::format("seq >= {}", first_wrong));
  site.sum_up();
  site.run_for(3 * hour_ms, 2);
  site.send_news();
  CHECK_THAT(site.outline(),
             Catch::StartsWith("Tower/1 silent, Tower/2 online, Tower/3 online") && Catch::Contains("silent_children"));
}

TEST_CASE("when a child was heard follows the corrected time of its reading") {
  ON_EACH_DATABASE();
  const std::int64_t error_ms = GENERATE(50, -24 * 60) * minute_ms;
  GatewaySite site(field);
  const server::UnixMs taken_at = field.now();
  field.wait(error_ms);
  site.gateway.hear("Tower", "1", field.now());
  site.send_news();
  site.sum_up();
  field.wait(hour_ms - error_ms);
  site.move_times(-error_ms, "seq = 1");
  site.sum_up();
  CHECK(field.worst().children.at(0).heard.last() == taken_at);
  CHECK(field.worst().children.at(0).heard.count() == 1);
}

TEST_CASE("a corrected time does not cost a child the hearings whose readings were pruned") {
  ON_EACH_DATABASE();
  GatewaySite site(field);
  site.run_for(8 * hour_ms, 3);
  site.send_news();
  site.sum_up();
  site.in_transaction([&](sql::Session& session) {
    session.run("DELETE FROM readings WHERE ts < ?1", {field.now() - hour_ms});
    session.run("UPDATE streams SET pruned_before = ?1", {field.now() - hour_ms});
  });
  site.move_times(GENERATE(3 * second_ms, 15 * minute_ms), "seq > 0");
  CHECK(field.worst().children.at(0).heard.count() == 16);
}

TEST_CASE("a small correction moves a child's last hearing without a look at its other readings") {
  ON_EACH_DATABASE();
  field.wait(20 * minute_ms - field.now() % quarter_hour_ms);
  GatewaySite site(field);
  site.run_for(8 * hour_ms, 3);
  site.send_news();
  site.sum_up();
  // A recount would miss these.
  site.in_transaction([](sql::Session& session) { session.run("DELETE FROM readings WHERE seq <= 30", {}); });
  site.move_times(-3 * second_ms, "seq > 0");
  site.sum_up();
  CHECK(field.worst().children.at(0).heard.count() == 16);
  CHECK(field.worst().children.at(0).heard.last() == field.now() - 3 * second_ms);
}

TEST_CASE("a forgotten child comes back when it is heard, and not when its readings are dated again") {
  ON_EACH_DATABASE();
  GatewaySite site(field);
  site.run_for(hour_ms, 2);
  site.send_news();
  site.sum_up();
  site.in_transaction([&](sql::Session& session) { forget_child(session, {"gw", "Tower/2"}, field.now()); });
  for (int round = 0; round < 2; ++round) {
    site.move_times(-2 * minute_ms, "seq > 0");
    site.sum_up();
    CHECK(site.outline() == "Tower/3 unwatched");
    site.run_for(2 * hour_ms, 3);
    site.send_news();
    site.sum_up();
    site.in_transaction([&](sql::Session& session) { drop_gone_children(session, "gw", field.now()); });
  }
  site.run_for(30 * minute_ms, 2);
  site.send_news();
  CHECK(site.outline() == "Tower/2 unwatched, Tower/3 unwatched");
}

TEST_CASE("a child's name cannot turn round or hide the text of status") {
  Field field;
  GatewaySite site(field);
  site.gateway.hear(R"(K\u00fchl\u202e\u2066\u200b)", "1", field.now());
  site.send_news();
  CHECK_THAT(status_as_text(field.fleet(), 1, ChildRows::all),
             Catch::Contains("K\u00fchl"
                             R"(\xe2\x80\xae\xe2\x81\xa6\xe2\x80\x8b/1)"));
}

TEST_CASE("a child whose own clock is slow is silent only when it stops") {
  ON_EACH_DATABASE();
  const std::int64_t slow_ms = GENERATE(3 * hour_ms, 400 * day_ms);
  const bool is_backlog = GENERATE(false, true);
  CAPTURE(slow_ms, is_backlog);
  GatewaySite site(field);
  const auto run_for = [&](std::int64_t ms, bool is_alive) {
    for (; ms > 0; ms -= 30 * minute_ms) {
      if (is_alive) site.gateway.hear("Slow", "1", field.now() - slow_ms);
      site.run_for(30 * minute_ms, 3);
      if (!is_backlog || ms == 30 * minute_ms) site.send_news();
    }
    site.sum_up();
    site.in_transaction([&](sql::Session& session) { drop_gone_children(session, "gw", field.now()); });
  };
  run_for(8 * hour_ms, true);
  CHECK(site.outline() == "Slow/1 online, Tower/3 online");
  run_for(3 * hour_ms, false);
  CHECK(site.outline() == "Slow/1 silent, Tower/3 online, silent_children");
}

TEST_CASE("a child with a slow clock is heard with its neighbours, though they arrived by a clock that was behind") {
  ON_EACH_DATABASE();
  const std::int64_t slow_ms = GENERATE(0, 3) * hour_ms;
  GatewaySite site(field);
  for (int turn = 0; turn < 16; ++turn) {
    site.run_for(30 * minute_ms, 3);
    site.gateway.hear("Slow", "1", field.now() - slow_ms);
    site.send_news();
  }
  field.wait(5 * hour_ms);
  site.move_times(5 * hour_ms, "child = 'Tower/3'");
  const std::vector<ChildStatus> children = field.worst().children;
  REQUIRE(children.size() == 2);
  for (const ChildStatus& child : children) CHECK(child.heard.last() == field.now());
}

TEST_CASE("passing cars, a commuter and a sensor at the edge of the range raise no alarm") {
  Field field;
  GatewaySite site(field);
  for (int day = 0; day < 30; ++day) {
    const auto hear_for = [&](const char* model, int id, std::int64_t from_ms, std::int64_t length_ms) {
      for (std::int64_t ms = 0; ms <= length_ms; ms += 5 * minute_ms)
        site.gateway.hear(model, std::to_string(id), field.now() + from_ms + ms);
    };
    hear_for("Parked", day, hour_ms, 4 * hour_ms);
    for (const std::int64_t hour : {8, 17}) {
      if (day % 7 < 5 && day < 20) hear_for("Commuter", 1, hour * hour_ms, 0);
    }
    if (day < 12) hear_for("Faint", 1, day % 5 * hour_ms, hour_ms);
    for (int hour = 1; hour <= 24; ++hour) hear_for("Tower", 1, hour * hour_ms, 0);
    field.wait(day_ms);
    site.send_news();
    CAPTURE(day, site.outline());
    REQUIRE(field.fleet().level() == Level::ok);
  }
  CHECK_THAT(site.outline(), Catch::StartsWith("Tower/1 online") && !Catch::Contains("Parked/26"));
}

TEST_CASE("past the limit on children readings are still stored, and passers-by make room") {
  Field field;
  GatewaySite site(field);
  site.run_for(8 * hour_ms);
  site.send_news();
  site.sum_up();
  larder::test::ask(field.db(), fmt::format(R"(
      WITH RECURSIVE numbers(n) AS (SELECT 4 UNION ALL SELECT n + 1 FROM numbers WHERE n < {})
      INSERT INTO children SELECT 'gw', n, 'main', 'aa', 1, 1, 'synced', 1, {}, '', 0, 0 FROM numbers)",
                                            max_children, field.now() - hour_ms));
  const auto is_new_one_listed = [&] {
    site.gateway.hear("New", "1", field.now());
    site.send_news();
    bool is_listed = false;
    site.in_transaction([&](sql::Session& session) {
      is_listed = enter_child_news(session, field.now()).records.count({"gw", "New/1", "main"}) != 0;
    });
    return is_listed;
  };
  CHECK_FALSE(is_new_one_listed());
  CHECK(larder::test::ask(field.db(), "SELECT count(*) FROM readings WHERE child = 'New/1'") == "1");
  site.in_transaction([&](sql::Session& session) { drop_gone_children(session, "gw", field.now()); });
  CHECK(is_new_one_listed());
  CHECK(larder::test::ask(field.db(), "SELECT count(*) FROM children WHERE child LIKE 'Tower%' AND left_at = 0") ==
        "3");
}

TEST_CASE("export names each reading's child, and selects one") {
  ON_EACH_DATABASE();
  larder::test::Gateway gateway;
  gateway.hear("=A1", R"("\"'")", new_year);
  gateway.take(R"({"child":1})", new_year);
  field.say("gw", "data/main", gateway.news());

  CHECK_THAT(field.exported("csv"), Catch::Contains(",model,id,temp_c,values.child,child\n") &&
                                        Catch::Contains(",20,,\"'=A1/\"\"'\"\n") && Catch::EndsWith(",,,,1,\n"));
  const std::string line = field.exported("jsonl", {{"gw"}, "", "", "", "=A1/\"'"});
  CHECK(nlohmann::json::parse(line).at("child") == "=A1/\"'");
  CHECK(failure_of([&] { return field.exported("csv", {{}, "", "", "", "=A1"}); }) == EX_DATAERR);
}

TEST_CASE("the report charts each child by itself, without the keys that name it") {
  Field field;
  GatewaySite site(field);
  site.gateway.hear("<!--<script><img src=x>", "1", field.now());
  site.gateway.take(R"({"uptime_s":5})", field.now());
  site.run_for(8 * hour_ms);
  site.run_for(8 * hour_ms, 2);
  site.send_news();

  Page page(field);
  page.open("gw");
  CHECK(page.texts(".child .name") == Page::Texts{"Tower/1", "Tower/2", "Tower/3", "<!--<script><img src=x>/1"});
  CHECK(page.texts(".key bdi") == Page::Texts{"uptime_s"});
  page.click(".child:nth-child(2) summary");
  page.await("$('.child canvas')");
  CHECK(page.texts(".child .key bdi") == Page::Texts{"temp_c"});
  page.point_at(page.place_in(".child .plot"));
  CHECK(page.text(".child .value") == "2");
  page.click(".child:nth-child(1) summary");
  page.await("$('.child .holes')");
  CHECK(page.texts(".child .holes li") ==
        Page::Texts{"Silent: no readings Between 1 Jan 2026 08:00 and 16:00 For 8 h"});
  CHECK(page.number("$$('.child summary rect.silent').length") == 1);
  page.reload();
  page.await("$('.child canvas')");
  CHECK(page.complaints().empty());
}

}  // namespace larder::cli::test
