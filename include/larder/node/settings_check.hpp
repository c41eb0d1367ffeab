// Finds what is wrong with a node's settings, before anything touches the flash.
#pragma once

#include "node_parts.hpp"

namespace larder {
namespace detail {

// Enough for the heartbeat, and for a batch with a small reading in it.
constexpr size_t min_payload_room = BatchWriter::overhead + 64;

inline size_t payload_room(const Uplink& uplink, const LaneOptions& lane) { return uplink.compose_batch(lane).room(); }

// The most JSON that one reading can be, within the broker's or the client's limit if that is known.
inline size_t max_values_size(const Uplink& uplink, const LaneOptions& lane) {
  const Encoder& encoder = uplink.config().encoder;
  // What is put around one reading, at the most.
  const size_t envelope_size = encoder.is_plain() ? encoder.keys.size() + PlainKeys::max_values_size : 184;
  const uint32_t limit = uplink.limits().max_message;
  if (limit == 0) return payload_room(uplink, lane);
  const size_t overhead = uplink.packet_overhead(uplink.compose_batch(lane)) + envelope_size;
  return static_cast<size_t>(smaller<uint32_t>(limit - smaller(limit, static_cast<uint32_t>(overhead)), 0xFFFF));
}

inline bool is_topic_or_null(const char* topic) {
  return topic == nullptr || (*topic != 0 && strpbrk(topic, "+#") == nullptr);
}

inline Status check_lane(const Uplink& uplink, const LaneOptions& lane) {
  if (!is_valid_name(lane.name)) return Status::bad_name;
  if (!is_topic_or_null(lane.topic) || (lane.topic != nullptr && uplink.speaks_larder())) return Status::bad_topic;
  if (is_lean && (lane.drop_oldest || lane.max_age_s != 0)) return Status::not_in_lean_build;
  if (payload_room(uplink, lane) < min_payload_room) return Status::buffer_too_small;
  return max_values_size(uplink, lane) < 16 ? Status::max_message_too_small : Status::ok;
}

// Something has to free the readings.
inline Status check_backend(const Uplink& uplink, const Sender& sender) {
  const Config& config = uplink.config();
  const char* const receipts = config.topics.receipts;
  if (is_lean) return config.encoder.topic == nullptr && receipts == nullptr ? Status::ok : Status::not_in_lean_build;
  if (!is_topic_or_null(config.encoder.topic)) return Status::bad_topic;
  if (receipts != nullptr && (*receipts == 0 || uplink.speaks_larder() || config.encoder.is_plain()))
    return Status::bad_topic;
  if (config.encoder.is_plain() && config.encoder.keys.size() > PlainKeys::max_size) return Status::keys_too_long;
  if (uplink.hears_echoes() && uplink.speaks_larder()) return Status::echo_needs_topic;
  return uplink.hears_receipts() || sender.frees_without_receipts() ? Status::ok : Status::bad_config;
}

[[gnu::noinline]] inline Status check_settings(const NodeParts& parts) {
  const Config& config = parts.uplink.config();
  if (!is_valid_name(config.device) || !is_valid_prefix(config.prefix)) return Status::bad_name;
  for (const LaneParts& lane : parts.sender.lanes()) {
    const Status status = check_lane(parts.uplink, lane.store.options());
    if (!status) return status;
  }
  if (parts.partitions.is_misused()) return Status::lane_added_twice;
  if (!parts.partitions.are_distinct()) return Status::lanes_share_name;
  if (config.run_connection && !parts.uplink.can_connect()) return Status::cannot_connect;
  return check_backend(parts.uplink, parts.sender);
}

}  // namespace detail
}  // namespace larder
