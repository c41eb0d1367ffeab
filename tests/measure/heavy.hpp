// A quiet device's receipts and the receiver's memory, under a cap of 256 MB, beside messages that are costly to store.
#pragma once

#include <deque>
#include <future>

#include "measure/figures.hpp"
#include "rig/broker.hpp"
#include "support/bombs.hpp"
#include "support/scratch.hpp"
#include "support/usage.hpp"

namespace larder::test {

struct HeavyLoad {
  const char* name;
  std::uint32_t messages;
  std::function<cli::MqttMessage(std::uint32_t n)> message;
};

inline std::string repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

inline std::string batch_of_one(const std::string& values) {
  return R"({"v":1,"stream":"s","first":1,"last":1,"token":"t","records":[{"seq":1,"values":)" + values + "}]}";
}

inline std::vector<HeavyLoad> heavy_loads() {
  const std::string huge = shape_of_size(65'000);
  const std::string nested = "{\"a\":" + repeated("[", 14) + repeated("[],", 1300) + "[]" + repeated("]", 14) + '}';
  const std::string numbers = "{\"a\":[" + repeated("0,", 2'000'000);
  const auto under = [](std::uint32_t ids, const std::string& shape, std::uint8_t records) {
    return [=](std::uint32_t n) {
      return cli::MqttMessage{crowd_topic(n % ids),
                              repeating_batch(shape, n < ids, 1 + n * records, n < ids && ids < 1000 ? 1 : records)};
    };
  };
  const auto on_lanes = [huge](std::uint32_t n) {
    return cli::MqttMessage{fmt::format("larder/wide/up/data/lane-{}", n), repeating_batch(huge, n == 0, 1, 1)};
  };
  const auto conflicting = [numbers](std::uint32_t n) {
    return cli::MqttMessage{crowd_topic(n % 10), batch_of_one(numbers + std::to_string(n) + "]}")};
  };
  return {{"one_id", 101, under(1, huge, 63)},
          {"300_ids", 900, under(300, huge, 63)},
          {"5000_ids_nested", 5000, under(5000, nested, 255)},
          {"5000_ids_with_shapes", 5000, under(5000, huge, 1)},
          {"5000_lanes", 5000, on_lanes},
          {"json_of_4_mb", 100, conflicting}};
}

inline Figures beside(const HeavyLoad& load, const std::string& program, const char* broker_settings) {
  const Scratch folder;
  rig::Broker broker(folder.path(), broker_settings);
  broker.start();
  rig::Child receiver(folder.path(), "receiver",
                      {"/bin/sh", "-c", R"(ulimit -v 250000; exec "$0" "$@")", program, "receive", "--broker",
                       broker.url(), "--db", "heavy.db"});
  receiver.await_log("subscribed to");
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(8);
  const auto goes_on = [end] { return std::chrono::steady_clock::now() < end; };
  std::future<std::uint32_t> sender = std::async(std::launch::async, [&] {
    cli::MqttConnection devices({{"127.0.0.1", broker.port()}, "heavy", false, {}});
    devices.connect();
    while (devices.state() == cli::MqttConnection::State::connecting) devices.poll(std::chrono::milliseconds(20));
    std::deque<int> unacknowledged;
    std::uint32_t sent = 0;
    while (goes_on()) {
      while (sent < load.messages && unacknowledged.size() < 20)
        unacknowledged.push_back(devices.publish_for_ack(load.message(sent++)));
      devices.poll(std::chrono::milliseconds(5));
      while (!unacknowledged.empty() && !devices.awaits_ack(unacknowledged.front())) unacknowledged.pop_front();
    }
    return sent;
  });
  Figures figures = receipt_delays(broker.port(), goes_on);
  figures["heavy_messages"] = sender.get();
  figures["receiver_mib"] = receiver.running() ? Figures(tenths(peak_memory_mib(receiver.pid()))) : Figures("died");
  return figures;
}

inline Figures measure_heavy_loads(const std::string& program, const char* broker_settings) {
  Figures figures;
  for (const HeavyLoad& load : heavy_loads()) figures[load.name] = beside(load, program, broker_settings);
  return {{"heavy", figures}};
}

}  // namespace larder::test
