// The kit as a firmware team uses it. docs/firmware/testing-kit.md shows this test.
#include <larder/larder.hpp>
#include <larder/server/ledger.hpp>
#include <larder/testing/spells.hpp>
#include <larder/testing/strict_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <larder/testing/virtual_receiver.hpp>

#include "support/catch.hpp"

TEST_CASE("a main loop on the kit delivers through outages and broker restarts") {
  using namespace larder::testing;
  Timeline timeline;
  VirtualBroker broker(timeline);
  VirtualReceiver receiver(timeline, broker);
  FaultyLink link(timeline);
  VirtualClient client(link, broker);
  VirtualBoard board;
  StrictFlash flash({4096, 16, 1, 0xFF});

  char buffer[1024];
  larder::Node<> node(flash, client, board, buffer);
  larder::Config config("probe-1");
  config.run_connection = true;
  REQUIRE(node.begin(config));

  Spells outages(timeline, {600'000, 10'000, 900'000}, 1, [&](int64_t ms) { link.go_down(ms); });
  Spells restarts(timeline, {900'000, 1000, 60'000}, 2, [&](int64_t ms) { broker.restart(ms); });
  for (int second = 0; second < 4 * 3600; ++second) {
    if (second == 3 * 3600) {
      outages.stop();
      restarts.stop();
    }
    if (second < 3 * 3600 && second % 60 == 0) REQUIRE(node.append_json(R"({"temp_c":11.7})"));
    node.poll();
    timeline.run_for(1000);
    board.advance(1000);
  }
  CHECK(larder::server::read_ledger(receiver.store()).total.stored == 180);
  CHECK(client.attempts() > 10);
}
