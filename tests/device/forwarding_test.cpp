#include "bench.hpp"

namespace device_bench {

TEST_CASE("after an outage the newest reading goes first, then the backlog from its oldest, each once") {
  Bench<> bench;
  bench.boot();
  bench.take(200);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  const auto batches = bench.batches();
  CHECK(batches[0].body()["first"] == 200);
  CHECK(batches[1].body()["first"] == 1);
  CHECK(bench.tally().duplicates == 0);
}

TEST_CASE("what fits one batch is sent as one") {
  Bench<> bench;
  bench.boot();
  bench.take(7);
  REQUIRE(bench.drain());
  REQUIRE(bench.batches().size() == 1);
  bench.require_all_stored();
}

TEST_CASE("a live reading does not wait behind the backlog") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.take(800);
  bench.run(20 * second);
  bench.take();
  bench.run(300);
  CHECK(bench.stored().back().seq == 801);
  CHECK(bench.node->pending() > 500);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.tally().duplicates == 0);
}

TEST_CASE("a fast stream of live readings cannot outrun the pacer") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.boot();
  bench.take(600, 100);
  CHECK(bench.batches().size() <= 60);
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("append never calls the client, and one poll sends one batch at most") {
  Bench<> bench;
  bench.boot();
  bench.take(500);
  CHECK(bench.wire.calls == 0);
  size_t before = 0;
  REQUIRE(bench.run_until(
      [&] {
        REQUIRE(bench.count_sent("/data/") <= before + 1);
        before = bench.count_sent("/data/");
        return bench.node->pending() == 0;
      },
      hour));
}

TEST_CASE("a link that swallows messages and then resets loses nothing") {
  Bench<> bench;
  bench.boot();
  bench.take(3, second);
  bench.on_up = drop_all;
  bench.take(40, second);
  bench.wire.drop();
  bench.on_up = nullptr;
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("under a silent refusal readings stay pending, batches shrink to one, and the status says so") {
  Bench<> bench;
  bench.on_up = [](Packet& packet) { return !packet.is("/data/"); };
  bench.boot();
  bench.take(100);
  bench.run(day);
  CHECK(bench.node->pending() == 100);
  CHECK(bench.node->stats().lost == 0);
  CHECK(std::string(larder::describe(bench.node->health())) == "connected, no receipts");
  CHECK(bench.batches().back().body()["records"].size() == 1);
  bench.on_up = nullptr;
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.node->health() == larder::Health::connected);
}

TEST_CASE("a node that asks for the time in vain sends its reading, and then says that it has no receipts") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.on_up = drop_all;
  bench.boot();
  bench.take(1, 21 * second);
  CHECK(bench.node->health() == larder::Health::no_receipts);
  bench.on_up = nullptr;
  REQUIRE(bench.drain());
  CHECK(bench.node->health() == larder::Health::connected);
}

TEST_CASE("a broker that drops large messages cannot jam a backlog") {
  Bench<> bench;
  bench.on_up = [](Packet& packet) { return packet.payload.size() < 300; };
  bench.boot();
  bench.take(100);
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("the time-out adapts to receipts that take four seconds") {
  Bench<> bench;
  bench.wire.down_ms = 4 * second;
  bench.boot();
  bench.take(600);
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.tally().duplicates <= 11);
}

TEST_CASE("a receipt that comes after its time-out still frees, so nothing is sent twice") {
  Bench<> bench;
  bench.boot();
  bench.take(1, second);
  bench.wire.down_ms = 3 * second;
  bench.take(1, 500);
  bench.wire.down_ms = 100;
  REQUIRE(bench.drain());
  bench.require_all_stored();
  CHECK(bench.batches().size() == 2);
}

TEST_CASE("only a receipt for this stream and for seqs that were sent frees anything") {
  Bench<> bench;
  bench.on_up = [](Packet& packet) { return !packet.is("/data/"); };
  bench.boot();
  bench.take(100);
  REQUIRE(bench.run_until([&] { return bench.batches().size() == 2; }, minute));
  const json sent = bench.batches()[1].body();
  const auto changed = [&](const json& patch) {
    json batch = sent;
    batch.merge_patch(patch);
    return receipt_for(batch);
  };
  const std::string good = receipt_for(sent);
  for (const std::string& bad :
       {changed({{"stream", "0123456789abcdef"}}), changed({{"last", 11}}), changed({{"last", 100}}),
        changed({{"first", 0}}), changed({{"first", -1}}), changed({{"first", 12}}), changed({{"last", 4294967306}}),
        changed({{"last", "10"}}), changed({{"last", 10.5}}), good.substr(0, good.size() - 1), good + "x",
        "[" + good + "]", std::string()}) {
    CAPTURE(bad);
    CHECK(bench.tell("receipt", bad));
    CHECK(bench.node->pending() == 100);
  }
  CHECK_FALSE(bench.node->on_message("larder/probe-10/down/receipt", good.data(), good.size()));
  CHECK_FALSE(bench.node->on_message("larder/probe-1", good.data(), good.size()));

  json decorated = json::parse(good);
  decorated["via"] = {{"last", 100}, {"list", {1, "}", nullptr}}};
  decorated["through"] = 100;
  for (int repeat = 0; repeat < 2; ++repeat) {
    bench.tell("receipt", decorated.dump(2));
    CHECK(bench.node->pending() == 90);
  }
}

TEST_CASE("four-key receipts and no time answers drain a device") {
  Bench<> bench;
  bench.on_down = four_keys_only;
  bench.boot();
  bench.take(100);
  REQUIRE(bench.drain(2 * minute));
  bench.require_all_stored();
  CHECK(bench.count_sent("/up/time") == 1);
  CHECK(bench.tally().duplicates == 0);
}

TEST_CASE("a database restored from an older copy is refilled") {
  Bench<> bench;
  bench.boot();
  auto older = std::make_unique<larder::server::MemoryStore>();
  bench.on_up = [&](Packet& packet) {
    return !larder::server::Receiver(*older).handle({{packet.topic, packet.payload}}, packet.at_ms).store_error;
  };
  bench.take(50, second);
  bench.on_up = nullptr;
  bench.take(200, second);
  bench.store = std::move(older);
  SECTION("at the next reading") { bench.take(); }
  SECTION("at a reboot") { bench.boot(); }
  SECTION("by an idle device") { bench.run(16 * minute); }
  SECTION("through a reboot in the middle of it") {
    bench.take(1, 700);
    bench.boot();
  }
  REQUIRE(bench.drain());
  bench.require_all_stored();
  for (const auto& reading : bench.stored()) CHECK(bench.error_ms(reading) < 200);
}

TEST_CASE("what a restored database lacks and the flash no longer has is declared overwritten") {
  Bench<> bench(4);
  bench.boot();
  bench.take(1000, second);
  bench.store = std::make_unique<larder::server::MemoryStore>();
  bench.take();
  REQUIRE(bench.drain());
  const auto tally = bench.tally();
  CHECK(tally.stored > 150);
  CHECK(tally.stored + tally.lost_by_reason.at("overwritten") == 1001);
}

TEST_CASE("a receiver whose through never moves is not sent the same gap for ever") {
  Bench<> bench;
  bench.on_down = [](Packet& packet) {
    json body = packet.body();
    body["through"] = 0;
    packet.payload = body.dump();
    return true;
  };
  bench.boot();
  bench.take(100);
  REQUIRE(bench.drain(minute));
  CHECK(bench.tally().duplicates <= 30);
}

TEST_CASE("a power cut resends one reading at most, and sleep none") {
  Bench<> bench;
  bench.boot();
  bench.take(100);
  bench.run(minute);
  bench.take(5, second);
  const bool slept = GENERATE(false, true);
  if (slept) bench.node->sleep(60);
  bench.boot(slept);
  CHECK(bench.node->pending() == (slept ? 0 : 1));
}

TEST_CASE("a reading that was published just before sleep arrives after the next wake") {
  Bench<> bench;
  bench.boot();
  bench.take();
  REQUIRE(bench.run_until([&] { return !bench.batches().empty(); }, minute));
  CHECK_FALSE(bench.node->may_sleep());
  bench.boot(true);
  REQUIRE(bench.stored().empty());
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("a damaged reading is declared and passed") {
  Bench<> bench;
  bench.boot();
  bench.take(3);
  REQUIRE(bench.node->append_json(R"({"victim":1})"));
  bench.take(3);
  const std::string victim = "victim";
  *std::search(bench.memory.begin(), bench.memory.end(), victim.begin(), victim.end()) ^= 1;
  REQUIRE(bench.drain());
  CHECK(bench.tally().stored == 6);
  CHECK(bench.tally().lost_by_reason.at("damaged") == 1);
  CHECK(bench.node->stats().lost == 1);
}

TEST_CASE("flash that cannot be read for a while costs no reading") {
  Bench<> bench;
  bench.boot();
  bench.take(300);
  REQUIRE(bench.run_until([&] { return bench.stored().size() > 20; }, minute));
  SECTION("the whole chip, for an hour") {
    bench.chip.is_unreadable = [](uint32_t, size_t) { return true; };
    bench.run(hour);
  }
  SECTION("payloads, for a moment") {
    bench.chip.is_unreadable = [](uint32_t, size_t size) { return size == 6; };
    bench.run(500);
  }
  bench.chip.is_unreadable = nullptr;
  REQUIRE(bench.drain());
  bench.require_all_stored();
}

TEST_CASE("after a boot, a node speaks of itself only when its readings have gone") {
  Bench<> bench;
  larder::Lane<Soil> alarms({"alarms"});
  bench.before_begin = [&alarms](auto& node) { node.add(alarms, 2); };
  bench.boot();
  bench.take();
  REQUIRE(alarms.append(Soil()));
  REQUIRE(bench.drain());
  REQUIRE(bench.wire.sent.size() >= 5);
  const std::array<const char*, 5> order = {"up/time", "up/data/", "up/data/", "up/link", "up/status"};
  for (size_t i = 0; i < order.size(); ++i) CHECK(bench.wire.sent[i].is(order.at(i)));
}

TEST_CASE("a reconnection that the node never saw costs one retry") {
  Bench<> bench;
  bench.config.run_connection = false;
  bench.boot();
  bench.wire.connected = true;
  bench.take(1, second);
  bench.wire.subscribed = false;
  bench.take();
  REQUIRE(bench.drain(10 * second));
  bench.require_all_stored();
  CHECK(bench.wire.connects.empty());
}

TEST_CASE("a device that is evicted soon after each connection backs off further each time") {
  Bench<> bench;
  bench.config.pace = larder::field_pace();
  bench.boot();
  std::vector<int64_t> waits_ms;
  for (int round = 0; round < 7; ++round) {
    bench.take(1, round < 6 ? 70 * second : 10 * minute);
    bench.wire.drop();
    const int64_t dropped_ms = bench.board.unix_ms();
    REQUIRE(bench.run_until([&] { return bench.wire.connected; }, hour));
    waits_ms.push_back(bench.board.unix_ms() - dropped_ms);
  }
  const std::vector<int64_t> nominal_s = {5, 10, 20, 40, 60, 60, 5};
  for (size_t i = 0; i < waits_ms.size(); ++i)
    CHECK(std::abs(waits_ms[i] - nominal_s[i] * second) <= nominal_s[i] * 250 + 1);
}

TEST_CASE("a PUBACK frees a reading only in the mode that says so") {
  Bench<> bench;
  const bool chosen = GENERATE(false, true);
  if (chosen) bench.before_begin = [&](auto& node) { node.free_on_puback(bench.wire); };
  bench.on_up = [](Packet& packet) { return !packet.is("/data/"); };
  bench.boot();
  bench.take(50);
  bench.run(minute);
  for (uint32_t tag = 0; tag < 100; ++tag) bench.node->on_puback(tag);
  CHECK(bench.node->pending() == (chosen ? 0 : 50));
}

TEST_CASE("a node retains its link state unless it is told that the broker refuses that") {
  Bench<> bench;
  bench.config.retain = GENERATE(true, false);
  bench.boot();
  bench.take(1, minute);
  bench.node->sleep(300);
  REQUIRE(bench.count_sent("/up/link") == 2);
  for (const Packet& packet : bench.wire.sent) CHECK(packet.retain == (bench.config.retain && packet.is("/up/link")));
}

}  // namespace device_bench
