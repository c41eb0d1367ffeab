// What firmware may do with a node's parts by mistake, or to save memory: each is right, or is refused.
#include <type_traits>

#include "bench.hpp"

namespace device_bench {
namespace {

using larder::Status;

// These point into themselves.
static_assert(!std::is_copy_constructible_v<larder::Node<>> && !std::is_copy_constructible_v<larder::Lane<>>);
static_assert(!std::is_copy_constructible_v<larder::Commands<>> && !std::is_copy_assignable_v<larder::JournalReader>);
static_assert(!std::is_convertible_v<const larder::Journal&, larder::Journal>);
static_assert(std::is_default_constructible_v<larder::Session>);

Status begin_with(Bench<>& bench, const std::function<void(larder::Node<Soil>&)>& add_parts) {
  bench.node = std::make_unique<larder::Node<Soil>>(bench.chip, bench.wire, bench.board, bench.buffer.data(), 4096);
  add_parts(*bench.node);
  return bench.node->begin(bench.config);
}

bool is_erased(const std::vector<uint8_t>& memory) {
  return std::all_of(memory.begin(), memory.end(), [](uint8_t byte) { return byte == 0xFF; });
}

}  // namespace

TEST_CASE("the application may use the node's buffer between calls") {
  Bench<> bench;
  const char filler = GENERATE('\0', 'x');
  const auto scribble = [&] {
    std::fill(bench.buffer.begin(), bench.buffer.end(), filler);
    return bench.node->pending() == 0;
  };
  bench.boot();
  scribble();
  bench.take(100);
  REQUIRE(bench.run_until(scribble, hour));
  bench.require_all_stored();
  for (const Packet& packet : bench.wire.sent) REQUIRE(packet.is("larder/probe-1/up/"));
}

TEST_CASE("the device id may be composed in the node's own buffer") {
  Bench<> bench;
  bench.boot();
  bench.config.device = static_cast<char*>(memcpy(bench.buffer.data(), "probe-2", 8));
  REQUIRE((GENERATE(false, true) ? bench.node->format(bench.config) : bench.node->begin(bench.config)));
  bench.take(1, minute);
  CHECK(bench.count_sent("larder/probe-2/up/data/") == 1);
}

TEST_CASE("two nodes that share a buffer keep their own ids") {
  Bench<> one;
  Bench<> other;
  other.config.device = "probe-2";
  for (Bench<>* bench : {&one, &other}) {
    bench->node = std::make_unique<larder::Node<Soil>>(bench->chip, bench->wire, bench->board, one.buffer.data(), 4096);
    REQUIRE(bench->node->begin(bench->config));
  }
  for (Bench<>* bench : {&one, &other, &one}) {
    bench->take(3);
    REQUIRE(bench->drain());
    bench->require_all_stored();
    CHECK(bench->store->streams().begin()->first.device == bench->config.device);
  }
}

TEST_CASE("a copy of a reader goes on by itself, and outlives the original") {
  Bench<> bench;
  bench.boot();
  bench.take(1000);
  auto original = std::make_unique<larder::JournalReader>(bench.node->journal(), 1);
  larder::JournalItem item{};
  char values[64] = {};
  for (int i = 0; i < 10; ++i) REQUIRE(original->next(item, values, sizeof values));
  larder::JournalReader copy(*original);
  while (original->next(item, values, sizeof values)) {
  }
  original.reset();
  for (uint32_t seq = 11; seq <= 1000; ++seq) {
    REQUIRE(copy.next(item, values, sizeof values));
    REQUIRE((item.gap == larder::Gap::none && item.first == seq));
    REQUIRE(json::parse(values, values + item.reading.size)["number"] == seq - 1);
  }
  CHECK(copy.next(item, values, sizeof values) == Status::end);
}

TEST_CASE("a part that is added twice is refused, and nothing is written") {
  Bench<> bench;
  larder::Lane<> alarms(larder::droppable_lane("alarms"));
  larder::Lane<> state(larder::droppable_lane("state"));
  std::deque<larder::Commands<>> commands;
  const int mistake = GENERATE(range(0, 4));
  const Status status = begin_with(bench, [&](larder::Node<Soil>& node) {
    node.add(alarms, 2);
    if (mistake == 0) node.add(alarms, 2);
    node.add(state, 2);
    if (mistake == 1) node.add(alarms, 3);
    if (mistake == 2) node.add(node, 2);
    for (int i = 0; mistake == 3 && i < 2; ++i) {
      commands.emplace_back(
          node, +[](const larder::Command&) { return larder::CommandResult::done; });
    }
  });
  CHECK(status == (mistake == 3 ? Status::lanes_share_name : Status::lane_added_twice));
  CHECK(bench.node->format(bench.config) == status);
  CHECK(bench.node->totals().pending == 0);
  CHECK(is_erased(bench.memory));
}

TEST_CASE("a lane belongs to the node that it was last added to, and the other one stops") {
  Bench<> one;
  Bench<> other;
  larder::Lane<> alarms(larder::droppable_lane("alarms"));
  const auto add_alarms = [&](larder::Node<Soil>& node) { node.add(alarms, 2); };
  REQUIRE(begin_with(one, add_alarms));
  REQUIRE(begin_with(other, add_alarms));
  REQUIRE(alarms.append_json("{}"));
  other.take();
  one.run(minute);
  CHECK(one.wire.sent.empty());
  CHECK(one.node->health() == larder::Health::stopped);
  CHECK(one.node->begin(one.config) == Status::lane_added_twice);
  REQUIRE(other.drain());
  CHECK(other.tally().stored == 2);
}

TEST_CASE("a foreign region is formatted with the settings of the begin that refused it") {
  Bench<> bench;
  std::fill(bench.memory.begin(), bench.memory.end(), 0x5A);
  REQUIRE(begin_with(bench, [](auto& node) { CHECK(node.format() == Status::not_begun); }) == Status::foreign);
  REQUIRE(bench.node->format());
  bench.take(3);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.store->streams().begin()->first.device == "probe-1");
}

TEST_CASE("a node whose begin was refused gives plain answers, and touches neither flash nor client") {
  Bench<> bench;
  bench.boot();
  bench.take(1, minute);
  bench.wire.reachable = false;
  bench.take(5, minute);
  Status status;
  SECTION("for a bad name") { status = bench.node->begin("no spaces"); }
  SECTION("for no name") { status = bench.node->begin(nullptr); }
  SECTION("for a region that is foreign") {
    std::fill(bench.memory.begin(), bench.memory.end(), 0x5A);
    status = begin_with(bench, [](auto&) {});
  }
  REQUIRE_FALSE(status);
  const std::vector<uint8_t> before = bench.memory;
  const size_t calls = bench.wire.calls;
  CHECK(bench.node->may_sleep());
  CHECK(bench.node->pending() == 0);
  CHECK(bench.node->totals().free_bytes == 0);
  CHECK(bench.node->time().quality == larder::TimeQuality::unknown);
  CHECK(bench.node->quiet_ms() > minute);
  CHECK(bench.node->append(Soil{}) == Status::not_begun);
  larder::Carry carry{};
  larder::Wake wake(*bench.node, carry);
  CHECK_FALSE(wake.poll());
  CHECK(wake.finish() == 5 * minute);
  CHECK(bench.wire.calls == calls);
  CHECK(bench.memory == before);
}

}  // namespace device_bench
