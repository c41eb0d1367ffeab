// A client's task, the node's and a third of the application's, under ThreadSanitizer, which fails the run on any race.
// It does without Catch2, which would have to be compiled a second time.
#include <future>
#include <iostream>
#include <larder/testing/adapter_conformance.hpp>

#include "adapters/subjects/esp_mqtt.hpp"
#include "adapters/subjects/lwip_mqtt.hpp"

namespace {

using larder::testing::adapter_rules::expect;
using Bench = larder::testing::AdapterBenchFor<larder::test::EspSubject>;

std::string numbered_command(size_t n) { return std::to_string(n) + std::string(n * 37 % 1100, '.'); }

// Calls no function of the client's, whose lock would order the two tasks and hide a race in the mailbox.
void stream_commands() {
  Bench bench;
  expect(bench.connect(), "it does not connect");
  constexpr size_t count = 600;
  for (size_t n = 0; n < count; ++n) {
    bench.broker().send({bench.topic("down/command"), numbered_command(n), 1});
    if (n % 2 == 0) bench.until([] { return false; }, std::chrono::milliseconds(1));
  }
  expect(
      bench.until([&] { return bench.received("down/command").size() + bench.subject().adapter().dropped() == count; }),
      "a command is neither handed over nor counted as dropped");
  size_t least = 0;
  for (const std::string& payload : bench.received("down/command")) {
    const size_t n = std::stoul(payload);
    expect(n >= least && payload == numbered_command(n), "a command is altered or out of order");
    least = n + 1;
  }
  expect(least != 0, "every command is dropped");
}

void publish_from_two_tasks() {
  Bench bench;
  expect(bench.connect(), "it does not connect");
  std::vector<uint32_t> tags;
  for (uint32_t tag = 1; tag <= 50; ++tag) {
    const auto application = std::async(std::launch::async, [client = bench.subject().client()] {
      for (int i = 0; i < 4; ++i) esp_mqtt_client_publish(client, "own/up", "mine", 0, 1, 0);
    });
    tags.push_back(tag);
    expect(bench.until([&] { return bench.publish("batch", tag); }) &&
               bench.until([&] { return bench.pubacks() == tags; }),
           "a PUBACK is missed, or taken for another");
  }
}

// The rules in which the tcpip thread hands something over. The adapters' suite has the rest, under NO_SYS.
void share_lwip_with_its_thread() {
  using namespace larder::testing::adapter_rules;
  for (const auto rule : {keeps_nothing_while_down, hands_over_whole, takes_a_receipt_behind_a_burst, leaves_cleanly,
                          reports_pubacks, piles_nothing_up})
    rule(*std::make_unique<larder::testing::AdapterBenchFor<larder::test::LwipThreadSubject>>());
}

}  // namespace

int main() try {
  stream_commands();
  publish_from_two_tasks();
  share_lwip_with_its_thread();
  const std::vector<std::string> faults = larder::testing::check_adapter<larder::test::EspSubject>();
  for (const std::string& fault : faults) std::cerr << fault << '\n';
  return faults.empty() ? 0 : 1;
} catch (const std::exception& fault) {
  std::cerr << fault.what() << '\n';
  return 1;
}
