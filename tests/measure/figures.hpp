// What the measurements of the receiver and its database share.
#pragma once

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <thread>

#include "support/crowd.hpp"

namespace larder::test {

using Figures = nlohmann::ordered_json;

template <typename Work>
double seconds_for(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double tenths(double value) { return std::round(value * 10) / 10; }

// One device that sends a reading every 50 ms, for as long as `goes_on`. Gives how long their receipts took.
inline Figures receipt_delays(int port, const std::function<bool()>& goes_on) {
  constexpr std::chrono::seconds patience{5};
  cli::MqttConnection device({{"127.0.0.1", port}, "quiet", false, {"larder/quiet/down/receipt"}});
  device.connect();
  while (device.state() == cli::MqttConnection::State::connecting) device.poll(std::chrono::milliseconds(20));
  double longest_s = 0;
  int64_t sent = 0;
  int64_t unanswered = 0;
  for (; goes_on(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    ++sent;
    const std::string its_range = fmt::format(R"("first":{},)", sent);
    const auto answers = [&](const cli::MqttMessage& receipt) {
      return receipt.payload.find(its_range) != std::string::npos;
    };
    longest_s = std::max(longest_s, seconds_for([&] {
                           device.publish("larder/quiet/up/data/main", crowd_batch(sent, sent, sent), 1);
                           for (const auto end = std::chrono::steady_clock::now() + patience;
                                std::chrono::steady_clock::now() < end;) {
                             const std::vector<cli::MqttMessage> receipts = device.poll(std::chrono::milliseconds(20));
                             if (std::any_of(receipts.begin(), receipts.end(), answers)) return;
                           }
                           ++unanswered;
                         }));
  }
  return {{"sent", sent}, {"unanswered", unanswered}, {"longest_ms", std::lround(1000 * longest_s)}};
}

}  // namespace larder::test
