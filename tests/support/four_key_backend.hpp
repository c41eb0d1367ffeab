// The least that a backend must do: a broker rule or a flow that echoes four keys, and answers nothing else.
#pragma once

#include <nlohmann/json.hpp>

#include "rig/probe.hpp"

namespace larder::test {

// For the main lane of sensor-1.
class FourKeyBackend {
 public:
  explicit FourKeyBackend(int port) : probe_(port, {"larder/+/up/data/+"}) { probe_.await_ready(); }

  void answer() {
    for (const auto& batches = probe_.payloads("larder/sensor-1/up/data/main"); answered_ < batches.size();) {
      const auto batch = nlohmann::json::parse(batches[answered_++]);
      for (const auto& record : batch.at("records"))
        readings[record.at("seq")] = {{"ts", record.at("ts")}, {"values", record.at("values")}};
      nlohmann::json receipt;
      for (const char* key : {"stream", "first", "last", "token"}) receipt[key] = batch.at(key);
      probe_.publish("larder/sensor-1/down/receipt", receipt.dump());
    }
  }

  std::map<uint64_t, nlohmann::json> readings;

 private:
  rig::Probe probe_;
  size_t answered_ = 0;
};

}  // namespace larder::test
