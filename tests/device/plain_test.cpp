// A node on a team's own topics: one reading a message, freed by its echo or its PUBACK; or batches with receipts.
#include <larder/mqtt/mailbox.hpp>
#include <larder/testing/dice.hpp>

#include "plain_bench.hpp"

namespace device_bench {

TEST_CASE("a plain message is the reading's own JSON, with the keys that the team chose") {
  const auto [keys, text, message] = GENERATE(table<larder::PlainKeys, const char*, std::string>({
      {{}, R"({"a":1.50})", R"({"ts":1767225600000,"seq":1,"a":1.50})"},
      {{}, " \n{ } ", R"({"ts":1767225600000,"seq":1 } )"},
      {{"t\"", nullptr}, R"({"a":{}})", R"({"t\u0022":1767225600000,"a":{}})"},
      {{nullptr, nullptr}, R"({"a":1})", R"({"a":1})"},
      {{nullptr, nullptr}, "{}", "{}"},
      {{}, R"({"a":{"seq":2},"ts":"noon"})", R"({"seq":1,"a":{"seq":2},"ts":"noon"})"},
      {{"t", "n", "s"}, R"({"s":1,"n":2,"tt":3})", R"({"t":1767225600000,"s":1,"n":2,"tt":3})"},
  }));
  Plain bench;
  bench.config.encoder = larder::plain_encoder("farm/17", keys);
  bench.start();
  REQUIRE(bench.node->append_json(text));
  REQUIRE(bench.drain());
  REQUIRE(bench.wire.sent.size() == 1);
  CHECK(bench.wire.sent[0].topic == "farm/17");
  CHECK(bench.wire.sent[0].payload == message);
}

TEST_CASE("a format leaves the gap between plain messages as it was") {
  Plain bench;
  bench.config.pace = larder::field_pace();
  bench.start();
  const auto ms_for_a_backlog = [&bench] {
    REQUIRE(bench.node->set_time(bench.board.unix_ms()));
    bench.take(100);
    REQUIRE(bench.drain());
    return bench.heard.back().at_ms - bench.heard.at(bench.heard.size() - 50).at_ms;
  };
  const int64_t before_ms = ms_for_a_backlog();
  REQUIRE((GENERATE(false, true) ? bench.node->format() : bench.node->format(bench.config)));
  CHECK(ms_for_a_backlog() == before_ms);
}

TEST_CASE("a plain message can name its stream and say that its time is a guess, and has no time if there is none") {
  Plain bench;
  bench.config.encoder = larder::plain_encoder("farm/17", {"ts", "seq", "stream", "guess"});
  bench.boot();
  bench.take();
  REQUIRE(bench.drain());
  REQUIRE(bench.node->set_time(bench.board.unix_ms()));
  bench.run(hour);
  bench.take();
  REQUIRE(bench.drain());
  CHECK_FALSE(bench.heard.at(0).body().contains("ts"));
  CHECK(bench.heard.at(1).body()["guess"] == true);
  CHECK(std::stoull(bench.heard[1].body()["stream"].get<std::string>(), nullptr, 16) == bench.node->journal().stream());
}

TEST_CASE("plain readings go oldest first through resets of the link, and the last to arrive is the newest") {
  Plain bench(GENERATE(true, false));
  bench.config.pace = GENERATE(larder::field_pace(), larder::eager_pace());
  bench.start();
  bench.take(200);
  larder::testing::Dice dice(3);
  for (int i = 0; i < 100; ++i) {
    bench.take(1, dice.below(3000));
    if (dice.chance(0.2)) bench.wire.drop();
  }
  REQUIRE(bench.drain());
  const std::vector<int> seqs = bench.seqs();
  CHECK(seqs.size() == 300);
  CHECK(std::is_sorted(seqs.begin(), seqs.end()));
  CHECK(bench.heard.back().body()["seq"] == 300);
}

TEST_CASE("a plain reading that the broker drops goes again, and the newest then follows it") {
  Plain bench;
  bench.start();
  bench.take(30);
  bool has_dropped = false;
  bench.passes = [&](Packet& packet) { return packet.body()["seq"] != 28 || std::exchange(has_dropped, true); };
  REQUIRE(bench.drain());
  CHECK(bench.seqs().size() == 30);
  CHECK(bench.heard.back().body()["seq"] == 30);
}

TEST_CASE("only its own echo frees a reading") {
  Plain bench;
  bench.passes = drop_all;
  bench.start();
  bench.take(1, 100);
  const std::string sent = bench.wire.sent.at(0).payload;
  CHECK(bench.node->on_message("farm/17", "{}", 2));
  CHECK_FALSE(bench.node->on_message("farm/18", sent.data(), sent.size()));
  bench.run(hour);
  CHECK(bench.node->pending() == 1);
  CHECK(bench.node->health() == larder::Health::no_echo);
}

TEST_CASE("a retained copy of an earlier reading does not free one with the same bytes") {
  Plain bench;
  bench.config.encoder = larder::plain_encoder("farm/17", {nullptr, nullptr});
  bench.config.encoder.retain = true;
  bench.start();
  REQUIRE(bench.node->append_json(R"({"tip":1})"));
  REQUIRE(bench.drain());
  bench.passes = drop_all;
  REQUIRE(bench.node->append_json(R"({"tip":1})"));
  bench.start();
  bench.run(500);
  bench.wire.down.push_back({bench.board.unix_ms(), "farm/17", R"({"tip":1})"});
  bench.run(minute);
  CHECK(bench.node->pending() == 1);
  bench.passes = nullptr;
  CHECK(bench.drain());
}

TEST_CASE("after a stall of any length, the last plain reading to arrive is the newest") {
  for (int64_t stall_ms = 500; stall_ms < 4 * second; stall_ms += 100) {
    Plain bench;
    bench.config.pace = larder::eager_pace();
    bench.start();
    bench.take(20);
    REQUIRE(bench.drain());
    const int64_t until_ms = bench.board.unix_ms() + stall_ms;
    bench.passes = [&](Packet&) {
      bench.wire.down_ms = std::max<int64_t>(until_ms - bench.board.unix_ms(), 20);
      return true;
    };
    bench.take(2, 700);
    REQUIRE(bench.drain());
    INFO(stall_ms);
    CHECK(bench.heard.back().body()["seq"] == 22);
  }
}

TEST_CASE("a limit on a message leaves a plain reading all but its keys") {
  Plain bench;
  bench.config.max_message = 256;
  bench.config.encoder = larder::plain_encoder("farm/17", {"ts", "seq", "stream", "guess"});
  bench.start();
  size_t size = 100;
  while (bench.node->append_json((R"({"a":")" + std::string(size, 'x') + "\"}").c_str())) ++size;
  REQUIRE(bench.drain());
  CHECK(size > 140);
  CHECK(bench.seqs().size() == size - 100);
}

TEST_CASE("a sleeping node learns a round trip that is longer than its first time-out") {
  Plain bench(GENERATE(true, false));
  bench.wire.down_ms = 5 * second;
  bench.config.max_per_minute = 2;  // so that a wake has one message
  bench.start();
  bench.take(3);
  for (int wake = 0; wake < 10; ++wake) {
    bench.boot(true);
    bench.drain(15 * second);
    bench.node->sleep(300);
    bench.board.advance(5 * minute);
  }
  CHECK(bench.node->pending() == 0);
}

TEST_CASE("a plain node learns a round trip that is longer than its pace's longest time-out") {
  Plain bench(GENERATE(true, false));
  bench.config.encoder = larder::plain_encoder("farm/17", {"ts", "seq"});
  bench.wire.down_ms = int64_t{bench.config.pace.max_timeout_ms} * 3;
  bench.start();
  bench.take(3);
  CHECK(bench.drain());
}

TEST_CASE("a sleeping node gets past a reading that the broker drops, though a wake has time for one failure") {
  Plain bench;
  bench.config.pace = larder::field_pace();
  bench.passes = [](Packet& packet) { return packet.payload.size() < 700; };
  if (GENERATE(false, true)) {
    bench.config.encoder = larder::larder_encoder();
    bench.before_begin = nullptr;
    bench.on_up = bench.passes;
    bench.store = std::make_unique<WholeStore>();
  }
  bench.start();
  larder::Carry carry = {};
  for (int i = 0; i < 100; ++i) {
    larder::Wake wake(*bench.node, carry);
    REQUIRE(bench.node->append_json((R"({"a":")" + std::string(i == 5 ? 800 : 1, 'x') + "\"}").c_str()));
    for (; wake.is_due() && wake.poll(); bench.deliver()) bench.board.advance(50);
    bench.board.advance(wake.finish());
    bench.boot(true);
  }
  CHECK(bench.seqs().size() + bench.stored().size() == 99);
  CHECK(bench.heard.size() + static_cast<size_t>(bench.tally().duplicates) < 120);
}

TEST_CASE("a plain lane that filled in an outage gives up a reading that the broker drops, and no other") {
  Plain bench;
  bench.config.pace = larder::field_pace();
  bench.passes = [](Packet& packet) { return packet.payload.size() < 700; };
  bench.start();
  const std::string text = R"({"a":")" + std::string(800, 'x') + "\"}";
  REQUIRE(bench.node->append_json(text.c_str()));
  while (bench.node->append_bytes(text.data(), 400)) {
  }
  REQUIRE(bench.drain(3 * hour));
  CHECK(bench.node->stats().lost == 1);
  CHECK(bench.seqs().size() + 1 == bench.node->journal().head());
}

TEST_CASE("an echo that is larger than an adapter's mailbox, and comes in pieces, frees its reading") {
  Plain bench;
  bench.passes = drop_all;
  bench.start();
  REQUIRE(bench.node->append_json((R"({"a":")" + std::string(1500, 'x') + "\"}").c_str()));
  bench.run(100);
  const std::string sent = bench.wire.sent.at(0).payload;
  larder::detail::Mailbox<64> mailbox;
  mailbox.set_needs(bench.wire.needs);
  mailbox.put({"farm/17", 7, sent.data(), 1000, 0, sent.size()});
  mailbox.put({nullptr, 0, sent.data() + 1000, sent.size() - 1000, 1000, sent.size()});
  mailbox.deliver(*bench.node);
  CHECK(bench.node->pending() == 0);
}

TEST_CASE("each plain lane has a topic, and a loss sends nothing") {
  Plain bench;
  larder::LaneOptions options = larder::urgent_lane("alarms");
  options.topic = "siren";
  larder::Lane<Soil> alarms(options);
  larder::Lane<Soil> state(larder::state_lane("state", 60));
  bench.before_begin = [&](larder::Node<Soil>& node) {
    node.add(alarms, 2);
    node.add(state, 2);
    node.free_on_echo();
  };
  bench.start();
  REQUIRE(state.append(Soil{1}));
  bench.board.advance(2 * minute);
  REQUIRE(state.append(Soil{2}));
  REQUIRE(alarms.append(Soil{3}));
  bench.take();
  REQUIRE(bench.drain());
  std::map<std::string, int> numbers;
  for (const Packet& packet : bench.heard) numbers[packet.topic] += packet.body()["number"].get<int>();
  CHECK(numbers == std::map<std::string, int>{{"farm/17", 0}, {"farm/17/state", 2}, {"siren", 3}});
  CHECK(state.stats().lost == 1);
}

TEST_CASE("receipts work on topics of the team's choosing, and bring the time") {
  Bench<> bench;
  bench.config.encoder = GENERATE(larder::larder_encoder(), larder::compact_encoder());
  bench.config.topics = {"devices/17/events/", "devices/+/bound/#"};
  bench.on_up = [](Packet& packet) {
    REQUIRE(packet.topic == "devices/17/events/");
    packet.topic = "larder/probe-1/up/data/main";
    return true;
  };
  bench.on_down = [](Packet& packet) {
    packet.topic = "devices/17/bound/%24.to=x";
    return true;
  };
  bench.boot();
  bench.take(5, 20 * minute);
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) CHECK(bench.error_ms(reading) < second);
  CHECK(bench.tally().duplicates == 0);
  CHECK_FALSE(bench.node->on_message("devices/17/boundless", "{}", 2));
  CHECK_FALSE(bench.node->on_message("devices/17/bound/1", R"({"cmd":1})", 9));
}

TEST_CASE("free_on_echo after begin stops the node until begin has checked it") {
  Bench<> bench;
  bench.boot();
  bench.node->free_on_echo();
  CHECK_FALSE(bench.tell("time", "{}"));
  CHECK(bench.node->health() == larder::Health::stopped);
  CHECK(bench.node->begin(bench.config) == larder::Status::echo_needs_topic);
}

TEST_CASE("each fault in the topics has its own status") {
  Bench<> bench;
  const auto begin = [&bench](const larder::Encoder& encoder, bool by_echo, larder::FixedTopics topics = {}) {
    larder::Node<> node(bench.chip, bench.wire, bench.board, bench.buffer.data(), bench.buffer.size());
    if (by_echo) node.free_on_echo();
    bench.config.encoder = encoder;
    bench.config.topics = topics;
    return node.begin(bench.config);
  };
  const std::string long_key(40, 'k');
  CHECK(begin(larder::plain_encoder("a"), false) == larder::Status::bad_config);
  CHECK(begin(larder::plain_encoder("a/#"), true) == larder::Status::bad_topic);
  CHECK(begin(larder::plain_encoder(nullptr), true) == larder::Status::bad_topic);
  CHECK(begin(larder::plain_encoder("a", {long_key.c_str()}), true) == larder::Status::keys_too_long);
  CHECK(begin(larder::larder_encoder(), true) == larder::Status::echo_needs_topic);
  CHECK(begin(larder::larder_encoder(), false, {nullptr, "down"}) == larder::Status::bad_topic);
  CHECK(begin(larder::larder_encoder(), false, {"up", nullptr}) == larder::Status::bad_config);
}

}  // namespace device_bench
