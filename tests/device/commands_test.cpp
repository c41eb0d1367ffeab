// Commands from arrival to result: repeats, expiry, room, the clock, and bad messages.
#include "valve.hpp"

namespace device_bench {

using larder::Command;
using larder::CommandResult;

TEST_CASE("a command runs once, and its repeats get the outcome again, across reboots too") {
  Valve<> valve;
  valve.act = [](const Command& command) { return command.is("open") ? CommandResult::done : CommandResult::failed; };
  const int64_t expires = valve.now() + hour;
  for (int boots = 0; boots < 3; ++boots) {
    valve.boot();
    for (int copies = 0; copies < 2; ++copies) {
      REQUIRE(valve.ask("open", expires) == "done");
      REQUIRE(valve.ask("jam", expires) == "failed");
    }
  }
  valve.board.advance(2 * hour);
  REQUIRE(valve.ask("open", expires) == "done");
  REQUIRE(valve.runs == Texts{"open", "jam"});
  REQUIRE(valve.wire.sent.back().topic == "larder/valve-1/up/result");
  REQUIRE(valve.wire.sent.back().payload == R"({"id":"open","outcome":"done","crc":"8d12a5c7"})");
  REQUIRE_FALSE(valve.wire.sent.back().retain);
}

TEST_CASE("a command's handler runs from poll, and the client's callback touches neither flash nor client") {
  Valve<> valve;
  valve.boot();
  valve.node->set_time(valve.now());
  const auto before = std::make_tuple(valve.flash.counters().operations(), valve.wire.calls);
  valve.tell(command_text("a", valve.now() + hour));
  REQUIRE(valve.runs.empty());
  REQUIRE(before == std::make_tuple(valve.flash.counters().operations(), valve.wire.calls));
  REQUIRE_FALSE(valve.node->may_sleep());
  valve.node->poll();
  REQUIRE(valve.runs == Texts{"a"});
  REQUIRE(valve.node->may_sleep());
}

TEST_CASE("a command's handler may append a reading and poll the node while more commands come") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + hour;
  valve.act = [&](const Command& command) {
    if (command.is("b")) return CommandResult::failed;
    REQUIRE(valve.node->append(Soil{}) == larder::Status::ok);
    valve.tell(command_text("a", expires));
    valve.tell(command_text("b", expires));
    valve.node->poll();
    REQUIRE(valve.runs == Texts{"a"});
    REQUIRE(command.is("a"));
    return CommandResult::done;
  };
  valve.tell(command_text("a", expires));
  valve.run(second);
  REQUIRE(valve.take_results() == Texts{"done", "failed"});
  REQUIRE(valve.node->pending() == 1);
}

TEST_CASE("a plain function can handle commands") {
  Bench<> bench;
  std::unique_ptr<larder::Commands<>> commands;
  bench.before_begin = [&](auto& node) {
    commands = std::make_unique<larder::Commands<>>(node, [](const Command&) { return CommandResult::failed; });
  };
  bench.boot();
  bench.tell("command", command_text("a", bench.board.unix_ms() + hour));
  REQUIRE(bench.drain());
  REQUIRE(bench.wire.sent.back().body()["outcome"] == "failed");
}

TEST_CASE("commands that are made after begin run") {
  Bench<> bench;
  bench.boot();
  bench.take(1, second);
  larder::Commands<> commands(*bench.node, [](const Command&) { return CommandResult::done; });
  bench.run(second);
  bench.tell("command", command_text("a", bench.board.unix_ms() + hour));
  REQUIRE(bench.drain());
  CHECK(bench.wire.sent.back().body()["outcome"] == "done");
}

TEST_CASE("a command is unknown if power failed while it ran") {
  Valve<> valve;
  valve.boot();
  valve.act = [&](const Command&) {
    valve.flash.cut_power();
    return CommandResult::done;
  };
  const int64_t expires = valve.now() + hour;
  REQUIRE(valve.ask("a", expires).empty());
  valve.boot();
  REQUIRE(valve.ask("a", expires) == "unknown/interrupted");
  REQUIRE(valve.runs == Texts{"a"});
}

TEST_CASE("a burst of commands and repeats at wake waits for the time, and runs in order before the node may sleep") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + hour;
  REQUIRE(valve.ask("old", expires) == "done");
  valve.boot();
  for (int copies = 0; copies < 50; ++copies) {
    valve.tell(command_text("late", valve.now() - minute));
    for (const char* id : {"1", "2", "old", "3", "4", "5", "6"}) valve.tell(command_text(id, expires));
  }
  for (int polls = 0; polls < 100 && !valve.node->may_sleep(); ++polls) {
    valve.node->poll();
    valve.serve();
    valve.board.advance(10);
  }
  REQUIRE(valve.node->may_sleep());
  REQUIRE(valve.runs == Texts{"old", "1", "2", "3", "4", "5", "6"});
  REQUIRE(valve.take_results() == Texts{"done", "expired", "done", "done", "done", "done", "done", "done"});
  REQUIRE(valve.commands->ignored() == 0);
}

TEST_CASE("without a synced clock no command runs, the sender hears why, and the node may still sleep") {
  Valve<> valve;
  const bool was_synced = GENERATE(false, true);
  if (was_synced) {
    valve.boot();
    valve.node->set_time(valve.now());
  }
  valve.tells_time = false;
  valve.boot();
  valve.tell(command_text("a", valve.now() + hour));
  valve.run(5 * minute);
  REQUIRE(valve.runs.empty());
  REQUIRE(valve.take_results() == Texts{"busy/no_clock"});
  REQUIRE(valve.node->may_sleep());
  valve.node->set_time(valve.now());
  valve.run(second);
  REQUIRE(valve.take_results() == Texts{"done"});
}

TEST_CASE("a command runs only if it is unexpired wherever in the clock's error the true time lies") {
  const int64_t ahead_ms = GENERATE(-day, -4001, 0, 3999, 4000, 4001, 20000);
  Valve<> valve;
  valve.boot();
  valve.node->set_time(valve.now(), 4000);
  REQUIRE(valve.ask("a", valve.now() + ahead_ms) == (ahead_ms > 4000 ? "done" : "expired"));
  REQUIRE(valve.runs.size() == (ahead_ms > 4000 ? 1 : 0));
}

TEST_CASE("a command that expires while the one before it runs does not run") {
  Valve<> valve;
  valve.boot();
  valve.act = [&](const Command&) {
    valve.board.advance(minute);
    return CommandResult::done;
  };
  for (const char* id : {"a", "b"}) valve.tell(command_text(id, valve.now() + 30 * second));
  valve.run(2 * minute);
  REQUIRE(valve.take_results() == Texts{"done", "expired"});
}

TEST_CASE("an expired command stays expired when the time source steps back") {
  Valve<2> valve;
  valve.boot();
  const bool has_slot = GENERATE(true, false);
  if (!has_slot) REQUIRE(valve.ask("x", valve.now() + day) + valve.ask("y", valve.now() + day) == "donedone");
  const int64_t expires = valve.now() - minute;
  REQUIRE(valve.ask("a", expires) == "expired");
  valve.clock_step_ms = -hour;
  valve.boot();
  REQUIRE(valve.ask("a", expires) == (has_slot ? "expired" : "unknown/forgotten"));
  REQUIRE(valve.runs_of("a") == 0);
}

TEST_CASE("a command is busy until an id has expired beyond the clock's error") {
  Valve<2> valve;
  valve.boot();
  const int64_t expires = valve.now() + minute;
  REQUIRE(valve.ask("a", expires) == "done");
  REQUIRE(valve.ask("b", expires + hour) == "done");
  REQUIRE(valve.ask("c", expires + hour) == "busy/ids_full");
  const auto ask_at = [&](int64_t ms) {
    valve.board.advance(ms - valve.now());
    valve.node->set_time(valve.now(), 500);
    return valve.ask("c", expires + hour);
  };
  REQUIRE(ask_at(expires + 500) == "busy/ids_full");
  REQUIRE(ask_at(expires + 900) == "done");
  REQUIRE(valve.runs == Texts{"a", "b", "c"});
}

TEST_CASE("a forgotten command does not run again when the time source steps back") {
  Valve<1> valve;
  valve.boot();
  const int64_t expires = valve.now() + minute;
  REQUIRE(valve.ask("a", expires) == "done");
  valve.board.advance(hour);
  REQUIRE(valve.ask("b", valve.now() + minute) == "done");
  valve.clock_step_ms = -2 * hour;
  valve.boot();
  REQUIRE(valve.ask("a", expires) == "unknown/forgotten");
  REQUIRE(valve.runs == Texts{"a", "b"});
}

TEST_CASE("a command's id is kept until the latest expiry that it came with") {
  Valve<1> valve;
  valve.boot();
  const int64_t soon = valve.now() + minute;
  const int64_t later = valve.now() + day;
  valve.tell(command_text("a", soon));
  if (GENERATE(false, true)) valve.run(second);
  valve.tell(command_text("a", later));
  valve.tell(command_text("a", soon));
  valve.run(second);
  valve.take_results();
  valve.board.advance(hour);
  valve.boot();
  REQUIRE(valve.ask("b", later) == "busy/ids_full");
  REQUIRE(valve.ask("a", later) == "done");
  REQUIRE(valve.runs == Texts{"a"});
}

TEST_CASE("a repeat with an absurd expiry gets the outcome, and does not take the slot for good") {
  Valve<1> valve;
  valve.boot();
  REQUIRE(valve.ask("a", valve.now() + minute) == "done");
  CHECK(valve.ask("a", valve.now() * 1000) == "done");
  valve.board.advance(hour);
  CHECK(valve.ask("b", valve.now() + minute) == "done");
  CHECK(valve.runs_of("a") == 1);
}

TEST_CASE("a repeat long after the first expiry keeps its id until the new one") {
  Valve<1> valve;
  valve.boot();
  REQUIRE(valve.ask("a", valve.now() + minute) == "done");
  valve.board.advance(20 * day);
  CHECK(valve.ask("a", valve.now() + 20 * day) == "done");
  CHECK(valve.ask("b", valve.now() + minute) == "busy/ids_full");
  CHECK(valve.runs_of("a") == 1);
}

TEST_CASE("a long-lived command takes one slot, however often the flash goes round") {
  Valve<2> valve;
  valve.boot();
  const int64_t expires = valve.now() + 30 * day;
  REQUIRE(valve.ask("long", expires) == "done");
  for (int i = 0; i < 200; ++i) {
    REQUIRE(valve.ask(std::to_string(i), valve.now() + minute) == "done");
    valve.board.advance(2 * minute);
  }
  REQUIRE(valve.flash.erases_per_sector()[2] > 5);
  valve.boot();
  REQUIRE(valve.ask("long", expires) == "done");
  REQUIRE(valve.runs_of("long") == 1);
  REQUIRE(valve.ask("too long", valve.now() + 32 * day) == "busy/expiry_too_far");
  REQUIRE(valve.ask("microseconds", valve.now() * 1000) == "busy/expiry_too_far");
}

TEST_CASE("commands past the inbox's room are answered busy, and run when repeated") {
  Valve<> valve;
  valve.boot();
  const int64_t expires = valve.now() + hour;
  const auto tell_all = [&] {
    for (int i = 0; i < 30; ++i) valve.tell(command_text("command " + std::to_string(i), expires));
    valve.run(second);
  };
  tell_all();
  const Texts first = valve.take_results();
  REQUIRE(std::count(first.begin(), first.end(), "busy/inbox_full") > 0);
  REQUIRE(first.size() + valve.commands->ignored() == 30);
  for (int i = 0; i < 30; ++i) REQUIRE(valve.ask("command " + std::to_string(i), expires) == "done");
  REQUIRE(valve.runs.size() == 30);
}

TEST_CASE("a command's result waits for the connection") {
  Valve<> valve;
  valve.boot();
  valve.node->set_time(valve.now());
  valve.wire.reachable = false;
  REQUIRE(valve.ask("a", valve.now() + hour).empty());
  REQUIRE(valve.node->may_sleep());
  valve.wire.reachable = true;
  valve.run(minute);
  REQUIRE(valve.take_results() == Texts{"done"});
}

TEST_CASE("a malformed or oversized command never runs, and is answered if it has an id") {
  Valve<> valve;
  valve.boot();
  const std::string expires = R"("expires":)" + std::to_string(valve.now() + hour);
  for (const std::string& rest :
       Texts{R"("name":"x")", expires, expires + R"(,"name":7)", expires + R"(,"name":"x\u0000y")",
             expires + R"(,"name":"x","args":[])", R"("expires":"soon","name":"x")", R"("expires":1.5,"name":"x")"}) {
    CAPTURE(rest);
    REQUIRE(valve.ask(R"({"id":"a",)" + rest + "}") == "failed/malformed");
  }
  const std::string rest = expires + R"(,"name":"x")";
  for (const size_t size : {size_t{700}, size_t{70000}}) {
    REQUIRE(valve.ask(R"({"id":"a",)" + rest + R"(,"args":{"t":")" + std::string(size, 't') + R"("}})") ==
            "failed/too_large");
  }
  const Texts unanswerable = {"",
                              "open",
                              "[]",
                              "{" + rest + "}",
                              R"({"id":7,)" + rest + "}",
                              R"({"id":"",)" + rest + "}",
                              R"({"id":"a",)" + rest,
                              "{\"id\":\"\xFF\"," + rest + "}",
                              R"({"id":")" + std::string(65, 'i') + "\"," + rest + "}"};
  for (const std::string& payload : unanswerable) REQUIRE(valve.ask(payload).empty());
  REQUIRE(valve.commands->ignored() == unanswerable.size());
  REQUIRE(valve.runs.empty());
  REQUIRE(valve.ask(" {\r\n" + rest + R"(, "from":{"id":"b"}, "args":null, "id":"a"} )") == "done");
  REQUIRE(valve.ask(R"({"id":"a"})") == "done");
}

TEST_CASE("a command's id and name are text, however they are escaped") {
  Valve<> valve;
  valve.boot();
  const std::string text = GENERATE(as<std::string>(), R"(","outcome":"x\)", "灌漑/é\n\t#🌱", std::string(64, 'i'));
  const json command = json::parse(command_text(text, valve.now() + hour));
  for (const bool ascii_only : {false, true}) {
    valve.tell(command.dump(-1, ' ', ascii_only));
    valve.run(second);
    REQUIRE(std::exchange(valve.results, {}).at(0) == json{{"id", text}, {"outcome", "done"}});
  }
  REQUIRE(valve.runs == Texts{text});
}

TEST_CASE("a command's result waits for a client that is behind, but does not keep the node awake for good") {
  Valve<> valve;
  valve.boot();
  valve.node->set_time(valve.now());
  valve.wire.is_behind = true;
  REQUIRE(valve.ask("a", valve.now() + hour).empty());
  REQUIRE_FALSE(valve.node->may_sleep());
  valve.wire.is_behind = false;
  valve.run(100);
  REQUIRE(valve.take_results() == Texts{"done"});
  valve.wire.is_behind = true;
  valve.tell(command_text("b", valve.now() + hour));
  valve.run(11 * second);
  REQUIRE(valve.node->may_sleep());
}

}  // namespace device_bench
