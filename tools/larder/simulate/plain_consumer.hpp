// A backend without receipts. It gets every plain message that the broker passes on, and drops repeats by stream and
// seq. What a real one loses behind the broker is outside what docs/firmware/without-receiver.md promises.
#pragma once

#include <larder/forward/encoder.hpp>

#include "simulate/checker.hpp"

namespace larder::sim {

class PlainConsumer {
 public:
  struct Plain {
    server::StreamKey key;
    server::Reading reading;
  };

  static constexpr PlainKeys keys{"ts", "seq", "stream", "estimated"};

  static std::string topic_of(const std::string& device) { return "farm/" + device; }

  // None if it is no plain message. A reading on the device's own topic has no lane's name, and is the first lane's.
  static std::optional<Plain> read(std::string_view topic, std::string_view payload);

  // Returns 1 for a repeat, and otherwise 0.
  size_t take(Plain plain, Checker& lane);

  // The broker has acknowledged it, and dropped it.
  void miss(const Plain& plain, Checker& lane);

  // Once, after healing.
  void audit(Checker& lane);

 private:
  struct Seen {
    Checker::Rows rows;
    server::Seq last = 0;  // that the broker took
  };

  std::map<const Checker*, Seen> lanes_;
};

}  // namespace larder::sim
