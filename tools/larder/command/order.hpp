// One command as it goes on the wire, checked against what a device accepts.
#pragma once

#include <cstdint>
#include <string>

#include "command/command.hpp"

namespace larder::cli {

struct CommandOrder {
  std::string id;
  std::int64_t expires_ms = 0;
  std::string payload;
  std::string command_topic;
  std::string result_topic;
  std::string link_topic;
  size_t prefix_size = 0;  // of each topic, with the slash: what a checksum does not cover

  // Of the MQTT 3.1.1 packet that the device gets.
  [[nodiscard]] size_t packet_size() const;
};

// Throws Failure, naming the option at fault.
CommandOrder compose_order(const CommandOptions& options, std::int64_t now_ms);

// PREFIX/DEVICE/. Throws Failure, naming the option at fault.
std::string device_root(const std::string& prefix, const std::string& device);

// 16 random hex digits.
std::string random_hex_id();

}  // namespace larder::cli
