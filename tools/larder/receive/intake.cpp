#include "receive/intake.hpp"

#include <algorithm>

namespace larder::cli {
namespace {

// Under the 20 messages that mosquitto lets be in flight by default, so that one read shows a flood.
constexpr size_t flood_messages = 12;
constexpr size_t share_messages = 256;
constexpr size_t share_bytes = size_t{256} << 10;
constexpr size_t max_ordinary_bytes = size_t{4} << 20;
constexpr size_t max_waiting_bytes = size_t{32} << 20;

size_t bytes_held_by(const server::Message& message) {
  constexpr size_t overhead = 128;
  return overhead + message.topic.size() + message.payload.size();
}

}  // namespace

bool Intake::Queue::is_flood() const { return messages.size() >= flood_messages || bytes >= share_bytes; }

bool Intake::add(const std::string& device, server::Message message, server::UnixMs now) {
  Queue& queue = queues_[device];
  const size_t bytes = bytes_held_by(message);
  if (!queue.is_flood()) {
    ordinary_bytes_ += bytes;
  } else {
    has_flood_ = true;
    if (bytes_ + bytes > max_waiting_bytes) return false;
  }
  queue.messages.push_back({std::move(message), now});
  queue.bytes += bytes;
  bytes_ += bytes;
  return true;
}

std::vector<server::Message> Intake::take(server::UnixMs now) {
  std::vector<server::Message> taken;
  for (auto at = queues_.begin(); at != queues_.end();) {
    Queue& queue = at->second;
    size_t bytes = 0;
    for (size_t count = 0; count < share_messages && bytes < share_bytes && !queue.messages.empty(); ++count) {
      auto& [message, since] = queue.messages.front();
      bytes += bytes_held_by(message);
      if (message.waited_ms != server::unknown_wait_ms) message.waited_ms += std::max<std::int64_t>(now - since, 0);
      taken.push_back(std::move(message));
      queue.messages.pop_front();
    }
    queue.bytes -= bytes;
    bytes_ -= bytes;
    at = queue.messages.empty() ? queues_.erase(at) : std::next(at);
  }
  ordinary_bytes_ = 0;
  has_flood_ = false;
  return taken;
}

bool Intake::should_read_on() const { return has_flood_ && ordinary_bytes_ < max_ordinary_bytes; }

}  // namespace larder::cli
