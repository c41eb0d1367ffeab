// Two separate questions: is the device there, and is its data recent? Presence looks only at when it was heard, and
// freshness only at the time of its newest reading, so a backlog answers neither falsely.
#pragma once

#include <larder/server/fleet.hpp>
#include <optional>

namespace larder::cli {

// `unknown`: it would be late, but no receiver was listening for enough of its silence.
enum class Presence { online, sleeping, late, offline, unknown, retired };
// `undated`: its newest reading arrived lately, but with no time of its own.
enum class Freshness { fresh, stale, undated, none };

std::string_view name_of(Presence presence);
std::string_view name_of(Freshness freshness);

bool is_listening(const server::Listening& listening, server::UnixMs now);

// The shortest usual gap between reports among the lanes, or 0 while none is known.
std::int64_t report_gap_ms(const std::vector<server::Lane>& lanes);

// How long the device is expected to keep silent after it was last heard. Never 0.
std::int64_t expected_silence_ms(const server::Device& device, std::int64_t report_gap_ms);

// True if the broker has sent the device's will since the device was last heard.
bool has_dropped(const server::Device& device);

Presence judge_presence(const server::Device& device, std::int64_t report_gap_ms, const server::Listening& listening,
                        server::UnixMs now);

// The newest reading of any lane. One with a time of its own goes before one without, and no time is later than the
// reading's arrival.
std::optional<server::Newest> newest_reading(const std::vector<server::Lane>& lanes);

// The age past which this device's data is stale, unless the operator names one.
std::int64_t usual_stale_after_ms(const server::Device& device, std::int64_t report_gap_ms);

Freshness judge_freshness(const std::optional<server::Newest>& newest, std::int64_t stale_after_ms, server::UnixMs now);

}  // namespace larder::cli
