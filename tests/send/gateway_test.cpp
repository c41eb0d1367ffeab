// The node of `larder send`, over many runs on one journal.
#include "send/gateway.hpp"

#include "export/times.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {

TEST_CASE("once many offline runs have used up the room for sync points, readings carry the system clock's time") {
  const Scratch scratch;
  cli::SendOptions options;
  const cli::BrokerAccess broker{"127.0.0.1", 1883};  // a gateway that is not polled never connects
  options.device = "cron";
  options.journal = scratch.path() / "journal";

  for (int run = 1;; ++run) {
    FileFlash flash;
    REQUIRE(flash.open(options.journal, 65536) == FileFlash::Opened::ok);
    cli::Gateway gateway(options, broker, flash, "");
    const int64_t before_ms = cli::wall_clock_ms();
    const cli::ReadingTime time = gateway.now().time;
    if (time.is_guess) {
      REQUIRE(run > 100);
      REQUIRE(time.stamp >= at_unix_ms(before_ms));
      REQUIRE(time.stamp <= at_unix_ms(before_ms + 10'000));
      break;
    }
    // A tick is of use only if a later run finds a point of its epoch.
    REQUIRE(run < 400);
    std::deque<cli::InputReading> readings{{{}, time, "{}"}};
    REQUIRE(gateway.append(readings, 1, [](size_t, uint32_t) {}) == 1);
    gateway.close(0);
  }
}

}  // namespace larder::test
