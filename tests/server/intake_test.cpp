// A flood takes only its share of each commit, and a bounded amount of memory.
#include "receive/intake.hpp"

#include <map>

#include "support/bombs.hpp"
#include "support/catch.hpp"

namespace larder::server::test {
namespace {

struct IntakeBench {
  // The handler deals with no more than `most`.
  std::vector<Message> take(UnixMs now = 0, size_t most = SIZE_MAX) {
    std::vector<Message> taken;
    intake.serve(now, [&](const std::vector<Message>& messages) {
      std::vector<size_t> postponed;
      for (size_t i = 0; i < messages.size(); ++i) i < most ? taken.push_back(messages[i]) : postponed.push_back(i);
      return postponed;
    });
    return taken;
  }

  void add(const std::string& device, const std::string& payload) { intake.add(device, {device, payload}, 0); }

  size_t longest_shape = 0;  // of each device but `quiet`
  std::map<std::string, int> dropped;
  cli::Intake intake{[this](std::string_view device) { return device == "quiet" ? 0 : longest_shape; },
                     [this](const std::string& device) { ++dropped[device]; }};
};

}  // namespace

TEST_CASE("a message behind another device's flood is in the next commit, and the flood keeps its order") {
  IntakeBench bench;
  cli::Intake& intake = bench.intake;
  for (int n = 0; n < 5; ++n) intake.add("flood", {std::to_string(n), "{}"}, 0);
  CHECK(!intake.should_read_on());
  for (int n = 5; n < 1000; ++n) intake.add("flood", {std::to_string(n), "{}"}, 0);
  CHECK(intake.should_read_on());
  intake.add("quiet", {"quiet", "{}", false, unknown_wait_ms}, 0);

  std::vector<Message> taken = bench.take();
  REQUIRE(taken.size() < 300);
  CHECK(taken[1].topic == "quiet");
  CHECK(taken[1].waited_ms == unknown_wait_ms);
  taken.erase(taken.begin() + 1);
  while (!intake.is_empty()) {
    for (const Message& message : bench.take(700, 100)) taken.push_back(message);
  }
  REQUIRE(taken.size() == 1000);
  for (size_t n = 0; n < taken.size(); ++n) REQUIRE(taken[n].topic == std::to_string(n));
  CHECK(taken.back().waited_ms == 700);
}

TEST_CASE("small messages that stand for much wait behind a longer one, under however many ids they come") {
  IntakeBench bench;
  bench.longest_shape = 65'000;
  const std::string bomb = larder::test::repeating_batch("{}", false, 1, 63);
  for (int n = 0; n < 100; ++n) bench.add(std::to_string(n), bomb);
  CHECK(bench.intake.should_read_on());
  bench.add("quiet", std::string(5000, ' '));
  CHECK(bench.take(0, 1).at(0).topic == "quiet");
}

TEST_CASE("a batch weighs as much as the shape that an earlier waiting one may tell") {
  IntakeBench bench;
  const std::string shape = larder::test::shape_of_size(20'000);
  bench.add("flood", larder::test::repeating_batch(shape, true, 1, 1));
  bench.add("flood", larder::test::repeating_batch(shape, false, 2, 200));
  bench.add("quiet", std::string(100'000, ' '));
  CHECK(bench.take().at(1).topic == "quiet");
}

TEST_CASE("light messages do not keep a heavy one waiting for ever") {
  IntakeBench bench;
  bench.add("heavy", std::string(size_t{2} << 20, ' '));
  for (int n = 0; n < 100; ++n) bench.add(std::to_string(n), std::string(50'000, ' '));
  const std::vector<Message> taken = bench.take(0, 25);
  CHECK(taken.front().topic == "0");
  CHECK(std::any_of(taken.begin(), taken.end(), [](const Message& message) { return message.topic == "heavy"; }));
}

TEST_CASE("when a flood has filled the memory, only its messages are dropped, under one id or many") {
  IntakeBench bench;
  const int ids = GENERATE(1, 100);
  const std::string large(size_t{1} << 20, 'x');
  bench.add("quiet", "{}");
  for (int n = 0; n < 100; ++n) bench.add(std::to_string(n % ids), large);
  bench.add("quiet", "{}");
  CHECK(bench.intake.has_room());
  CHECK(bench.dropped.count("quiet") == 0);
  size_t kept = 0;
  while (!bench.intake.is_empty()) kept += bench.take().size();
  CHECK(kept > 25);
  CHECK(kept <= 34);
}

TEST_CASE("a fleet's ordinary backlog is left at the broker before any of it has to be dropped") {
  IntakeBench bench;
  for (int n = 0; bench.intake.has_room(); ++n) bench.add(std::to_string(n), std::string(30'000, ' '));
  CHECK(bench.dropped.empty());
  bench.take();
  CHECK(bench.intake.has_room());

  const std::string compact = larder::test::repeating_batch(larder::test::shape_of_size(60'000), true, 1, 1);
  for (int n = 0; n < 100; ++n) bench.add("compact-" + std::to_string(n), compact);
  CHECK(bench.intake.should_read_on());
}

}  // namespace larder::server::test
