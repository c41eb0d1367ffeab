// Signs of life: reads heartbeats and link states, and enters them in a device's record.
#pragma once

#include "envelope.hpp"
#include "fleet.hpp"
#include "topics.hpp"

namespace larder::server::detail {

struct LinkNews {
  std::string state;
  std::int64_t wake_in_s = 0;
};

// Devices count in 32 bits. Anything else reads as 0, so no reader has to fear overflow.
inline std::int64_t counter_in(std::string_view slice) { return parse_as<std::uint32_t>(slice).value_or(0); }

inline Heartbeat parse_heartbeat(std::string_view message) {
  const auto [every_s, pending, free_bytes, refused, lost, wear, refused_anew, stuck, clocks_disagree] =
      envelope_fields(message, "every_s", "pending", "free_bytes", "refused", "lost", "wear", "refused_anew", "stuck",
                      "clocks_disagree");
  std::string stuck_lane = string_in(stuck).value_or("");
  if (!is_name(stuck_lane)) stuck_lane.clear();
  return {counter_in(every_s),    counter_in(pending),   counter_in(free_bytes),
          counter_in(refused),    counter_in(lost),      counter_in(wear),
          refused_anew == "true", std::move(stuck_lane), clocks_disagree == "true"};
}

inline LinkNews parse_link(std::string_view message) {
  if (message.empty()) return {std::string(link_retired)};  // how MQTT clears a retained message
  const auto [state, wake_in_s] = envelope_fields(message, "state", "wake_in_s");
  LinkNews news{string_in(state).value_or(""), counter_in(wake_in_s)};
  if (news.state != link_online && news.state != link_sleeping && news.state != link_offline) {
    throw Malformed("state must be online, sleeping or offline");
  }
  return news;
}

// Here and below, `sent` is the message's sent_since().
inline void note_alive(Device& device, UnixMs sent) {
  if (sent <= device.heard_at) return;
  device.heard_at = sent;
  if (device.link == link_retired) device.link.clear();
}

inline void note_heartbeat(Device& device, const Heartbeat& heartbeat, UnixMs sent) {
  note_alive(device, sent);
  device.heartbeat_at = device.heard_at;
  // The count begins again at a reboot, so it may fall, or come to the same figure.
  const bool count_moved = heartbeat.refused != 0 && heartbeat.refused != device.heartbeat.refused;
  if (count_moved || heartbeat.refused_anew) device.refused_at = device.heard_at;
  device.heartbeat = heartbeat;
}

inline void note_link(Device& device, const LinkNews& news, UnixMs sent, bool retained) {
  if (retained && news.state == device.link) return;  // the broker repeats it at each subscription
  // A will is the broker speaking, and may come well after the device was unplugged and forgotten.
  if (news.state == link_offline && device.link == link_retired) return;
  if (news.state == link_online || news.state == link_sleeping) note_alive(device, sent);
  device.link = news.state;
  device.link_at = retained ? 0 : std::max(sent, device.heard_at);
  if (news.state == link_offline) return;  // its last wake still shows that it is one that sleeps
  const bool wake_known = news.state == link_sleeping && news.wake_in_s != 0 && device.link_at != 0;
  device.wake_at = wake_known ? device.link_at + news.wake_in_s * 1000 : 0;
}

// `caught_up_to` is a time at which a receiver was listening.
inline Listening extended(Listening listening, UnixMs caught_up_to, UnixMs now) {
  if (listening.until > now + listening_break_ms) return {caught_up_to, caught_up_to};  // our clock was ahead
  if (caught_up_to > listening.until + listening_break_ms) return {caught_up_to, caught_up_to, listening.until};
  listening.until = std::max(listening.until, caught_up_to);
  return listening;
}

}  // namespace larder::server::detail
