// The host's end of the sensor in emulated/sensor.cpp: its MQTT client, and a record of what it was asked and answered.
#pragma once

#include <map>
#include <optional>
#include <sstream>

#include "common/mqtt_connection.hpp"
#include "emulated/escape.hpp"
#include "emulator.hpp"
#include "support/test_rig.hpp"

namespace larder::test {

struct Offer {
  int64_t asked_ms = 0;
  int64_t answered_ms = 0;
  uint32_t seq = 0;  // 0 unless it was accepted
  bool refused = false;
};

struct SensorRecord {
  std::map<uint32_t, Offer> offers;   // by the reading's number; a reset can leave one unanswered
  std::map<std::string, int> resets;  // by the fuse that caused them
  uint32_t accepted = 0;
  std::optional<uint32_t> idle_head;
  uint32_t wear = 0;
};

class Bridge {
 public:
  // The connection outlasts the sensor's resets, so answers meant for one boot reach the next.
  Bridge(Emulator& emulator, int broker_port)
      : emulator_(emulator), mqtt_({{"127.0.0.1", broker_port}, "bridge", false, {filter}}) {
    mqtt_.connect();
    REQUIRE(rig::eventually([this] {
      mqtt_.poll(std::chrono::milliseconds(0));
      return mqtt_.state() == cli::MqttConnection::State::ready;
    }));
  }

  // While it is down, messages vanish in both directions and the sensor is not told.
  void set_link(bool is_up) { is_up_ = is_up; }
  [[nodiscard]] const SensorRecord& record() const { return record_; }

  // Asks for a new reading, unless the last is still to be answered.
  void offer() {
    if (is_waiting_) return;
    const auto n = static_cast<uint32_t>(record_.offers.size() + 1);
    record_.offers[n].asked_ms = unix_now_ms();
    emulator_.tell("take " + std::to_string(n));
    is_waiting_ = true;
  }

  void pump() {
    for (const std::string& line : emulator_.hear()) {
      const auto [word, rest] = split_word(line);
      act_on(word, rest);
    }
    for (const cli::MqttMessage& message : mqtt_.poll(std::chrono::milliseconds(0))) {
      std::string line = "message " + message.topic + ' ';
      for (const char byte : message.payload) escape(byte, [&line](char letter) { line += letter; });
      if (is_up_) emulator_.tell(line);
    }
  }

 private:
  static constexpr const char* filter = "larder/sensor-1/down/+";

  void act_on(const std::string& word, const std::string& rest) {
    uint32_t first = 0;
    uint32_t second = 0;
    std::istringstream(rest) >> first >> second;
    if (word == "boot") {
      if (!fuse_.empty()) ++record_.resets[fuse_];
      fuse_ = rest;
      is_waiting_ = false;
    } else if (word == "subscribe") {
      REQUIRE(rest == filter);
    } else if (word == "publish") {
      auto [topic, payload] = split_word(rest);
      payload.resize(unescape(payload.data()));
      if (is_up_) REQUIRE(mqtt_.publish(topic, payload));
    } else if (word == "accepted" || word == "refused") {
      note_answer(record_.offers.at(first), second);
    } else if (word == "idle") {
      record_.idle_head = first;
      record_.wear = second;
    } else {
      FAIL("The firmware said: " << word << ' ' << rest);
    }
  }

  void note_answer(Offer& offer, uint32_t seq) {
    offer = {offer.asked_ms, unix_now_ms(), seq, seq == 0};
    if (seq != 0) ++record_.accepted;
    is_waiting_ = false;
  }

  Emulator& emulator_;
  cli::MqttConnection mqtt_;
  SensorRecord record_;
  std::string fuse_;
  bool is_up_ = true;
  bool is_waiting_ = false;
};

}  // namespace larder::test
