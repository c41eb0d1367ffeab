// Checks an adapter, with its client, against the contract in larder/mqtt/adapter.hpp. It needs no test framework and
// no broker. adapter_bench.hpp says what a `Subject` is.
//
//   for (const std::string& fault : larder::testing::check_adapter<Subject>()) std::puts(fault.c_str());
#pragma once

#include <stdexcept>

#include "adapter_bench.hpp"

namespace larder::testing {
namespace adapter_rules {

using Payloads = std::vector<std::string>;

struct Broken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void expect(bool holds, const char* fault) {
  if (!holds) throw Broken(fault);
}

inline void come_up(AdapterBench& bench) { expect(bench.connect(), "poll() does not report a connection as up"); }

inline void lose_connection(AdapterBench& bench) {
  bench.broker().hang_up();
  expect(bench.until([&] { return bench.state() != LinkState::up; }), "poll() does not report that a connection ended");
  bench.disconnect();
  bench.until([&] { return bench.state() == LinkState::down; }, std::chrono::seconds(5));
}

// Whatever the client had for the broker has arrived once this returns.
inline void flush(AdapterBench& bench) {
  expect(bench.until([&] { return bench.publish("end"); }), "publish() goes on refusing on a sound connection");
  expect(bench.until([&] {
    const auto messages = bench.broker().heard().messages;
    return std::any_of(messages.begin(), messages.end(), [](const auto& message) { return message.payload == "end"; });
  }),
         "a message on a sound connection does not arrive");
}

inline std::string longest_receipt() {
  return R"({"stream":"5c1e9a40d2b37f08","first":4294967290,"last":4294967294,"token":"7f3a017f",)"
         R"("through":4294967294,"now":1767484800123,"others":1,"in_time":1,"crc":"0a1b2c3d"})";
}

// Every byte value but a few, and a zero first, as the compact wire may have.
inline std::string bytes(size_t size) {
  std::string payload;
  while (payload.size() < size) payload += static_cast<char>(payload.size() % 251);
  return payload;
}

inline void keeps_nothing_while_down(AdapterBench& bench) {
  expect(bench.poll() != LinkState::up, "poll() reports up before there is a connection");
  expect(!bench.subscribe() && !bench.publish("early"), "a call succeeds before there is a connection");
  come_up(bench);
  lose_connection(bench);
  expect(!bench.publish("offline"), "publish() succeeds after the connection has ended");
  come_up(bench);
  flush(bench);
  expect(bench.broker().heard().messages.size() == 1, "a refused message is sent on the next connection");
}

inline void publishes_whole(AdapterBench& bench) {
  come_up(bench);
  expect(bench.within_limit(250) == 250, "limits() leaves no room for a batch of 250 bytes with its topic");
  size_t count = 0;
  for (const size_t size : {0U, 1U, 250U, 1024U, 4096U, 16384U}) {
    const std::string payload = bytes(bench.within_limit(size));
    const bool retain = count % 2 != 0;
    expect(bench.publish(payload, 0, retain),
           "publish() refuses a message within 16 KiB and limits() on an idle connection");
    expect(bench.until_heard(++count), "a message on a sound connection does not arrive");
    const auto heard = bench.broker().heard().messages.back();
    expect(heard.topic == bench.topic("up/data/main") && heard.payload == payload, "a message arrives altered");
    expect(heard.retain == retain, "the retain flag is not passed on");
  }
}

inline void hands_over_whole(AdapterBench& bench) {
  come_up(bench);
  expect(bench.subscribe() && bench.until([&] { return !bench.broker().heard().subscriptions.empty(); }),
         "subscribe() does not subscribe");
  const auto subscription = bench.broker().heard().subscriptions[0];
  expect(subscription.topic == bench.topic("down/+") && subscription.qos == 1, "the filter is not taken at QoS 1");
  const std::string command = R"({"id":"a","expires":1767484800123,"name":"open"})";
  bench.broker().send({bench.topic("down/command"), command, 1});
  bench.broker().send({bench.topic("down/receipt"), longest_receipt()});
  bench.broker().send({bench.topic("down/time"), bytes(12)});
  bench.until([&] { return !bench.received("down/time").empty(); }, std::chrono::seconds(10));
  flush(bench);
  expect(bench.received("down/receipt") == Payloads{longest_receipt()}, "a receipt is not handed over, whole and once");
  expect(bench.received("down/command") == Payloads{command}, "a command is not handed over, whole and once");
  expect(bench.received("down/time") == Payloads{bytes(12)}, "an answer with a zero byte is not handed over whole");
}

// The size is more than a receipt's, so a client with a small buffer has to make room.
inline void hands_over_an_echo(AdapterBench& bench) {
  come_up(bench);
  const std::string payload(bench.within_limit(900), 'e');
  if (!bench.publish(payload)) return;  // another rule reports that
  bench.broker().send({bench.topic("up/data/main"), payload});
  bench.broker().send({bench.topic("up/data/main"), "last"});
  bench.until([&] { return bench.echoes_of("last") != 0; }, std::chrono::seconds(10));
  expect(bench.echoes_of(payload) == 1, "the echo of a message of 900 bytes is not handed over, whole and once");
}

inline void takes_a_receipt_behind_a_burst(AdapterBench& bench) {
  ScriptedBroker::Script script;
  script.queued.assign(100, {bench.topic("down/command"), std::string(120, 'c'), 1});
  script.queued.insert(script.queued.end(), 100, {"application/own", std::string(120, 'a')});
  script.queued.push_back({bench.topic("down/receipt"), longest_receipt()});
  bench.broker().follow(script);
  bench.start_connecting();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));  // for a client with a task of its own to get ahead
  expect(bench.until([&] { return !bench.received("down/receipt").empty(); }), "other messages crowd out a receipt");
  expect(!bench.received("down/command").empty(), "commands that come before subscribe() are dropped");
}

inline void refuses_when_behind(AdapterBench& bench) {
  come_up(bench);
  bench.broker().follow({false, true, 0, {}});
  const std::string payload(std::max<size_t>(bench.within_limit(16000), 250), 'x');
  const size_t too_much = 32000000;
  size_t taken = 0;
  for (; taken < too_much && bench.publish(payload); taken += payload.size()) bench.poll();
  bench.broker().follow({});
  expect(taken < too_much, "publish() takes 32 MB for a broker that reads nothing");
  if (bench.poll() != LinkState::up) return;
  flush(bench);
  for (const auto& message : bench.broker().heard().messages) {
    expect(message.payload == payload || message.payload == "end", "a packet is left half written");
  }
}

inline void opens_the_session(AdapterBench& bench) {
  come_up(bench);
  const ScriptedBroker::Heard heard = bench.broker().heard();
  expect(heard.client_id == bench.device(), "the client id is not the session's");
  expect(!heard.clean_session, "the session is not persistent");
  expect(heard.keep_alive_s == AdapterBench::keep_alive_s, "the keep-alive is not the session's");
  expect(heard.will.topic == bench.topic("up/link") && heard.will.payload == AdapterBench::will_payload &&
             heard.will.retain,
         "the will is not the session's, retained");
}

inline void leaves_cleanly(AdapterBench& bench) {
  expect(bench.connect(false) && bench.broker().heard().will.topic.empty(), "a session without a will does not open");
  expect(bench.publish("sleeping"), "publish() refuses a message on an idle connection");
  bench.disconnect();
  expect(bench.poll() != LinkState::up, "poll() reports up after disconnect()");
  expect(bench.until([&] { return bench.broker().heard().said_goodbye; }), "disconnect() sends no DISCONNECT");
  expect(bench.broker().heard().messages.size() == 1, "disconnect() drops the message just before it");
  expect(bench.until(LinkState::down) && bench.connect(false), "it cannot connect again after disconnect()");
}

inline void reports_a_refusal(AdapterBench& bench) {
  bench.broker().follow({true, true, 5, {}});
  bench.start_connecting();
  expect(bench.until([&] { return bench.state() != LinkState::connecting; }) && bench.state() == LinkState::down,
         "a refused connection is not reported as down");
  bench.disconnect();
  bench.broker().follow({});
  expect(bench.connect(), "it cannot connect after a refusal");
}

inline void reports_pubacks(AdapterBench& bench) {
  bench.broker().follow({true, false, 0, {}});
  come_up(bench);
  expect(bench.publish("a", 0xA0000001) && bench.publish("b") && bench.publish("c", 7) && bench.until_heard(3),
         "two tagged messages cannot be in flight");
  const auto messages = bench.broker().heard().messages;
  expect(messages[0].qos == 1 && messages[2].qos == 1, "a tagged message is not sent at QoS 1");
  flush(bench);
  expect(bench.pubacks().empty(), "a PUBACK is reported that the broker has not sent");
  bench.broker().acknowledge(messages[0].id);
  bench.broker().acknowledge(messages[2].id);
  bench.until([&] { return bench.pubacks().size() >= 2; });
  expect(bench.pubacks() == std::vector<uint32_t>{0xA0000001, 7}, "PUBACKs are not reported by their tags");
}

// Some clients cannot be made to forget a message at QoS 1, so a few may come again.
inline void piles_nothing_up(AdapterBench& bench) {
  bench.broker().follow({true, false, 0, {}});
  uint32_t tag = 0;
  for (int connection = 0; connection < 5; ++connection) {
    come_up(bench);
    for (int i = 0; i < 40; ++i, bench.poll()) bench.publish(std::string(bench.within_limit(1000), 'x'), ++tag);
    lose_connection(bench);
  }
  bench.broker().follow({});
  come_up(bench);
  expect(bench.until([&] { return bench.publish("fresh", ++tag); }) &&
             bench.until([&] { return !bench.pubacks().empty() && bench.pubacks().back() == tag; }),
         "messages that were never acknowledged leave no room for a new one");
  expect(bench.broker().heard().messages.size() <= 32, "unacknowledged messages pile up in the client");
}

}  // namespace adapter_rules

// Returns one sentence for each rule that the adapter breaks. It takes a few seconds, and up to half a minute more for
// each broken rule.
template <class Subject>
std::vector<std::string> check_adapter() {
  using namespace adapter_rules;
  using Traits = typename AdapterBenchFor<Subject>::Traits;
  std::vector<void (*)(AdapterBench&)> rules = {
      keeps_nothing_while_down,       publishes_whole,    hands_over_whole, hands_over_an_echo,
      takes_a_receipt_behind_a_burst, refuses_when_behind};
  if (Traits::can_connect) rules.insert(rules.end(), {opens_the_session, leaves_cleanly, reports_a_refusal});
  if (Traits::shows_puback) rules.insert(rules.end(), {reports_pubacks, piles_nothing_up});
  std::vector<std::string> faults;
  for (const auto rule : rules) {
    try {
      rule(*std::make_unique<AdapterBenchFor<Subject>>(rule == hands_over_an_echo));
    } catch (const Broken& broken) {
      faults.emplace_back(broken.what());
    }
  }
  return faults;
}

}  // namespace larder::testing
