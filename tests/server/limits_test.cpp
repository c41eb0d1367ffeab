// The receiver's limits count what a message stands for, and not its size.
#include "server/bench.hpp"
#include "support/bombs.hpp"

namespace larder::server::test {

using larder::test::repeating_batch;
using larder::test::shape_of_size;

TEST_CASE("one call expands no more than its budget, under one id or many, and the rest can be given again") {
  const unsigned ids = GENERATE(1U, 10U);
  const std::string shape = shape_of_size(2000);
  std::vector<Message> messages;
  messages.reserve(10);
  for (std::uint32_t n = 0; n < 10; ++n) {
    messages.push_back(
        {fmt::format("larder/d{}/up/data/main", n % ids), repeating_batch(shape, n < ids, 1 + 20 * n, 20)});
  }
  MemoryStore store;
  Receiver receiver(store);
  receiver.set_budget(100'000);
  std::vector<size_t> committed;
  while (!messages.empty()) {
    const Outcome outcome = receiver.handle(messages, noon);
    REQUIRE(outcome.replies.size() + outcome.postponed.size() == messages.size());
    committed.push_back(outcome.batches_committed);
    std::vector<Message> rest;
    rest.reserve(outcome.postponed.size());
    for (const size_t index : outcome.postponed) rest.push_back(messages[index]);
    messages = rest;
  }
  CHECK(committed == std::vector<size_t>{3, 3, 3, 1});
  CHECK(read_ledger(store).total.stored == 200);
}

TEST_CASE("a batch that is refused after it has been expanded counts against the budget") {
  MemoryStore store;
  Receiver receiver(store);
  receiver.set_budget(100'000);
  const Message spoilt{"larder/d/up/data/main", repeating_batch(shape_of_size(2000), true, 1, 60) + "and more"};
  const Outcome outcome = receiver.handle({spoilt, spoilt, spoilt}, noon);
  CHECK(outcome.malformed == 1);
  CHECK(outcome.postponed == std::vector<size_t>{1, 2});
}

TEST_CASE("small batches that name a large stored reading are postponed, and another device's is not") {
  MemoryStore store;
  Receiver receiver(store);
  REQUIRE(receiver.handle({Draft{1, 1, {record(1, shape_of_size(20'000))}}.message()}, noon).committed);
  receiver.set_budget(100'000);
  std::vector<Message> messages(50, losing(1, 1, "torn").message());
  Draft other = readings(1, 1);
  other.key.device = "quiet";
  messages.push_back(other.message());
  const Outcome outcome = receiver.handle(messages, noon);
  CHECK(outcome.postponed.size() == 49);
  CHECK(outcome.replies.back().topic == "larder/quiet/down/receipt");
}

TEST_CASE("the weight of a compact batch covers the text that it stands for") {
  const std::string shape = shape_of_size(500);
  Shapes shapes;
  for (const bool tells_shape : {true, false}) {
    const std::string batch = repeating_batch(shape, tells_shape, 1, 255);
    const size_t weight = weight_of(batch, shapes.longest("d"));
    const size_t size = expand_batch("d", batch, shapes).json.size();
    CHECK(weight >= size);
    CHECK(weight < 2 * size);
  }
}

TEST_CASE("when shapes fill their memory, the devices with huge ones make room") {
  Shapes shapes;
  shapes.add("quiet", "{}");
  const std::string huge = shape_of_size(max_compact_text_bytes);
  for (int device = 0; device < 520; ++device) {
    shapes.add(std::to_string(device), huge);
    shapes.keep_within_limit();
    REQUIRE(shapes.bytes() <= size_t{32} << 20);
  }
  CHECK(shapes.longest("quiet") == 2);
  CHECK(shapes.longest("0") == 0);
}

TEST_CASE("a huge text, or one far longer than the other, is the same only byte for byte") {
  const std::string large = shape_of_size(max_respelt_bytes - 1);
  CHECK(same_values(large, large + ' '));
  CHECK_FALSE(same_values(large, large + "  "));
  CHECK(same_values(large + "  ", large + "  "));
  CHECK(same_values("{}", '{' + std::string(200, ' ') + '}'));
  CHECK_FALSE(same_values("{}", '{' + std::string(2000, ' ') + '}'));
}

}  // namespace larder::server::test
