// The receiver's side of checksums, and of the refusals that a batch tells of.
#include "server/bench.hpp"
#include "support/bombs.hpp"

namespace larder::server::test {
namespace {

// One of each kind, on both wires.
std::vector<Message> unchecked_samples() {
  return {Draft{1, 2, {record(1, R"({"temp_c":11.7})")}, {loss(2, 2, "torn")}}.message(),
          {"larder/probe/up/data/main", larder::test::repeating_batch(R"({"a":[]})", true, 1, 3)},
          {"larder/probe/up/time", R"({"token":"7f3a0001"})"},
          {"larder/probe/up/time", "\x81\x01\x02\x3a\x7f"},
          {"larder/probe/up/status", R"({"every_s":900,"refused":0})"},
          {"larder/probe/up/link", R"({"state":"online"})"}};
}

Message checked(Message message) {
  if (is_compact(message.payload)) message.payload[0] = static_cast<char>(detail::compact::checked);
  message.payload = with_checksum(Topics("larder").names(message.topic), message.payload);
  return message;
}

Checksum checksum_of(const Message& message) { return check(Topics("larder").names(message.topic), message.payload); }

class HoldCounter : public MemoryStore {
 public:
  Device hold_device(const std::string& id) override {
    ++holds;
    return MemoryStore::hold_device(id);
  }

  int holds = 0;
};

}  // namespace

TEST_CASE("a checked message with any one bit changed, in its topic too, gets no reply and makes no record") {
  HoldCounter store;
  Receiver receiver(store);
  for (const Message& sample : unchecked_samples()) {
    const Message sound = checked(sample);
    for (size_t bit = 0; bit < 8 * (sound.topic.size() + sound.payload.size()); ++bit) {
      Message message = sound;
      const size_t at = bit / 8;
      char& byte = at < sound.topic.size() ? message.topic[at] : message.payload[at - sound.topic.size()];
      byte = static_cast<char>(byte ^ (1 << (bit % 8)));
      CAPTURE(sound.topic, sound.payload, bit);
      REQUIRE(receiver.handle({message}, noon).replies.empty());
      REQUIRE(store.holds == 0);
    }
  }
  CHECK(store.streams().empty());
  CHECK(store.damaged("probe") == 0);
}

TEST_CASE("a checked batch with any run of bytes cut out stores nothing but its own readings") {
  const std::vector<Message> samples = unchecked_samples();
  for (const Message& sound : {checked(samples[0]), checked(samples[1])}) {
    MemoryStore store;
    Receiver receiver(store);
    REQUIRE(receiver.handle({sound}, noon).batches_committed == 1);
    for (size_t from = 0; from < sound.payload.size(); ++from) {
      for (size_t size = 1; from + size <= sound.payload.size(); size += 1 + size / 8) {
        static_cast<void>(receiver.handle({{sound.topic, std::string(sound.payload).erase(from, size)}}, noon));
      }
    }
    REQUIRE(store.streams().size() == 1);
    const MemoryStore::Rows& rows = store.streams().begin()->second;
    CHECK(rows.conflicts.size() + rows.rejections.size() == 0);
    CHECK(rows.stream.head == rows.stream.through);
  }
}

TEST_CASE("messages are taken with a checksum or without, and are answered in kind") {
  const bool is_checked = GENERATE(false, true);
  for (const Message& sample : unchecked_samples()) {
    CAPTURE(is_checked, sample.payload);
    MemoryStore store;
    const Outcome outcome = Receiver(store).handle({is_checked ? checked(sample) : sample}, noon);
    CHECK(outcome.malformed + outcome.damaged.size() == 0);
    CHECK((outcome.committed || outcome.replies.size() == 1));
    for (const Message& reply : outcome.replies)
      CHECK(checksum_of(reply) == (is_checked ? Checksum::sound : Checksum::absent));
  }
}

TEST_CASE("damaged messages are counted for a known device, but not a retained one at each subscription") {
  MemoryStore store;
  Receiver receiver(store);
  Message damaged = checked(readings(1, 1).message());
  REQUIRE(receiver.handle({damaged}, noon).committed);
  damaged.payload[3] = 'x';
  Message retained = damaged;
  retained.retained = true;
  CHECK(receiver.handle({damaged, retained, damaged}, noon).damaged.at("probe") == 2);
  CHECK(store.damaged("probe") == 2);
}

TEST_CASE("the longest checked receipt fits the default buffer of PubSubClient") {
  MemoryStore store;
  Receiver receiver(store);
  receiver.set_other_databases(100);
  const Message batch{
      "larder/" + std::string(64, 'd') + "/up/data/main",
      fmt::format(R"({{"v":1,"stream":"5c1e9a40d2b37f08","first":1,"last":{0},"token":"7f3a0001","lost":[{1}]}})",
                  4'294'967'293, loss(1, 4'294'967'293, "evicted"))};
  const Message last{
      batch.topic,
      fmt::format(
          R"({{"v":1,"stream":"5c1e9a40d2b37f08","first":{0},"last":{0},"token":"7f3a0001","arrives":{1},"records":[{2}]}})",
          4'294'967'294, noon, record(4'294'967'294))};
  const Message receipt = receiver.handle({batch, checked(last)}, noon).replies.at(1);
  CHECK(receipt.payload.size() == 154);
  constexpr size_t header_and_topic_length = 3 + 2;
  CHECK(header_and_topic_length + receipt.topic.size() + receipt.payload.size() <= 256);
}

TEST_CASE("a refusal is kept with its highest count, from either wire, and one of another form costs no batch") {
  MemoryStore store;
  Receiver receiver(store);
  const auto tell = [&receiver](const std::string& refused) {
    Message message = readings(1, 1).on("0000000000000001").message();
    message.payload.insert(1, R"("refused":)" + refused + ',');
    REQUIRE(receiver.handle({checked(message)}, noon).batches_committed == 1);
  };
  tell(R"({"after":1,"until":1,"count":8,"why":"full"})");
  tell(R"({"after":1,"until":1,"count":4,"why":"full"})");
  tell(R"({"after":1,"until":0,"count":4,"why":"flash_error"})");
  tell("7");
  Message compact{"larder/probe/up/data/main", larder::test::repeating_batch("{}", true, 2, 1) + "\x01\x01\x05\x01"};
  compact.payload[2] = detail::compact::has_refusal;
  REQUIRE(receiver.handle({checked(compact)}, noon).batches_committed == 1);

  std::string kept;
  for (const auto& [name, refusal] : store.streams().begin()->second.refusals) {
    kept += fmt::format("{} {} {}-{}; ", refusal.count, refusal.cause, refusal.after_seq, refusal.until_seq);
  }
  CHECK(kept == "5 bad_reading 1-2; 8 full 1-1; ");
}

}  // namespace larder::server::test
