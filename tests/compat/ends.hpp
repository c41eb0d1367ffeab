// The two ends of the wire, in types that belong to no release.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

namespace compat {

struct Packet {
  std::string topic;
  std::string payload;
};
using Packets = std::vector<Packet>;

// A chip of 32 sectors of 4 KiB, which outlives the firmware.
struct Flash {
  std::function<bool(uint32_t, void*, size_t)> read;
  std::function<bool(uint32_t, const void*, size_t)> program;
  std::function<bool(uint32_t)> erase;
  uint16_t unit = 1;
};

enum class Wire { json, compact };

// All that firmware can see of the world.
struct Surroundings {
  uint32_t tick_ms = 0;
  bool is_online = true;
  Packets arrived;
  Packets sent;
  int commands_run = 0;
};

class Firmware {
 public:
  virtual ~Firmware() = default;
  virtual bool append(const std::string& json) = 0;
  virtual void poll() = 0;
  [[nodiscard]] virtual uint32_t pending() const = 0;
};

// Firmware with a struct, a second lane and commands.
class Controller {
 public:
  virtual ~Controller() = default;
  virtual std::string begin() = 0;  // the status, in words
  virtual bool append(uint32_t number) = 0;
  virtual bool append_to_log(const std::string& json) = 0;
  virtual void poll() = 0;
};

struct Row {
  std::string values;
  int64_t ts = 0;
  bool is_synced = false;

  friend bool operator==(const Row& a, const Row& b) {
    return std::tie(a.values, a.ts, a.is_synced) == std::tie(b.values, b.ts, b.is_synced);
  }
};

struct Contents {
  std::map<int64_t, Row> rows;  // by seq
  int64_t conflicts = 0;
  int64_t malformed = 0;  // messages
};

class Backend {
 public:
  virtual ~Backend() = default;
  // Returns the replies.
  virtual Packets handle(const Packet& packet, int64_t unix_ms) = 0;
  [[nodiscard]] virtual Contents contents() const = 0;
};

struct Release {
  std::unique_ptr<Firmware> (*make_firmware)(Surroundings&, Wire);
  std::unique_ptr<Backend> (*make_receiver)();
  std::unique_ptr<Controller> (*make_controller)(Surroundings&, const Flash&);
};

Release this_release();
Release first_release();   // 0.1.0, which has only the JSON wire
Release second_release();  // 0.2.0

}  // namespace compat
