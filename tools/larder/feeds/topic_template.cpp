#include "feeds/topic_template.hpp"

#include <fmt/format.h>
#include <mosquitto.h>

#include <sstream>

#include "children/topic_level.hpp"
#include "common/failure.hpp"

namespace larder::cli {
namespace {

std::string with_braces_doubled(const std::string& text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '{' || c == '}' ? 2 : 1, c);
  return doubled;
}

std::vector<std::string> topic_levels(const std::string& topic) {
  std::vector<std::string> levels;
  std::istringstream rest(topic);
  for (std::string level; std::getline(rest, level, '/');) levels.push_back(level);
  return levels;
}

// Devices choose their own names, so a level with a name in it may become any word that starts as it does.
bool level_may_become(const std::string& level, const std::string& word) {
  const size_t name_at = level.find('{');
  return name_at == std::string::npos ? level == word : word.compare(0, name_at, level, 0, name_at) == 0;
}

// Those are PREFIX/DEVICE/up/..., and the same with `down` and `latest`.
bool may_reach_own_topics(const std::string& text, const std::string& prefix) {
  const std::vector<std::string> levels = topic_levels(text);
  const std::vector<std::string> root = topic_levels(prefix);
  if (levels.size() < root.size() + 3) return false;
  for (size_t i = 0; i < root.size(); ++i) {
    if (!level_may_become(levels[i], root[i])) return false;
  }
  const std::string& kind = levels[root.size() + 1];
  return level_may_become(kind, "up") || level_may_become(kind, "down") || level_may_become(kind, "latest");
}

[[noreturn]] void refuse_template(std::string_view why) {
  throw Failure(EX_USAGE, fmt::format("--republish-topic {}", why));
}

}  // namespace

TopicTemplate::TopicTemplate(const std::optional<std::string>& text, const std::string& prefix)
    : text_(text.value_or(with_braces_doubled(prefix) + "/{device}/stored/{lane}")) {
  if (!text) return;
  constexpr size_t max_template_bytes = 256;
  std::string sample;
  try {
    sample = topic_of({1, {"a", "b", "c"}, {}});
  } catch (const fmt::format_error&) {
    refuse_template("may have {device}, {lane}, {child}, {stream}, {seq}, {ts} and {cursor}, and no other braces");
  }
  if (sample.empty() || sample.size() > max_template_bytes || sample.front() == '$' ||
      mosquitto_pub_topic_check(sample.c_str()) != MOSQ_ERR_SUCCESS ||
      mosquitto_validate_utf8(sample.data(), static_cast<int>(sample.size())) != MOSQ_ERR_SUCCESS) {
    refuse_template("must be a topic: 1 to 256 bytes of UTF-8, without +, #, control characters or a leading $");
  }
  if (may_reach_own_topics(text_, prefix)) {
    refuse_template(fmt::format(
        "could give one of Larder's own topics, {}/DEVICE/up, down or latest. Start it with a word of your own",
        prefix));
  }
}

std::string TopicTemplate::topic_of(const Change& change) const {
  return fmt::format(fmt::runtime(text_), fmt::arg("device", change.key.device), fmt::arg("lane", change.key.lane),
                     fmt::arg("child", child_topic_level(change.reading.child)), fmt::arg("stream", change.key.stream),
                     fmt::arg("seq", change.reading.seq), fmt::arg("ts", change.reading.ts),
                     fmt::arg("cursor", change.cursor));
}

}  // namespace larder::cli
