// Tells the repeats among the messages of one topic, which is one lane of one device. When in doubt it keeps a message.
//
// A device whose flash is erased counts from 1 again. The "stream" key shows that for certain, so have it sent:
//
//   config.encoder = larder::plain_encoder("farm/soil/17", {"ts", "seq", "stream"});
//
// Without it, a known seq with a later time than any before is taken for a new count, and one with no time is kept.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <larder/dedup/window.hpp>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

class Repeats {
 public:
  // Calls `take` unless the message is a repeat. If `take` throws, the message is still new when it comes again.
  void unless_repeat(const std::string& payload, const std::function<void()>& take) {
    const nlohmann::json keys = first_of_each_key(payload);
    if (!keys.contains("seq") || !keys["seq"].is_number_unsigned()) return take();
    const auto seq = keys["seq"].get<uint64_t>();
    const uint64_t ts = keys.contains("ts") && keys["ts"].is_number_unsigned() ? keys["ts"].get<uint64_t>() : 0;
    const bool has_stream = keys.contains("stream") && keys["stream"].is_string();
    const uint64_t stream = has_stream ? std::hash<std::string>()(keys["stream"].get<std::string>()) : 0;

    if (window_.check(stream, seq) == larder::Novelty::seen) {
      if (has_stream || (ts != 0 && ts <= latest_ts_)) return;
      if (ts != 0) window_ = {};
    }
    take();
    window_.add(stream, seq);
    latest_ts_ = std::max(latest_ts_, ts);
  }

 private:
  // Larder's keys come first, and the reading may have a "seq" or a "ts" of its own.
  static nlohmann::json first_of_each_key(const std::string& payload) {
    std::set<std::string> keys;
    const auto keep = [&](int depth, nlohmann::json::parse_event_t event, const nlohmann::json& parsed) {
      return depth != 1 || event != nlohmann::json::parse_event_t::key || keys.insert(parsed.get<std::string>()).second;
    };
    return nlohmann::json::parse(payload, keep, false);
  }

  larder::DedupWindow<> window_;
  uint64_t latest_ts_ = 0;
};
