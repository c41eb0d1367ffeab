#include "simulate/plain_consumer.hpp"

#include <fmt/core.h>

#include <charconv>

namespace larder::sim {
namespace {

bool skip_text(std::string_view& text, std::string_view start) {
  if (text.substr(0, start.size()) != start) return false;
  text.remove_prefix(start.size());
  return true;
}

// Takes the text up to `end`, and that too.
std::string take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return std::string(taken);
}

bool take_number(std::string_view& text, std::string_view key, int64_t& number) {
  if (!skip_text(text, key)) return false;
  const std::string digits = take_until(text, ',');
  return std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr == digits.data() + digits.size();
}

}  // namespace

// The reading's own bytes have to come through as they were, so this cuts the added keys off the front.
std::optional<PlainConsumer::Plain> PlainConsumer::read(std::string_view topic, std::string_view payload) {
  if (!skip_text(topic, topic_of("")) || !skip_text(payload, R"({"stream":")")) return std::nullopt;
  Plain plain;
  plain.key.device = take_until(topic, '/');
  plain.key.lane = topic;
  plain.key.stream = take_until(payload, '"');
  if (!skip_text(payload, ",")) return std::nullopt;
  server::Reading& reading = plain.reading;
  reading.time_quality = server::TimeQuality::received;
  if (take_number(payload, R"("ts":)", reading.ts)) {
    const bool is_estimated = skip_text(payload, R"("estimated":true,)");
    reading.time_quality = is_estimated ? server::TimeQuality::estimated : server::TimeQuality::synced;
  }
  if (!take_number(payload, R"("seq":)", reading.seq) || reading.seq < 1) return std::nullopt;
  reading.payload = '{' + std::string(payload);
  return plain;
}

size_t PlainConsumer::take(Plain plain, Checker& lane) {
  Seen& seen = lanes_[&lane];
  const server::Seq seq = seen.last = plain.reading.seq;
  const server::Reading& first = seen.rows.readings.try_emplace(seq, plain.reading).first->second;
  if (first.payload != plain.reading.payload) lane.breach(seq, "came twice, with other values");
  server::Batch batch;
  batch.key = std::move(plain.key);
  batch.range = {seq, seq};
  batch.readings.push_back(std::move(plain.reading));
  return lane.on_commit(batch, seen.rows);
}

void PlainConsumer::miss(const Plain& plain, Checker& lane) {
  lanes_[&lane].last = plain.reading.seq;
  lane.on_acknowledged_and_dropped(plain.reading.seq);
}

// A consumer that keeps only the last value ends on the newest.
void PlainConsumer::audit(Checker& lane) {
  const Seen& seen = lanes_[&lane];
  lane.audit(&seen.rows);
  const server::Seq newest = seen.rows.readings.empty() ? 0 : seen.rows.readings.rbegin()->first;
  if (seen.last < newest && !lane.may_be_gone(newest))
    lane.breach(newest, fmt::format("is the newest, and seq {} came after it", seen.last));
}

}  // namespace larder::sim
