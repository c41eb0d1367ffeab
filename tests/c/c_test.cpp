// Firmware in C against the real receiver, in virtual time.
#include <cmath>
#include <set>

#include "device/bench.hpp"
#include "firmware.h"

namespace device_bench {
namespace {

// Lends the bench's wire, board and receiver to a node that is reached only through larder.h.
struct CBench : Bench<>, private larder::Inbox {
  CBench() : Bench(FIRMWARE_FLASH_SIZE / 4096) {
    settings.run_connection = true;
    settings.pace = larder_eager_pace();
    ports.flash = flash_over(memory.data());
    ports.board.context = ports.adapter.context = this;
    ports.board.tick_ms = [](void* self) { return of(self).board.tick_ms(); };
    ports.board.entropy = [](void* self) { return of(self).board.entropy(); };
    ports.adapter.poll = [](void* self, larder_inbox_t* given) {
      of(self).inbox = given;
      return of(self).wire.poll(of(self)) == larder::LinkState::up ? LARDER_LINK_UP : LARDER_LINK_DOWN;
    };
    ports.adapter.subscribe = [](void* self, const char* filter) { return of(self).wire.subscribe(filter); };
    ports.adapter.publish = [](void* self, const larder_message_t* sent) {
      return of(self).wire.publish({sent->topic, sent->payload, sent->size, sent->expiry_s, sent->tag, sent->retain});
    };
    ports.adapter.connect = [](void* self, const larder_session_t* session) {
      of(self).client_id = session->client_id;
      of(self).keep_alive_s = session->keep_alive_s;
      of(self).wire.connect({});
    };
    ports.adapter.disconnect = [](void* self) { of(self).wire.disconnect(); };
  }

  static CBench& of(void* self) { return *static_cast<CBench*>(self); }
  bool on_message(const char* topic, const void* payload, size_t size) override {
    return larder_inbox_message(inbox, topic, payload, size);
  }
  void on_puback(uint32_t tag) override { larder_inbox_puback(inbox, tag); }

  void power_on() {
    wire.drop();
    c = std::make_unique<firmware_t>();
    set_up_firmware(c.get(), &ports);
  }

  larder_status_t begin() { return larder_begin(&c->node, &settings); }

  void start() {
    power_on();
    REQUIRE(begin() == LARDER_OK);
  }

  void step() {
    board.advance(50);
    deliver();
  }

  void settle() {
    for (int polls = 0; larder_health(&c->node) == LARDER_OFFLINE || !larder_may_sleep(&c->node); step()) {
      REQUIRE(++polls < 2000);
      larder_poll(&c->node);
    }
  }

  larder_status_t append(const std::string& text, larder_lane_t* lane = nullptr) const {
    return larder_append_json(lane != nullptr ? lane : c->main, text.data(), text.size(), LARDER_NOW);
  }

  [[nodiscard]] std::vector<std::string> payloads(const std::string& lane = "main") const {
    std::vector<std::string> found;
    for (const auto& reading : stored(lane)) found.push_back(reading.payload);
    return found;
  }

  std::string outcome_of(const std::string& id, const std::string& args) {
    const std::string text = R"({"id":")" + id + R"(","name":"open","expires":)" +
                             std::to_string(board.unix_ms() + minute) + R"(,"args":)" + args + "}";
    REQUIRE(larder_on_message(&c->node, "larder/probe-1/down/command", text.data(), text.size()));
    CHECK(larder_commands_are_busy(&c->commands));
    settle();
    const auto result =
        std::find_if(wire.sent.rbegin(), wire.sent.rend(), [](auto& sent) { return sent.is("result"); });
    REQUIRE(result != wire.sent.rend());
    return result->body()["outcome"];
  }

  larder_config_t settings = larder_default_config("probe-1", larder_json_encoder());
  larder_ports_t ports = {};
  larder_inbox_t* inbox = nullptr;
  std::unique_ptr<firmware_t> c;
  std::string client_id;
  uint16_t keep_alive_s = 0;
};

using CPayloads = std::vector<std::string>;

TEST_CASE("structs, JSON and bytes from C outlast a power cut, and arrive on either wire") {
  CBench bench;
  const bool is_compact = GENERATE(false, true);
  if (is_compact) bench.settings.encoder = larder_compact_encoder();
  bench.settings.keep_alive_s = 45;
  bench.start();
  const probe_t odd = {-5, INT64_MIN, UINT64_MAX, NAN, 51.4778125, true, {'a', '"', '\xFF', 'z'}, {7, 0xFF}};
  const probe_t plain = {117, 0, 1, 3.61F, -0.5, false, "ab", {0, 9}};
  CHECK(larder_append(bench.c->main, describe_probe, &odd, LARDER_NOW) == LARDER_OK);
  CHECK(larder_append(bench.c->main, describe_probe, &plain, larder_at_unix_ms(1767000000000)) == LARDER_OK);
  CHECK(larder_append_bytes(bench.c->main, "abc", 3, larder_stamp(bench.c->main)) == LARDER_OK);
  CHECK(bench.append(R"({"door": "open"})", bench.c->alarms) == LARDER_OK);

  bench.start();
  CHECK(larder_lane_stats(bench.c->alarms).pending == 1);
  CHECK(larder_totals(&bench.c->node).pending == 4);
  bench.settle();
  CHECK(bench.payloads() ==
        CPayloads{R"({"temp_c":-0.5,"least":-9223372036854775808,"most":18446744073709551615,"battery_v":null,)"
                  R"("latitude":51.4778125,"is_open":true,"site":"a\u0022)"
                  "\xEF\xBF\xBD"
                  R"(z","depths":[7,null],"spare":null})",
                  R"({"temp_c":11.7,"least":0,"most":1,"battery_v":3.61,"latitude":-0.5,"is_open":false,"site":"ab",)"
                  R"("depths":[0,9],"spare":null})",
                  R"({"kind":0,"base64":"YWJj"})"});
  CHECK(bench.stored()[1].ts == 1767000000000);
  CHECK(bench.payloads("alarms") == CPayloads{R"({"door": "open"})"});
  CHECK(larder_outstanding(&bench.c->node) == 0);
  CHECK(larder_time(&bench.c->node).quality == LARDER_TIME_SYNCED);
  CHECK((bench.client_id == "probe-1" && bench.keep_alive_s == 45));
  for (const Packet& packet : bench.wire.sent)
    CHECK((!packet.is("/data/") || json::accept(packet.payload) != is_compact));
}

TEST_CASE("a gateway in C names its children") {
  CBench bench;
  bench.settings.child_key = "id";
  bench.start();
  REQUIRE(bench.append(R"({"id":7})") == LARDER_OK);
  bench.settle();
  CHECK(bench.stored().at(0).child == "7");
}

TEST_CASE("a reading that C cannot send is refused and counted") {
  CBench bench;
  bench.power_on();
  CHECK(bench.append("{}") == LARDER_NOT_BEGUN);
  REQUIRE(bench.begin() == LARDER_OK);
  const auto append = [&](larder_describe_t describe) {
    return larder_append(bench.c->main, describe, "", LARDER_NOW);
  };
  CHECK(bench.append("{") == LARDER_BAD_JSON);
  CHECK(append([](larder_fields_t* fields, const void*) { larder_field_array(fields, "a"); }) ==
        LARDER_BAD_DESCRIPTION);
  CHECK(append([](larder_fields_t* fields, const void*) { larder_field_null(fields, nullptr); }) ==
        LARDER_BAD_DESCRIPTION);
  CHECK(append([](larder_fields_t* fields, const void*) {
          larder_field_text(fields, "a", std::string(3000, 'x').c_str(), 3000);
        }) == LARDER_TOO_LARGE);
  larder_count_refused(bench.c->main, 10);
  CHECK(larder_lane_stats(bench.c->main).refused == 15);
  CHECK(larder_outstanding(&bench.c->node) == 0);
}

TEST_CASE("begin names the mistakes that a C compiler lets through") {
  CBench bench;
  const auto refusal = [&] {
    bench.power_on();
    const larder_status_t status = bench.begin();
    CHECK(larder_format(&bench.c->node, &bench.settings) == status);
    larder_poll(&bench.c->node);
    CHECK(larder_health(&bench.c->node) == LARDER_STOPPED);
    return status;
  };
  const larder_ports_t whole = bench.ports;
  bench.ports.flash.erase = nullptr;
  CHECK(refusal() == LARDER_BAD_PORT);
  (bench.ports = whole).adapter.subscribe = nullptr;
  CHECK(refusal() == LARDER_BAD_PORT);
  (bench.ports = whole).board.entropy = nullptr;
  CHECK(refusal() == LARDER_BAD_PORT);
  bench.ports = whole;
  bench.settings.device = nullptr;
  CHECK(refusal() == LARDER_BAD_NAME);
  bench.settings = {};
  CHECK(refusal() == LARDER_NO_ENCODER);
}

TEST_CASE("C's names for statuses and health are the library's") {
  using larder::Status;
  const std::vector<std::pair<larder_status_t, Status>> statuses = {
      {LARDER_OK, Status::ok},
      {LARDER_END, Status::end},
      {LARDER_FULL, Status::full},
      {LARDER_TOO_LARGE, Status::too_large},
      {LARDER_BAD_JSON, Status::bad_json},
      {LARDER_BAD_NAME, Status::bad_name},
      {LARDER_BAD_CONFIG, Status::bad_config},
      {LARDER_BAD_GEOMETRY, Status::bad_geometry},
      {LARDER_NOT_BEGUN, Status::not_begun},
      {LARDER_BLANK, Status::blank},
      {LARDER_FOREIGN, Status::foreign},
      {LARDER_NEWER_FORMAT, Status::newer_format},
      {LARDER_OTHER_LAYOUT, Status::other_layout},
      {LARDER_FLASH_ERROR, Status::flash_error},
      {LARDER_BAD_DESCRIPTION, Status::bad_description},
      {LARDER_BUFFER_TOO_SMALL, Status::buffer_too_small},
      {LARDER_MAX_MESSAGE_TOO_SMALL, Status::max_message_too_small},
      {LARDER_LANE_ADDED_TWICE, Status::lane_added_twice},
      {LARDER_LANES_SHARE_NAME, Status::lanes_share_name},
      {LARDER_CANNOT_CONNECT, Status::cannot_connect},
      {LARDER_BAD_TOPIC, Status::bad_topic},
      {LARDER_ECHO_NEEDS_TOPIC, Status::echo_needs_topic},
      {LARDER_KEYS_TOO_LONG, Status::keys_too_long},
  };
  for (const auto& [in_c, status] : statuses) CHECK(std::string(larder_status_text(in_c)) == status.c_str());
  INFO("a status has been added to status.hpp, and not to c/status.h and this list");
  CHECK(std::string(Status(static_cast<Status::Code>(statuses.size())).c_str()) == "unknown status");

  using larder::Health;
  for (const auto& [in_c, health] : {std::pair{LARDER_STOPPED, Health::stopped},
                                     {LARDER_OFFLINE, Health::offline},
                                     {LARDER_CONNECTED, Health::connected},
                                     {LARDER_NO_RECEIPTS, Health::no_receipts},
                                     {LARDER_STUCK, Health::stuck},
                                     {LARDER_NO_ECHO, Health::no_echo},
                                     {LARDER_CLOCKS_DISAGREE, Health::clocks_disagree}}) {
    CHECK(std::string(larder_health_text(in_c)) == describe(health));
  }
}

TEST_CASE("C refuses a foreign region until it is formatted, and uses a port's optional functions") {
  CBench bench;
  std::fill(bench.memory.begin(), bench.memory.end(), uint8_t{0x5A});
  static bool can_sync;
  can_sync = true;
  bench.ports.flash.sync = [](void*) { return can_sync; };
  bench.ports.adapter.max_message = [](void*) { return uint32_t{400}; };
  bench.power_on();
  CHECK(bench.begin() == LARDER_FOREIGN);
  REQUIRE(larder_format(&bench.c->node, &bench.settings) == LARDER_OK);
  for (int i = 0; i < 30; ++i) REQUIRE(bench.append(R"({"level":12345})") == LARDER_OK);
  bench.settle();
  CHECK(bench.stored().size() == 30);
  for (const Packet& packet : bench.wire.sent) CHECK(packet.payload.size() < 400);
  can_sync = false;
  CHECK(bench.append("{}") == LARDER_FLASH_ERROR);
}

TEST_CASE("C sends plain readings to each lane's own topic, and frees them on their echo or PUBACK") {
  CBench bench;
  const larder_plain_keys_t keys = {"time", "n", nullptr, nullptr};
  const larder_lane_options_t options = {"doors", 0, 0, false, "site/doors"};
  const bool by_echo = GENERATE(true, false);
  larder_lane_memory_t memory;
  bench.settings.encoder = larder_plain_encoder("site/soil", &keys, true);
  bench.on_up = [&](const Packet& packet) {
    if (by_echo) bench.wire.down.push_back({bench.board.unix_ms() + 100, packet.topic, packet.payload});
    return false;
  };
  bench.power_on();
  larder_lane_t* const doors = larder_add_lane(&bench.c->node, &memory, &options, 2);
  CHECK(bench.begin() == LARDER_BAD_CONFIG);
  (by_echo ? larder_free_on_echo : larder_free_on_puback)(&bench.c->node);
  REQUIRE(bench.begin() == LARDER_OK);
  REQUIRE(larder_set_time(&bench.c->node, bench.board.unix_ms(), 100));
  const std::string front = R"({"time":)" + std::to_string(bench.board.unix_ms()) + R"(,"n":1,)";
  REQUIRE((bench.append(R"({"a":1})") == LARDER_OK && bench.append(R"({"b":2})", doors) == LARDER_OK));
  bench.settle();

  std::set<std::string> sent;
  for (const Packet& packet : bench.wire.sent)
    sent.insert(packet.topic + (packet.retain ? " kept " : " ") + packet.payload);
  CHECK(sent ==
        std::set<std::string>{"site/soil kept " + front + R"("a":1})", "site/doors kept " + front + R"("b":2})"});
}

TEST_CASE("C sends history apart, and keeps a stated rate") {
  CBench bench;
  bench.settings.encoder = larder_with_history(larder_plain_encoder("site/soil", nullptr, false), "site/history");
  bench.settings.max_per_minute = 20;
  bench.on_up = [](const Packet& /*packet*/) { return false; };
  bench.power_on();
  larder_free_on_puback(&bench.c->node);
  REQUIRE(bench.begin() == LARDER_OK);
  REQUIRE((bench.append(R"({"a":1})") == LARDER_OK && bench.append(R"({"a":2})") == LARDER_OK));
  bench.settle();

  const auto& sent = bench.wire.sent;
  REQUIRE(sent.size() == 2);
  CHECK(sent[0].topic + sent[0].payload == R"(site/soil{"seq":2,"a":2})");
  CHECK(sent[1].topic + sent[1].payload == R"(site/history{"seq":1,"a":1})");
  CHECK(sent[1].at_ms - sent[0].at_ms >= 3000);
}

TEST_CASE("C takes receipts on fixed topics") {
  CBench bench;
  bench.settings.topics = {"cloud/in", "cloud/out/#"};
  bench.on_up = [&](const Packet& packet) {
    CHECK(packet.topic == "cloud/in");
    bench.wire.down.push_back({bench.board.unix_ms() + 100, "cloud/out/7", receipt_for(packet.body())});
    return false;
  };
  bench.start();
  REQUIRE(bench.append("{}") == LARDER_OK);
  bench.settle();
  CHECK(larder_outstanding(&bench.c->node) == 0);
}

TEST_CASE("a command runs once in C, with its arguments") {
  CBench bench;
  bench.start();
  bench.settle();
  const std::string args = R"({"seconds":30,"flow":2.5,"slow":true,"note":"a\nb"})";
  CHECK(bench.outcome_of("a", args) == "done");
  const order_t order = bench.c->order;
  CHECK((order.seconds == 30 && order.flow == 2.5 && order.is_slow && order.has_note));
  CHECK((std::string(order.note) == "a\nb" && order.args == args));

  bench.start();
  bench.settle();
  CHECK(bench.outcome_of("a", args) == "done");
  CHECK(bench.c->order.runs == 0);
  CHECK(bench.outcome_of("b", R"({"seconds":3601})") == "failed");
  CHECK(bench.outcome_of("c", R"({"seconds":0})") == "failed");
  CHECK((bench.c->order.runs == 2 && bench.c->order.seconds == 0 && !bench.c->order.has_note));
}

TEST_CASE("wakes in C connect as their plan says") {
  CBench bench;
  larder_carry_t carry = {};
  larder_wake_plan_t plan = larder_default_wake_plan();
  plan.connect_every_s = 3 * plan.period_s;
  std::vector<bool> due;
  for (int i = 0; i < 4; ++i) {
    bench.settings.tick_ran_on = i != 0;
    bench.start();
    larder_wake_t wake;
    larder_wake_start(&wake, &bench.c->node, &carry, &plan);
    REQUIRE(bench.append("{}") == LARDER_OK);
    due.push_back(larder_wake_is_due(&wake));
    while (due.back() && larder_wake_poll(&wake)) bench.step();
    bench.board.advance(larder_wake_finish(&wake));
  }
  CHECK(due == std::vector<bool>{true, false, false, true});
  CHECK(bench.stored().size() == 4);
}

TEST_CASE("a hand-over in C holds its count of readings, and each has the time of its tick") {
  CBench bench;
  bench.settings.tick = {500, 100};
  bench.start();
  const int64_t first_ms = bench.board.unix_ms();
  for (int16_t i = 0; i < 3; ++i) {
    probe_t probe = {};
    probe.temp_c = i;
    CHECK(larder_handover_put(&bench.c->handover, &probe, bench.board.tick_ms()) == (i < 2));
    bench.board.advance(15 * second);
  }
  CHECK(larder_handover_drain(&bench.c->handover) == LARDER_OK);
  CHECK((larder_handover_turned_away(&bench.c->handover) == 1 && larder_totals(&bench.c->node).refused == 1));
  bench.settle();
  const auto readings = bench.stored();
  REQUIRE(readings.size() == 2);
  CHECK(json::parse(readings[1].payload)["temp_c"] == 0.1);
  CHECK(std::abs(readings[0].ts - first_ms) < 500);
  CHECK(readings[1].ts - readings[0].ts == 15 * second);
}

}  // namespace
}  // namespace device_bench
