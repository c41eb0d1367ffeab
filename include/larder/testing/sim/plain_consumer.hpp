// A backend without receipts. It gets every plain message that the broker passes on, and drops repeats by stream and
// seq. What a real one loses behind the broker is outside what docs/firmware/without-receiver.md promises.
#pragma once

#include <charconv>
#include "../../forward/encoder.hpp"

#include "checker.hpp"

namespace larder::sim {

class PlainConsumer {
 public:
  struct Plain {
    server::StreamKey key;
    server::Reading reading;
    bool is_history = false;
  };

  static constexpr PlainKeys keys{"ts", "seq", "stream", "estimated"};

  static std::string topic_of(const std::string& device) { return "farm/" + device; }
  static std::string history_topic_of(const std::string& device) { return "past/" + topic_of(device); }

  // None if it is no plain message with these keys. It says nothing of the topic.
  static std::optional<Plain> read_payload(const PlainKeys& its_keys, std::string_view payload);

  // For the simulator's own topics and keys. A reading on the device's own topic has no lane's name, and is the first
  // lane's.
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
    server::Seq last = 0;  // that the broker took, on the state topic
  };

  std::map<const Checker*, Seen> lanes_;
};

inline bool skip_text(std::string_view& text, std::string_view start) {
  if (text.substr(0, start.size()) != start) return false;
  text.remove_prefix(start.size());
  return true;
}

// The value of the member that comes next, if it has this key. No added value has a comma or a brace in it.
inline std::optional<std::string_view> take_member(std::string_view& text, const char* key) {
  if (key == nullptr || !skip_text(text, words("\"{}\":", key))) return std::nullopt;
  const std::string_view value = text.substr(0, text.find_first_of(",}"));
  text.remove_prefix(value.size());
  skip_text(text, ",");
  return value;
}

inline bool to_number(std::optional<std::string_view> digits, int64_t& number) {
  return digits && std::from_chars(digits->data(), digits->data() + digits->size(), number).ec == std::errc();
}

// The reading's own bytes have to come through as they were, so this cuts the added keys off the front.
inline std::optional<PlainConsumer::Plain> PlainConsumer::read_payload(const PlainKeys& its_keys,
                                                                       std::string_view payload) {
  if (!skip_text(payload, "{")) return std::nullopt;
  Plain plain;
  server::Reading& reading = plain.reading;
  if (const auto stream = take_member(payload, its_keys.stream)) plain.key.stream = stream->substr(1, 16);
  const bool has_time = to_number(take_member(payload, its_keys.ts), reading.ts);
  // Without a key for it, nothing says that a time is proven.
  const bool is_proven = its_keys.estimated != nullptr && !take_member(payload, its_keys.estimated);
  reading.time_quality = !has_time   ? server::TimeQuality::received
                         : is_proven ? server::TimeQuality::synced
                                     : server::TimeQuality::estimated;
  if (!to_number(take_member(payload, its_keys.seq), reading.seq) || reading.seq < 1) return std::nullopt;
  reading.payload = '{' + std::string(payload);
  return plain;
}

inline std::optional<PlainConsumer::Plain> PlainConsumer::read(std::string_view topic, std::string_view payload) {
  const bool is_history = skip_text(topic, history_topic_of(""));
  std::optional<Plain> plain =
      is_history || skip_text(topic, topic_of("")) ? read_payload(keys, payload) : std::nullopt;
  if (!plain) return plain;
  plain->key.device = topic.substr(0, topic.find('/'));
  plain->key.lane = topic.substr(std::min(topic.size(), plain->key.device.size() + 1));
  plain->is_history = is_history;
  return plain;
}

inline size_t PlainConsumer::take(Plain plain, Checker& lane) {
  Seen& seen = lanes_[&lane];
  const server::Seq seq = plain.reading.seq;
  if (!plain.is_history) seen.last = seq;
  const server::Reading& first = seen.rows.readings.try_emplace(seq, plain.reading).first->second;
  if (first.payload != plain.reading.payload) lane.breach(seq, "came twice, with other values", Promise::once);
  server::Batch batch;
  batch.key = std::move(plain.key);
  batch.range = {seq, seq};
  batch.readings.push_back(std::move(plain.reading));
  return lane.on_commit(batch, seen.rows);
}

inline void PlainConsumer::miss(const Plain& plain, Checker& lane) {
  if (!plain.is_history) lanes_[&lane].last = plain.reading.seq;
  lane.on_acknowledged_and_dropped(plain.reading.seq);
}

// A consumer that keeps only the last value ends on the newest.
inline void PlainConsumer::audit(Checker& lane) {
  const Seen& seen = lanes_[&lane];
  lane.audit(&seen.rows);
  const server::Seq newest = seen.rows.readings.empty() ? 0 : seen.rows.readings.rbegin()->first;
  if (seen.last < newest && !lane.may_be_gone(newest))
    lane.breach(newest, words("is the newest, and seq {} came after it", seen.last));
}

}  // namespace larder::sim
