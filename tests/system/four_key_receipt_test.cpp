#include "support/four_key_backend.hpp"
#include "support/test_rig.hpp"

namespace larder::test {

TEST_CASE("a receiver that sends only the four-key receipt drains a device") {
  TestRig rig;
  rig.broker().start();
  FourKeyBackend backend(rig.broker().port());
  rig.start_sender();
  rig.take(300);
  rig.sender().close_input();
  REQUIRE(rig::eventually([&] {
    backend.answer();
    return !rig.sender().running();
  }));

  REQUIRE(rig.sender().wait() == 0);
  REQUIRE(backend.readings.size() == 300);
  for (const auto& [seq, line] : rig.accepted()) REQUIRE(backend.readings[seq] == nlohmann::json::parse(line));
  rig.start_sender().await_log("pending 0");
}

}  // namespace larder::test
