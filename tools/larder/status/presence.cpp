#include "status/presence.hpp"

#include <array>

#include "status/wording.hpp"

namespace larder::cli {
namespace {

// What we expect of a device whose habits are not known yet: the default heartbeat, or a daily run if it has said
// goodbye.
constexpr std::int64_t assumed_gap_ms = 15 * minute_ms;
constexpr std::int64_t assumed_sleep_ms = day_ms;
// Of one that reports on events, and has promised neither a heartbeat nor a wake.
constexpr std::int64_t unpromised_gap_ms = 366 * day_ms;

bool last_said(const server::Device& device, std::string_view state) {
  return device.link == state && device.link_at >= device.heard_at;
}

// A short wake does not say `online`, and its goodbye may be lost, or give way to a will.
bool is_sleeper(const server::Device& device) { return device.link == server::link_sleeping || device.wake_at != 0; }

// 0 unless it is asleep and has said until when.
std::int64_t announced_sleep_ms(const server::Device& device) {
  return last_said(device, server::link_sleeping) ? std::max<std::int64_t>(device.wake_at - device.heard_at, 0) : 0;
}

// The part of the silence that a receiver was there to hear.
std::int64_t witnessed_silence_ms(server::UnixMs heard_at, const server::Listening& listening, server::UnixMs now) {
  const auto after_heard = [heard_at](server::UnixMs from, server::UnixMs to) {
    return std::max<std::int64_t>(to - std::max(from, heard_at), 0);
  };
  return after_heard(listening.since, is_listening(listening, now) ? now : listening.until) +
         (heard_at == 0 ? 0 : after_heard(0, listening.previous_until));
}

// Heartbeats go only while it is connected. A device that sleeps without disconnecting leaves a will at every wake, and
// has its heartbeats beside its reports. One whose last heartbeat came between reports should be back at once.
bool should_be_connected(const server::Device& device, const std::vector<server::Lane>& lanes) {
  if (!has_dropped(device)) return true;
  return std::all_of(lanes.begin(), lanes.end(), [&device](const server::Lane& lane) {
    constexpr std::int64_t wake_ms = 2 * minute_ms;
    const std::int64_t after_ms = device.heartbeat_at - lane.reported_at;
    return after_ms > wake_ms || (after_ms < -wake_ms && after_ms > wake_ms - server::usual_gap_ms(lane));
  });
}

std::int64_t expected_silence_ms(const server::Device& device, const std::vector<server::Lane>& lanes,
                                 std::int64_t gap_ms, const Expectation& stated) {
  if (const std::int64_t said_ms = std::max(announced_sleep_ms(device), stated.every_ms); said_ms != 0) return said_ms;
  const bool asleep = is_sleeper(device);
  const std::int64_t heartbeat_ms = asleep ? 0 : device.heartbeat.every_s * second_ms;
  if (stated.on_events && device.heard_at != 0) return heartbeat_ms != 0 ? heartbeat_ms : unpromised_gap_ms;
  if (gap_ms == 0) return asleep ? assumed_sleep_ms : heartbeat_ms != 0 ? heartbeat_ms : assumed_gap_ms;
  return heartbeat_ms != 0 && should_be_connected(device, lanes) ? std::min(gap_ms, heartbeat_ms) : gap_ms;
}

Presence presence_after(std::int64_t silence_ms, const server::Device& device, const Patience& patience) {
  if (silence_ms > patience.offline_ms) return Presence::offline;
  if (silence_ms > patience.late_ms || has_dropped(device)) return Presence::late;
  return last_said(device, server::link_sleeping) ? Presence::sleeping : Presence::online;
}

}  // namespace

std::string_view name_of(Presence presence) {
  constexpr std::array names{"online", "sleeping", "late", "offline", "unknown", "retired"};
  return names.at(static_cast<size_t>(presence));
}

std::string_view name_of(Freshness freshness) {
  constexpr std::array names{"fresh", "stale", "undated", "none"};
  return names.at(static_cast<size_t>(freshness));
}

bool is_listening(const server::Listening& listening, server::UnixMs now) {
  // A time in the future is from a receiver whose clock was ahead, and shows nothing about the present.
  return listening.until != 0 && std::abs(now - listening.until) <= server::listening_break_ms;
}

std::int64_t report_gap_ms(const std::vector<server::Lane>& lanes) {
  std::int64_t shortest = 0;
  for (const server::Lane& lane : lanes) {
    const std::int64_t gap = server::usual_gap_ms(lane);
    if (gap != 0 && (shortest == 0 || gap < shortest)) shortest = gap;
  }
  return shortest;
}

Patience patience_with(const server::Device& device, const std::vector<server::Lane>& lanes,
                       const Expectation& stated) {
  const std::int64_t gap_ms = stated.every_ms != 0 ? stated.every_ms : report_gap_ms(lanes);
  const std::int64_t expected_ms = expected_silence_ms(device, lanes, gap_ms, stated);
  // One report may go missing. A wake that was announced is a promise, so there that is an hour at most, or what a
  // sleep timer slips.
  const std::int64_t report_ms = gap_ms != 0 ? std::min(gap_ms, hour_ms) : hour_ms;
  const std::int64_t missed_ms =
      announced_sleep_ms(device) == expected_ms
          ? std::max(expected_ms, report_ms) + std::max(report_ms, expected_ms / 10) + minute_ms
          : 2 * expected_ms + 30 * second_ms;
  // A habit is no promise, and short outages are normal. The heartbeat's period is how the firmware says what is short.
  // A sleeper doubles its wait after each try that fails, so an outage may keep it away for twice as long.
  const std::int64_t heartbeats = stated.every_ms != 0 ? 0 : is_sleeper(device) ? 4 : 2;
  const std::int64_t late_ms = std::max(missed_ms, (heartbeats * device.heartbeat.every_s + 30) * second_ms);
  const std::int64_t offline_ms = std::max(4 * expected_ms + 5 * minute_ms, 2 * late_ms);

  const std::int64_t sleep_ms = is_sleeper(device) ? expected_ms : 0;
  const std::int64_t stale_ms = 3 * std::max(gap_ms != 0 ? gap_ms : assumed_gap_ms, sleep_ms) + 5 * minute_ms;
  return {expected_ms, late_ms, has_dropped(device) ? late_ms : offline_ms, stale_ms, gap_ms != 0};
}

bool has_dropped(const server::Device& device) { return last_said(device, server::link_offline); }

Presence judge_presence(const server::Device& device, const Patience& patience, server::UnixMs listed_at,
                        const server::Listening& listening, server::UnixMs now) {
  if (device.link == server::link_retired) return Presence::retired;
  if (device.heard_at == 0 && has_dropped(device)) return Presence::offline;
  if (device.heard_at > now + server::listening_break_ms) return Presence::unknown;
  const server::UnixMs since = device.heard_at != 0 ? device.heard_at : listed_at;
  const Presence by_clock = presence_after(now - device.heard_at, device, patience);
  const Presence witnessed = presence_after(witnessed_silence_ms(since, listening, now), device, patience);
  const bool looks_well = witnessed == Presence::online || witnessed == Presence::sleeping;
  return looks_well && witnessed != by_clock ? Presence::unknown : witnessed;
}

std::optional<server::Newest> newest_reading(const std::vector<server::Lane>& lanes) {
  const auto order = [](const server::Newest& reading) {
    return std::pair(reading.time_quality != server::TimeQuality::received, reading.ts);
  };
  std::optional<server::Newest> newest;
  for (const server::Lane& lane : lanes) {
    server::Newest reading = lane.newest;
    reading.ts = std::min(reading.ts, reading.received_at);
    if (!reading.stream.empty() && (!newest || order(reading) > order(*newest))) newest = std::move(reading);
  }
  return newest;
}

Freshness judge_freshness(const std::optional<server::Newest>& newest, std::int64_t stale_after_ms,
                          server::UnixMs now) {
  if (!newest) return Freshness::none;
  if (now - newest->ts > stale_after_ms) return Freshness::stale;
  return newest->time_quality == server::TimeQuality::received ? Freshness::undated : Freshness::fresh;
}

}  // namespace larder::cli
