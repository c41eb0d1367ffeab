// What a modem's serial line, or a client with a fault, does to messages that TCP has delivered whole.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "dice.hpp"

namespace larder::testing {

enum class Damage {
  any,
  change,  // one bit, or a few bytes
  cut,     // a run of bytes is missing
  splice,  // the end is that of the message before
};

// For one direction of a link. It works on a message's topic and payload together.
class Noise {
 public:
  void damage(Damage how, Dice& dice, std::string& topic, std::string& payload) const {
    if (how == Damage::any) how = static_cast<Damage>(1 + dice.below(3));
    std::string bytes = topic + payload;
    const auto place_in = [&dice](const std::string& text) { return dice.below(static_cast<uint32_t>(text.size())); };
    const size_t at = place_in(bytes);
    if (how == Damage::cut) {
      bytes.erase(at, 1 + dice.below(dice.chance(0.5) ? 4 : 200));
    } else if (how == Damage::splice && !last_.empty()) {
      bytes = bytes.substr(0, at) + last_.substr(dice.chance(0.5) ? std::min(at, last_.size()) : place_in(last_));
    } else {
      bytes[at] = static_cast<char>(bytes[at] ^ 1 << dice.below(8));
      while (dice.chance(0.3)) bytes[place_in(bytes)] = static_cast<char>(dice.byte());
    }
    topic = bytes.substr(0, topic.size());
    payload = bytes.substr(topic.size());
  }

  void on_passed(std::string topic_and_payload) { last_ = std::move(topic_and_payload); }

 private:
  std::string last_;
};

}  // namespace larder::testing
