// The topics under one prefix: which to subscribe to, what an incoming one names, and where replies go.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "../forward/part.hpp"

namespace larder::server {

// True for what may be a device id, a lane, a stream or a reason: 1 to 64 characters of A-Z a-z 0-9 _ . : -
inline bool is_name(std::string_view text) {
  const auto allowed = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' ||
           c == ':' || c == '-';
  };
  return !text.empty() && text.size() <= 64 && std::all_of(text.begin(), text.end(), allowed);
}

// An incoming topic. The views point into the text that was parsed.
struct Topic {
  enum class Kind { other, misnamed, data, time, status, link, result };

  Kind kind = Kind::other;
  std::string_view device;
  std::string_view lane;
  bool has_part = false;  // of a reading
};

class Topics {
 public:
  // Throws std::invalid_argument for a prefix that cannot begin a topic.
  explicit Topics(std::string prefix) : root_(std::move(prefix)) {
    if (root_.empty() || root_.back() == '/' || root_.find_first_of("+#") != std::string::npos) {
      throw std::invalid_argument("a prefix is one or more topic levels, without + or # or a final /");
    }
    root_ += '/';
  }

  [[nodiscard]] std::string subscription() const { return root_ + "+/up/#"; }

  // Where a receiver talks to itself. No device can have `@receiver` for its id. `name` is one topic level.
  [[nodiscard]] std::string marker(std::string_view name) const {
    return std::string(root_).append("@receiver/").append(name);
  }

  // Where receivers tell each other which database they have. The access rule for markers covers it.
  [[nodiscard]] std::string roll_call() const { return marker("all"); }

  // Where a receiver tests its subscription(). It has as many levels as a batch's topic, and parse() ignores it.
  [[nodiscard]] std::string probe(std::string_view name) const {
    return std::string(root_).append(probe_levels).append(name);
  }

  [[nodiscard]] bool is_probe(std::string_view text) const {
    return text.substr(0, root_.size()) == root_ && text.substr(root_.size(), probe_levels.size()) == probe_levels;
  }

  [[nodiscard]] std::string down(std::string_view device, std::string_view leaf) const {
    return std::string(root_).append(device).append("/down/").append(leaf);
  }

  // What a message's checksum covers of a topic under this prefix.
  [[nodiscard]] std::string_view names(std::string_view text) const { return text.substr(root_.size()); }

  [[nodiscard]] Topic parse(std::string_view text) const {
    if (text.substr(0, root_.size()) != root_) return {};
    text.remove_prefix(root_.size());
    const std::string_view device = take_level(text);
    if (take_level(text) != "up") return {};
    const auto named = [device](Topic::Kind kind) {
      return Topic{is_name(device) ? kind : Topic::Kind::misnamed, device, {}};
    };
    if (text == "time") return named(Topic::Kind::time);
    if (text == "status") return named(Topic::Kind::status);
    if (text == "link") return named(Topic::Kind::link);
    if (text == "result") return named(Topic::Kind::result);
    if (take_level(text) != "data") return {};
    const std::size_t suffix = std::min(text.find('~'), text.size());
    const bool has_part = text.substr(suffix) == larder::detail::part_suffix;
    if (has_part) text = text.substr(0, suffix);
    return {is_name(device) && is_name(text) ? Topic::Kind::data : Topic::Kind::misnamed, device, text, has_part};
  }

 private:
  static constexpr std::string_view probe_levels = "@probe/up/from/";

  static std::string_view take_level(std::string_view& text) {
    const std::string_view level = text.substr(0, text.find('/'));
    text.remove_prefix(std::min(level.size() + 1, text.size()));
    return level;
  }

  std::string root_;  // the prefix and a slash
};

}  // namespace larder::server
