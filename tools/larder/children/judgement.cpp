#include "children/judgement.hpp"

#include "children/outages.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

// How long a child is kept after it was due.
constexpr std::int64_t watched_child_kept_ms = 14 * day_ms;
constexpr std::int64_t unwatched_child_kept_ms = 2 * day_ms;

void judge_child(ChildStatus& child, const Hearings& of_gateway, const Outages& outages, const GatewayView& gateway) {
  const Hearings habits = outages.taken_out_of(child.heard);
  const server::UnixMs last = child.heard.last();
  const server::UnixMs until = std::min(gateway.complete_until, gateway.now);
  // In its longest time without any reading, the gateway may have been off. No further reading can shorten the rest.
  const std::int64_t silence_ms = until - last - of_gateway.longest_gap_ms(last, until);
  const std::int64_t allowed_ms = habits.allowed_silence_ms();
  if (!habits.is_steady()) {
    const bool is_gone = silence_ms > std::min(allowed_ms, watched_child_kept_ms) + unwatched_child_kept_ms;
    child.presence = is_gone ? ChildPresence::gone : ChildPresence::unwatched;
    return;
  }
  child.silent_after_ms = gateway.stale_after_ms != 0 ? gateway.stale_after_ms : allowed_ms;
  const std::int64_t missed_ms = std::min(silence_ms, until - last - outages.habitual_ms(last, until));
  if (silence_ms > allowed_ms + watched_child_kept_ms) {
    child.presence = ChildPresence::gone;
  } else if (missed_ms > child.silent_after_ms && gateway.is_present) {
    child.presence = ChildPresence::silent;
  } else {
    child.presence = gateway.now - last > child.silent_after_ms ? ChildPresence::unknown : ChildPresence::online;
  }
}

}  // namespace

std::string_view name_of(ChildPresence presence) {
  constexpr std::array names{"silent", "unknown", "online", "unwatched", "ignored", "gone"};
  return names.at(static_cast<size_t>(presence));
}

std::vector<ChildStatus> judge_children(const ChildRecords& records, const std::string& device,
                                        const GatewayView& gateway) {
  std::vector<ChildStatus> children;
  const auto own = records.find(gateway_id(device));
  const Hearings of_gateway = own != records.end() ? own->second.heard : Hearings();
  const Outages outages(of_gateway);
  for (auto at = records.upper_bound(gateway_id(device)); at != records.end() && at->first.device == device; ++at) {
    const auto& [id, record] = *at;
    if (children.empty() || children.back().name != id.child) {
      children.push_back({id.child, record.heard});
    } else {
      children.back().heard.add(record.heard);
    }
    if (record.is_ignored) children.back().presence = ChildPresence::ignored;
  }
  for (ChildStatus& child : children) {
    if (child.presence != ChildPresence::ignored) judge_child(child, of_gateway, outages, gateway);
  }
  return children;
}

}  // namespace larder::cli
