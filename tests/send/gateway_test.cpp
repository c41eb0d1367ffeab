// The node of `larder send`, over many runs on one journal.
#include "send/gateway.hpp"

#include "export/times.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {

TEST_CASE("runs of one boot share an epoch, so many offline ones need no sync point each") {
  const Scratch scratch;
  cli::SendOptions options;
  const cli::BrokerAccess broker{"127.0.0.1", 1883};  // a gateway that is not polled never connects
  options.device = "cron";
  options.journal = scratch.path() / "journal";

  std::set<uint32_t> epochs;
  for (int run = 0; run < 50; ++run) {
    FileFlash flash;
    REQUIRE(flash.open(options.journal, 65536) == FileFlash::Opened::ok);
    cli::Gateway gateway(options, broker, flash, "");
    std::deque<cli::InputReading> readings{{{}, gateway.now().time, "{}"}};
    epochs.insert(detail::epoch_of(readings.front().time.stamp));
    REQUIRE(gateway.append(readings, 1, [](size_t, uint32_t) {}) == 1);
    gateway.close(0);
  }
  CHECK(epochs.count(0) == 0);
  CHECK(epochs.size() <= 2);  // the tick's id changes every twelve days
}

}  // namespace larder::test
