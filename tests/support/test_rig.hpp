// The rig in a scratch folder, with numbered readings to send through it.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "rig/rig.hpp"
#include "rig/wait.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {

// No two are alike, in time or in values.
inline std::string numbered_reading(size_t n) {
  return fmt::format(R"({{"ts":{},"values":{{"n":{},"temp_c":{}.5,"moisture":null}}}})", 1'700'000'000'000 + n * 60'000,
                     n, n % 30);
}

inline int64_t unix_now_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

struct Finished {
  int status;
  std::string output;
  std::string log;
};

// Scratch is the first base, so that the folder outlives the processes that write to it.
class TestRig : public Scratch, public rig::Rig {
 public:
  explicit TestRig(const std::string& broker_settings = "")
      : Rig({LARDER_PROGRAM, path(), path() / "larder.db", "sensor-1"}, broker_settings) {}

  [[nodiscard]] rig::Database database() const { return rig::Database(layout().database); }

  // Gives the sender that many new readings, without waiting for it.
  void give(size_t count) {
    for (size_t i = 0; i < count; ++i) sender().give(numbered_reading(++given_));
    sender().advance();
  }

  // The same, and returns once they are in its journal.
  void take(size_t count) {
    give(count);
    sender().await_accepted();
  }

  // One whole run of a sender, which must drain.
  void deliver(size_t count) {
    start_sender();
    give(count);
    REQUIRE(sender().finish() == 0);
  }

  void await_stored(size_t count) {
    REQUIRE(rig::eventually([&] {
      sender().advance();
      return stored() >= count;
    }));
  }

  // Runs a command to its end, with `input` on its standard input.
  Finished run(std::vector<std::string> command, const std::string& input = "") {
    rig::Child child(path(), "command", std::move(command));
    child.write(input);
    child.close_input();
    const int status = child.wait();
    return {status, child.output(), child.log()};
  }

  // The promise: the database has each of these `count` readings once, as it was given, and no other.
  void require_exactly_once(const rig::Accepted& readings, size_t count, const std::string& stream = "") const {
    rig::Database db = database();
    const rig::Audit audit = rig::audit(db, readings, stream);
    CAPTURE(audit.intact, audit.altered, audit.lost, audit.missing, audit.surplus, audit.conflicts);
    REQUIRE(audit.exact());
    REQUIRE(audit.intact == count);
  }
  void require_exactly_once(size_t count) { require_exactly_once(accepted(), count); }

  // For lines sent without --echo: pairs them with the stored seqs, in order.
  void require_stored_in_order(const std::vector<std::string>& lines) const {
    const auto seqs = database().run("SELECT seq FROM readings ORDER BY seq");
    REQUIRE(seqs.size() == lines.size());
    rig::Accepted readings;
    for (size_t i = 0; i < lines.size(); ++i) readings[std::stoull(seqs[i][0])] = lines[i];
    require_exactly_once(readings, lines.size());
  }

  [[nodiscard]] size_t given() const { return given_; }

 private:
  size_t given_ = 0;
};

}  // namespace larder::test
