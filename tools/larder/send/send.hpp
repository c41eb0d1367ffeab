// `larder send`: the device library on Linux, fed with JSON Lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/broker.hpp"

namespace larder::cli {

struct SendOptions {
  BrokerOptions broker;
  std::string device;
  std::string journal;
  std::string input = "-";
  std::string follow;
  std::vector<std::string> topics;
  BrokerOptions local_broker{"mqtt://localhost:1883", {}, "", ""};
  std::string child_key;
  uint32_t interval_s = 0;
  std::string prefix = "larder";
  std::string pace = "field";
  std::string wire = "json";
  std::string time_key;
  std::string time_zone;
  int64_t journal_size = int64_t{16} << 20;
  uint32_t max_message = 0;
  std::optional<double> timeout_s;
  bool live = false;
  bool mqtt5 = false;
  bool no_retain = false;
  bool echo = false;
  bool adopt_pending = false;
};

// Seconds, or an age such as 1d. Throws Failure.
uint32_t parse_interval(const std::string& text);

// Returns the exit status: EX_OK, EX_DATAERR or EX_TEMPFAIL. Throws Failure.
int run_send(const SendOptions& given);

}  // namespace larder::cli
