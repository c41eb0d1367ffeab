// One device that floods the receiver takes only its share of each commit, and a bounded amount of memory.
#include "receive/intake.hpp"

#include "support/catch.hpp"

namespace larder::server::test {

TEST_CASE("a message behind another device's flood is in the next commit, and the flood keeps its order") {
  cli::Intake intake;
  for (int n = 0; n < 5; ++n) intake.add("flood", {std::to_string(n), ""}, 0);
  CHECK(!intake.should_read_on());
  for (int n = 5; n < 2000; ++n) intake.add("flood", {std::to_string(n), ""}, 0);
  CHECK(intake.should_read_on());
  intake.add("quiet", {"quiet", "", false, unknown_wait_ms}, 0);

  std::vector<Message> taken = intake.take(0);
  REQUIRE(taken.size() < 300);
  CHECK(taken.back().topic == "quiet");
  CHECK(taken.back().waited_ms == unknown_wait_ms);
  taken.pop_back();
  while (!intake.is_empty()) {
    for (const Message& message : intake.take(700)) taken.push_back(message);
  }
  REQUIRE(taken.size() == 2000);
  for (size_t n = 0; n < taken.size(); ++n) REQUIRE(taken[n].topic == std::to_string(n));
  CHECK(taken.back().waited_ms == 700);
}

TEST_CASE("when a flood has filled its memory, only that device's messages are dropped") {
  cli::Intake intake;
  const Message large{"", std::string(size_t{1} << 20, 'x')};
  int kept = 0;
  for (int n = 0; n < 100; ++n) kept += intake.add("flood", large, 0) ? 1 : 0;
  CHECK(kept == 31);
  CHECK(intake.add("quiet", large, 0));
  CHECK(intake.take(0).size() == 2);
  CHECK(intake.add("flood", large, 0));
}

}  // namespace larder::server::test
