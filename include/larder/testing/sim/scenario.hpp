// A fleet and all that goes wrong with it. docs/firmware/simulator.md gives the key in a scenario file for each member.
#pragma once

#include <string>
#include <vector>
#include "../../clock/tick_quality.hpp"
#include "../../flash/contract.hpp"
#include "../../pacing/pace.hpp"
#include "../spells.hpp"
#include "../virtual_receiver.hpp"

namespace larder::sim {

using testing::SpellOptions;

// The plain ones have no receiver, and free a reading on the broker's word.
enum class Wire { json, compact, plain_puback, plain_echo };

struct LanePlan {
  std::string name = "main";
  int64_t every_ms = 300'000;
  uint32_t sectors = 2;  // the first lane has what the others leave
  uint32_t max_age_s = 0;
  int8_t priority = 0;
  bool drop_oldest = false;
  bool mixed = false;      // two structs, JSON and bytes, at random
  double large_share = 0;  // of readings that are JSON of half `large_bytes` to all of it
  uint32_t large_bytes = 1024;
};

// A clock that is wrong for a while, again and again.
struct WrongClock {
  SpellOptions spells;
  int64_t offset_ms = 0;
};

// A fault that hits a share of the messages or readings for a while, again and again.
struct PartialFault {
  SpellOptions spells;
  double share = 1;
};

struct DevicePlan {
  [[nodiscard]] bool is_plain() const { return wire == Wire::plain_puback || wire == Wire::plain_echo; }

  FlashGeometry flash = {4096, 64, 1, 0xFF};
  bool encrypted = false;
  bool has_ecc = false;  // what a cut tore cannot be read
  Wire wire = Wire::json;
  bool has_history = false;  // a plain wire has a topic for all but the newest reading
  uint32_t children = 0;     // sensors behind it, which take most of its readings
  uint32_t buffer_bytes = 4096;
  uint32_t max_message = 0;    // what the firmware is told of the broker's limit
  int64_t awake_ms = 0;        // the longest wake of a device that sleeps between readings; 0 if it never sleeps
  bool carry = true;           // one that sleeps does so with larder::Wake, and keeps a Carry
  bool tick_restarts = false;  // at each wake, as on an ESP8266
  std::vector<LanePlan> lanes = {LanePlan()};
  SpellOptions power_cuts;
  SpellOptions flash_cuts;
  SpellOptions brown_outs;
  SpellOptions updates;
  SpellOptions rollbacks;
};

struct ClockPlan {
  TickQuality declared = rc_tick();
  int32_t drift_ppm = 0;
  uint32_t wander_ppm = 0;
  uint32_t first_tick_ms = 0;
  int64_t own_source_every_ms = 0;
  WrongClock own_source_wrong;
  SpellOptions tick_stops;
};

struct LinkPlan {
  uint32_t round_trip_ms = 200;
  uint32_t jitter_ms = 0;
  int64_t uplink_bits_per_s = 0;
  int64_t downlink_bits_per_s = 0;
  SpellOptions stalls;
  SpellOptions outages;
  SpellOptions resets;
  PartialFault noise;
};

// A receiver and its database.
struct ReceiverPlan {
  testing::ReceiverOptions options;
  WrongClock wrong_clock;
  SpellOptions absences;
  PartialFault failing_rows;  // the database fails on new readings, always on the same values
  SpellOptions restores;      // a backup is taken as each begins, and put back as it ends
};

struct Outage {
  int64_t from_ms;
  int64_t to_ms;
};

struct Scenario {
  uint32_t devices = 1;
  int64_t duration_ms = 86'400'000;
  // After that and healing. It is eight heartbeats: a device that has done nothing for so long never will.
  int64_t patience_ms = 7'200'000;
  Pace pace = field_pace();
  bool qos_1 = false;
  std::vector<Outage> outages;  // of the whole fleet: in order, apart, and within the duration
  DevicePlan device;
  ClockPlan clock;
  LinkPlan link;
  testing::BrokerOptions broker;
  SpellOptions broker_restarts;
  std::vector<ReceiverPlan> receivers = {ReceiverPlan()};  // one or two
};

}  // namespace larder::sim
