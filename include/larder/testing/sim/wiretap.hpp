// Reads what devices send, on either wire, for the trace and the checkers. It is never restarted, as a receiver is.
#pragma once

#include "../../server/batch_parser.hpp"
#include "../../server/checksums.hpp"
#include "../../server/parts.hpp"

namespace larder::sim {

inline bool is_damaged(std::string_view topic, std::string_view payload, std::string_view prefix = "larder") {
  return server::check(topic.substr(std::min(topic.size(), prefix.size() + 1)), payload) == server::Checksum::damaged;
}

// Of a malformed message, the receiver gives a notice.
class Wiretap {
 public:
  explicit Wiretap(const std::string& prefix) : prefix_(prefix), topics_(prefix) {}

  // A compact batch comes out as its JSON.
  std::string as_text(const std::string& topic_name, const std::string& payload) try {
    if (is_damaged(topic_name, payload, prefix_)) return "(damaged)";
    if (!server::is_compact(payload)) return payload;
    const server::Topic topic = topics_.parse(topic_name);
    if (topic.kind != server::Topic::Kind::data) return "(compact)";
    return server::expand_batch(topic.device, payload, shapes_).json;
  } catch (const server::Malformed&) {
    return "(malformed)";
  }

  [[nodiscard]] std::optional<server::Batch> batch_in(const std::string& topic_name, const std::string& text,
                                                      server::UnixMs now) const try {
    const server::Topic topic = topics_.parse(topic_name);
    if (topic.kind != server::Topic::Kind::data) return std::nullopt;
    server::Batch batch = server::parse_batch(topic, text, now);
    if (topic.has_part) batch.part = server::detail::part_in(batch);
    return batch;
  } catch (const server::Malformed&) {
    return std::nullopt;
  }

 private:
  std::string prefix_;
  server::Topics topics_;
  server::Shapes shapes_;
};

}  // namespace larder::sim
