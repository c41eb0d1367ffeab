// Devices that speak to a real receiver and database in virtual time, and the commands that look at the result.
#pragma once

#include <fmt/format.h>

#include <larder/server/receiver.hpp>
#include <map>

#include "common/failure.hpp"
#include "export/export.hpp"
#include "status/fleet_status.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"
#include "support/catch.hpp"
#include "support/databases.hpp"
#include "support/scratch.hpp"

namespace larder::cli::test {

// Runs the rest of the test case once for each kind of database, with a `Field field`.
#define ON_EACH_DATABASE()                                            \
  const std::string database_kind = GENERATE("sqlite", "postgresql"); \
  CAPTURE(database_kind);                                             \
  Field field(database_kind)

inline constexpr server::UnixMs new_year = 1'767'225'600'000;  // 2026-01-01, UTC

// What the summary behind the metrics must have in common with the whole status. Every test that looks at a fleet
// checks it.
inline std::string outline_of(const FleetStatus& fleet) {
  std::string text;
  for (const DeviceStatus& status : fleet.devices) {
    text += fmt::format("\n{} {} {} {} {} {} {}", status.device.id, name_of(status.presence), status.tally.stored,
                        status.tally.pruned, status.tally.pending, status.tally.lost, status.backlog_since);
    for (const Finding& finding : status.findings)
      text += fmt::format(", {} {}", name_of(finding.level), name_of(finding.kind));
  }
  return text;
}

class Field : public larder::test::Scratch {
 public:
  explicit Field(const std::string& kind = "sqlite")
      : db_(kind == "sqlite" ? (path() / "larder.db").string() : larder::test::Postgres::shared().new_schema()),
        store_(open_store(db_, Access::write)) {
    be_deaf_for(0);
  }

  [[nodiscard]] const std::string& db() const { return db_; }
  [[nodiscard]] server::UnixMs now() const { return now_; }

  // Time passes while the receiver listens.
  void wait(std::int64_t ms) {
    now_ += ms;
    server::Transaction transaction(*store_);
    server::Listening listening = store_->hold_listening();
    listening.until = now_;
    store_->put_listening(listening);
    transaction.commit();
  }

  // Time passes while it does not, and then it is back.
  void be_deaf_for(std::int64_t ms) {
    now_ += ms;
    REQUIRE(server::Receiver(*store_).handle({}, now_, now_).committed);
  }

  void say(const std::string& device, const std::string& subtopic, const std::string& payload) {
    const server::Outcome outcome =
        server::Receiver(*store_).handle({{"larder/" + device + "/up/" + subtopic, payload}}, now_);
    CAPTURE(outcome.notices);
    REQUIRE(outcome.committed);
  }

  struct Record {
    server::Seq seq = 0;
    std::string time;  // its members, such as at()
    std::string values = "{}";
    std::string stream = "aa";
    std::string lane = "main";
  };
  static std::string at(server::UnixMs ts) { return fmt::format(R"("ts":{})", ts); }

  void send(const std::string& device, const Record& record) {
    send_batch(device, record.seq,
               {fmt::format(R"({{"seq":{},{},"values":{}}})", record.seq, record.time, record.values)}, record.stream,
               record.lane);
  }

  // `records` are JSON objects, with seqs that count up from `first`.
  void send_batch(const std::string& device, server::Seq first, const std::vector<std::string>& records,
                  const std::string& stream = "aa", const std::string& lane = "main") {
    constexpr size_t at_once = 200;
    for (size_t sent = 0; sent < records.size(); sent += at_once) {
      const auto count = static_cast<server::Seq>(std::min(at_once, records.size() - sent));
      say(device, "data/" + lane,
          fmt::format(R"({{"v":1,"stream":"{}","first":{},"last":{},"token":"t","records":[{}]}})", stream, first,
                      first + count - 1, fmt::join(&records[sent], &records[sent] + count, ",")));
      first += count;
    }
  }

  void lose(const std::string& device, server::Seq first, server::Seq last, const std::string& why) {
    say(device, "data/main",
        fmt::format(
            R"({{"v":1,"stream":"aa","first":{0},"last":{1},"token":"t","lost":[{{"first":{0},"last":{1},"why":"{2}"}}]}})",
            first, last, why));
  }

  // It has just refused `count` readings, with `after` as its newest seq.
  void refuse(const std::string& device, server::Seq after, int count, const std::string& why) {
    say(device, "data/main",
        fmt::format(R"({{"v":1,"stream":"aa","first":{0},"last":{1},"token":"t",)"
                    R"("refused":{{"after":{1},"until":{1},"count":{2},"why":"{3}"}}}})",
                    after + 1, after, count, why));
  }

  // The device's next reading, taken now.
  void report(const std::string& device, const std::string& values = "{}") {
    send(device, {++heads_[device], at(now_), values});
  }

  // Four reports, the last of them now.
  void report_every(std::int64_t ms, const std::string& device) {
    for (int i = 0; i < 4; ++i) {
      wait(ms);
      report(device);
    }
  }

  // As seen `later_ms` from now, with no word from the receiver meanwhile.
  [[nodiscard]] FleetStatus fleet(std::int64_t later_ms = 0) const {
    Snapshot snapshot(db_);
    FleetStatus whole = read_fleet_status(snapshot, {now_ + later_ms});
    REQUIRE(outline_of(read_fleet_summary(snapshot, whole.now)) == outline_of(whole));
    return whole;
  }
  [[nodiscard]] DeviceStatus worst() const { return fleet().devices.at(0); }

  [[nodiscard]] std::string exported(const std::string& format, const SelectionOptions& selection = {}) const {
    run_export({db_, format, path() / "export", false, selection});
    return rig::read_file(path() / "export");
  }

 private:
  std::string db_;
  std::unique_ptr<server::Store> store_;
  server::UnixMs now_ = new_year;
  std::map<std::string, server::Seq> heads_;
};

// The exit status that the action fails with, or 0.
template <typename Action>
int failure_of(const Action& action) try {
  action();
  return 0;
} catch (const Failure& failure) {
  return failure.exit_status();
}

}  // namespace larder::cli::test
