// Two separate questions: is the device there, and is its data recent? Presence looks only at when it was heard, and
// freshness only at the time of its newest reading, so a backlog answers neither falsely.
#pragma once

#include <larder/server/fleet.hpp>
#include <optional>

#include "expect/expectation.hpp"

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

// How long a device may keep silent after it was last heard. None is 0.
struct Patience {
  std::int64_t expected_ms = 0;
  std::int64_t late_ms = 0;
  std::int64_t offline_ms = 0;
  std::int64_t stale_ms = 0;  // the age at which its data is stale
  bool knows_pace = false;    // otherwise that age is a guess
};

Patience patience_with(const server::Device& device, const std::vector<server::Lane>& lanes, const Expectation& stated);

// True if the broker has sent the device's will since the device was last heard.
bool has_dropped(const server::Device& device);

// The silence of one that was never heard counts from `listed_at`.
Presence judge_presence(const server::Device& device, const Patience& patience, server::UnixMs listed_at,
                        const server::Listening& listening, server::UnixMs now);

// The newest reading of any lane. One with a time of its own goes before one without, and no time is later than the
// reading's arrival.
std::optional<server::Newest> newest_reading(const std::vector<server::Lane>& lanes);

Freshness judge_freshness(const std::optional<server::Newest>& newest, std::int64_t stale_after_ms, server::UnixMs now);

}  // namespace larder::cli
