// deploy/prometheus/alerts.yml under real promtool, on the metrics that a real receiver serves.
#include <nlohmann/json.hpp>
#include <sstream>

#include "operate/peer.hpp"
#include "operate/scrape.hpp"
#include "support/databases.hpp"

namespace larder::test {
namespace {

// An hour of scrapes, one a minute: each receiver is well for the first ten.
class ScrapeHistory {
 public:
  explicit ScrapeHistory(TestRig& rig) : rig_(rig) {}

  // `before` and `after` are the text of two scrapes. `after` is empty for a receiver that was killed.
  void add(const std::string& instance, const std::string& before, const std::string& after) {
    const Samples later = samples_in(after);
    for (const auto& [name, value] : samples_in(before)) {
      add_series(name, instance, fmt::format("{}x9 {}", value, later.count(name) ? later.at(name) + "x50" : "stale"));
    }
    add_series("up", instance, after.empty() ? "1x9 0x50" : "1x9 1x50");
  }

  // Requires that no alert is even pending while all is well, and that just these fire in the end.
  void require_alerts(const Words& names) {
    nlohmann::json firing = nlohmann::json::array();
    for (const std::string& name : names) {
      firing.push_back({{"labels", fmt::format(R"({{alertname="{}"}})", name)}, {"value", 1}});
    }
    const nlohmann::json questions{{{"expr", "ALERTS"}, {"eval_time", "9m"}},
                                   {{"expr", R"(count by (alertname) (ALERTS{alertstate="firing"}))"},
                                    {"eval_time", "30m"},
                                    {"exp_samples", firing}}};
    const nlohmann::json test{{"interval", "1m"}, {"input_series", series_}, {"promql_expr_test", questions}};
    const nlohmann::json file{{"rule_files", {LARDER_SOURCE_DIR "/deploy/prometheus/alerts.yml"}},
                              {"tests", nlohmann::json::array({test})}};
    rig::write_file(rig_.path() / "alerts.json", file.dump());
    const Finished run = rig_.run({rig::find_program("promtool"), "test", "rules", "alerts.json"});
    INFO(run.output << run.log);
    REQUIRE(run.status == 0);
    series_.clear();
  }

 private:
  using Samples = std::map<std::string, std::string>;

  // promtool's clock starts at 0, so a real time of catching up never looks old there. 0 does.
  static Samples samples_in(const std::string& text) {
    Samples samples;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      const size_t space = line.rfind(' ');
      if (line.front() != '#') samples[line.substr(0, space)] = line.substr(space + 1);
    }
    return samples;
  }

  void add_series(std::string name, const std::string& instance, const std::string& values) {
    if (name.back() == '}') {
      name.back() = ',';
    } else {
      name += '{';
    }
    series_.push_back({{"series", fmt::format(R"({}job="any",instance="{}"}})", name, instance)}, {"values", values}});
  }

  TestRig& rig_;
  nlohmann::json series_ = nlohmann::json::array();
};

std::string without_lines_of(const std::string& text, const std::string& prefix) {
  std::string rest;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.rfind(prefix, 0) != 0) rest += line + '\n';
  }
  return rest;
}

}  // namespace

TEST_CASE("the shipped alerts fire when a receiver is killed or in trouble, and not while it is well") {
  TestRig rig;
  rig.start_backend();
  const int port = announced_metrics_port(rig.receiver());
  const std::string never_caught_up = "larder_caught_up_timestamp_seconds 0\n";
  REQUIRE(rig::eventually([&] { return scrape(port).find(never_caught_up) == std::string::npos; }));
  const std::string well = scrape(port);
  ScrapeHistory history(rig);

  history.add("alone", well, "");
  history.require_alerts({"LarderNoReceiver", "LarderReceiverDown"});
  history.add("killed", well, "");
  history.add("survivor", well, well);
  history.require_alerts({"LarderReceiverDown"});

  history.add("behind", well, without_lines_of(well, "larder_caught_up") + never_caught_up);
  history.add("blind", well, without_lines_of(well, "larder_fleet_"));
  history.add("lagging", well, without_lines_of(well, "larder_republish_lag") + "larder_republish_lag_seconds 301\n");
  ask(rig.path() / "larder.db",
      "PRAGMA busy_timeout = 60000; INSERT INTO larder_consumers (name, cursor) VALUES ('warehouse', 0)");
  const std::string consumer_lag = R"(larder_consumer_lag_seconds{consumer="warehouse"})";
  await_metric(port, consumer_lag + " 0");
  history.add("held-up", scrape(port), without_lines_of(scrape(port), consumer_lag) + consumer_lag + " 260000\n");
  history.require_alerts({"LarderBehind", "LarderConsumerBehind", "LarderFeedBehind", "LarderFleetUnknown"});

  const auto with_finding = [&well](const std::string& kind) {
    const std::string name = fmt::format(R"(larder_fleet_findings{{kind="{}"}})", kind);
    return without_lines_of(well, name) + name + " 1\n";
  };
  history.add("offline", well, with_finding("offline"));
  history.add("undelivered", well, with_finding("undelivered"));
  history.require_alerts({"LarderDeviceOffline", "LarderReadingsUndelivered"});
  history.add("backlog", well, with_finding("backlog"));
  history.add("stale", well, with_finding("stale"));
  history.require_alerts({"LarderReadingsStale", "LarderReadingsUndelivered"});

  Peer device(rig, {"larder/+/down/receipt"});
  device.deliver("gate", one_reading_batch(1));
  device.deliver("gate", one_reading_batch(1, R"({"a":1})"));
  await_metric(port, R"(larder_fleet_findings{kind="conflicts"} 1)");
  rig::Database locker = rig.database();
  locker.run("PRAGMA busy_timeout = 60000");
  locker.run("BEGIN IMMEDIATE");
  device.publish("larder/gate/up/data/main", one_reading_batch(2));
  await_metric(port, "larder_database_writable 0");
  rig.broker().kill();
  await_metric(port, "larder_broker_connected 0");
  history.add("troubled", well, scrape(port));
  // The device's one reading is years old.
  history.require_alerts({"LarderCannotWrite", "LarderDeviceFinding", "LarderNotSubscribed", "LarderReadingsStale"});
}

}  // namespace larder::test
