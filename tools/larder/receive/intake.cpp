#include "receive/intake.hpp"

#include <algorithm>
#include <larder/server/compact_batch.hpp>

namespace larder::cli {
namespace {

// Under the 20 messages that mosquitto lets be in flight by default, so that one read shows a flood.
constexpr size_t flood_messages = 12;
constexpr size_t flood_weight = size_t{1} << 20;
constexpr size_t share_messages = 256;
constexpr size_t share_bytes = size_t{256} << 10;
constexpr size_t commit_bytes = size_t{4} << 20;
constexpr size_t max_ordinary_bytes = size_t{16} << 20;
constexpr size_t max_waiting_bytes = size_t{32} << 20;

size_t bytes_held_by(const server::Message& message) {
  constexpr size_t overhead = 512;
  return overhead + message.topic.size() + message.payload.size();
}

}  // namespace

void Intake::add(const std::string& device, server::Message message, server::UnixMs now) {
  weigh(waiting_.emplace_back(Waiting{device, std::move(message), now}));
  if (bytes_ > max_waiting_bytes) drop_heaviest();
}

void Intake::serve(server::UnixMs now, const Handler& handle) {
  const std::vector<Waiting*> chosen = next_commit();
  std::vector<server::Message> messages;
  for (Waiting* entry : chosen) {
    server::Message& message = messages.emplace_back(std::move(entry->message));
    if (message.waited_ms != server::unknown_wait_ms)
      message.waited_ms += std::max<std::int64_t>(now - entry->since, 0);
    entry->since = now;
    entry->is_gone = true;
  }
  for (const size_t index : handle(messages)) {
    chosen.at(index)->message = std::move(messages[index]);
    chosen[index]->is_gone = false;
  }
  remove_gone();
  has_flood_ = !waiting_.empty();
}

bool Intake::has_room() const { return ordinary_bytes_ < max_ordinary_bytes; }

// After all of its device's earlier messages.
void Intake::weigh(Waiting& entry) {
  const auto [at, is_first] = queues_.try_emplace(entry.device);
  Queue& queue = at->second;
  if (is_first) queue.longest_shape = longest_shape_(entry.device);
  const std::string& payload = entry.message.payload;
  const size_t bytes = bytes_held_by(entry.message);
  entry.weight = server::weight_of(payload, queue.longest_shape);
  entry.load = queue.load += entry.weight;
  entry.is_in_share = queue.messages < share_messages && queue.bytes < share_bytes;

  const bool is_flood = queue.messages >= flood_messages || queue.bytes >= share_bytes || entry.weight >= flood_weight;
  has_flood_ = has_flood_ || is_flood;
  ordinary_bytes_ += is_flood || server::is_compact(payload) ? 0 : bytes;
  bytes_ += bytes;
  queue.bytes += bytes;
  ++queue.messages;
  if (server::is_compact(payload)) queue.longest_shape = std::max(queue.longest_shape, payload.size());
}

void Intake::remove_gone() {
  const auto is_gone = [](const Waiting& entry) { return entry.is_gone; };
  waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_gone), waiting_.end());
  queues_.clear();
  bytes_ = ordinary_bytes_ = 0;
  for (Waiting& entry : waiting_) weigh(entry);
}

// Many at once, as each time costs a sort.
void Intake::drop_heaviest() {
  size_t bytes = 0;
  for (Waiting* entry : lightest_first()) {
    bytes += bytes_held_by(entry->message);
    entry->is_gone = bytes > max_waiting_bytes / 8 * 7;
    if (entry->is_gone) on_drop_(entry->device);
  }
  remove_gone();
}

std::vector<Intake::Waiting*> Intake::lightest_first() {
  std::vector<Waiting*> order;
  order.reserve(waiting_.size());
  for (Waiting& entry : waiting_) order.push_back(&entry);
  std::stable_sort(order.begin(), order.end(), [](const Waiting* a, const Waiting* b) { return a->load < b->load; });
  return order;
}

// The oldest message always gets a place within the budget, or light ones could keep a heavy one waiting for ever.
std::vector<Intake::Waiting*> Intake::next_commit() {
  std::vector<Waiting*> chosen;
  size_t bytes = 0;
  size_t weight = 0;
  bool has_oldest = false;
  const auto choose = [&](Waiting* entry) {
    chosen.push_back(entry);
    bytes += bytes_held_by(entry->message);
    weight += entry->weight;
    has_oldest = has_oldest || entry == waiting_.data();
  };
  for (Waiting* entry : lightest_first()) {
    if (!entry->is_in_share) continue;
    const size_t bytes_with_it = bytes + bytes_held_by(entry->message);
    if (!has_oldest && std::max(weight + entry->weight, bytes_with_it) > expansion_budget_bytes / 2) {
      choose(waiting_.data());
    }
    if (has_oldest && entry == waiting_.data()) continue;
    if (bytes + bytes_held_by(entry->message) > commit_bytes) break;
    choose(entry);
  }
  return chosen;
}

}  // namespace larder::cli
