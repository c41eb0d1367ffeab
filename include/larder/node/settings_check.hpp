// Finds what is wrong with a node's settings, before anything touches the flash.
#pragma once

#include "../forward/batch_writer.hpp"
#include "lane_parts.hpp"
#include "uplink.hpp"

namespace larder {
namespace detail {

// Enough for the heartbeat, and for a batch with a small reading in it.
constexpr size_t min_payload_room = BatchWriter::overhead + 64;

inline size_t payload_room(const Uplink& uplink, const LaneOptions& lane) {
  const size_t room = uplink.compose_batch(lane).room();
  return room - smaller(room, uplink.child_key_size());
}

// The most JSON that one reading can be, within the broker's or the client's limit if that is known.
inline size_t max_values_size(const Uplink& uplink, const LaneOptions& lane) {
  const size_t most = uplink.payload_within(uplink.limits().max_message, uplink.compose_batch(lane));
  return most - smaller(most, uplink.envelope_size() + uplink.child_key_size());
}

inline Status check_lane(const Uplink& uplink, const LaneOptions& lane) {
  if (!is_valid_name(lane.name)) return Status::bad_name;
  if (lane.topic != nullptr && (uplink.speaks_larder() || !is_topic_or_null(lane.topic))) return Status::bad_topic;
  if (payload_room(uplink, lane) < min_payload_room) return Status::buffer_too_small;
  return max_values_size(uplink, lane) < 16 ? Status::max_message_too_small : Status::ok;
}

[[gnu::noinline]] inline Status check_settings(const Uplink& uplink, Lanes lanes, const Partitions& partitions) {
  const Config& config = uplink.config();
  if (!is_valid_name(config.device) || !is_valid_prefix(config.prefix)) return Status::bad_name;
  if (config.child_key != nullptr && uplink.child_key_size() == 0) return Status::bad_name;
  const char* const receipts = config.topics.receipts;
  if (!is_topic_or_null(config.encoder.topic) ||
      (config.encoder.history_topic != nullptr && !config.encoder.is_plain) ||
      (receipts != nullptr && (*receipts == 0 || uplink.speaks_larder() || config.encoder.is_plain)))
    return Status::bad_topic;
  for (const LaneParts& lane : lanes) {
    const Status status = check_lane(uplink, lane.store.options());
    if (!status) return status;
  }
  if (partitions.is_misused()) return Status::lane_added_twice;
  if (partitions.is_name_shared()) return Status::lanes_share_name;
  return config.run_connection && !uplink.can_connect() ? Status::cannot_connect : Status::ok;
}

}  // namespace detail
}  // namespace larder
