#include "status/findings.hpp"

#include <fmt/core.h>

#include <larder/server/clock_notices.hpp>

#include "status/loss_reasons.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

// As a finding's size, a length of time counts only as exactly as it is shown. Of two devices that have both been
// silent for "3 h", the next finding then decides which is worse.
std::int64_t as_shown(std::int64_t ms) {
  for (const std::int64_t unit : {day_ms, hour_ms, minute_ms}) {
    if (ms >= 2 * unit) return ms - ms % unit;
  }
  return ms - ms % second_ms;
}

class Examiner {
 public:
  Examiner(const DeviceStatus& status, server::UnixMs now) : status_(status), now_(now) {}

  std::vector<Finding> examine(std::int64_t stale_after_ms) {
    look_for_refusals();
    look_for_twins();
    look_at_presence();
    look_at_clock();
    look_at_heartbeat();
    look_for_undecoded();
    // Old data is no news from a device that is away.
    if (status_.is_present()) look_at_data(stale_after_ms);
    look_at_children();
    look_for_damage();
    look_at_losses();
    std::stable_sort(found_.begin(), found_.end(), [](const auto& a, const auto& b) { return a.level > b.level; });
    return std::move(found_);
  }

 private:
  using Kind = Finding::Kind;

  // An event raises the alarm for a day, so that a check clears by itself.
  [[nodiscard]] bool is_recent(server::UnixMs at) const { return at != 0 && now_ - at < day_ms; }
  [[nodiscard]] std::string age(server::UnixMs at) const { return duration_text(now_ - at); }

  [[nodiscard]] server::UnixMs latest(server::UnixMs server::Lane::*event) const {
    server::UnixMs at = 0;
    for (const server::Lane& lane : status_.lanes) at = std::max(at, lane.*event);
    return at;
  }

  void add(Kind kind, Level level, std::int64_t size, std::string text, std::string_view advice) {
    found_.push_back({kind, status_.presence == Presence::retired ? Level::ok : level, size, std::move(text), advice});
  }

  void look_for_refusals() {
    const std::vector<Refusals>& refusals = status_.refusals;
    const bool is_told_lately = !refusals.empty() && is_recent(refusals.front().reported_at);
    if (!is_told_lately && is_recent(status_.device.refused_at)) return report_counted_refusals();
    if (refusals.empty()) return;
    std::int64_t count = 0;
    std::string causes;
    for (const Refusals& some : refusals) {
      count += some.count;
      causes +=
          fmt::format("{}{} {} (last on {} after seq {}, reported {} ago)", causes.empty() ? "" : ", ", some.count,
                      explain_refusal(some.cause).cause, some.lane, some.after_seq, age(some.reported_at));
    }
    add(Kind::refusing, is_told_lately ? Level::critical : Level::ok, count,
        fmt::format("could not keep {}: {}", count_text(count, "new reading"), causes),
        explain_refusal(refusals.front().cause).advice);
  }

  // A heartbeat gives no cause. It is all that there is from older firmware, or while no batch arrives.
  void report_counted_refusals() {
    const server::Device& device = status_.device;
    // The count starts again at a reboot.
    const std::int64_t refused = device.heartbeat.refused;
    add(Kind::refusing, Level::critical, refused,
        fmt::format("could not keep {}, {} ago: its journal is probably full",
                    refused != 0 ? count_text(refused, "new reading") : "new readings", age(device.refused_at)),
        "Let it connect and deliver, or give its journal more room. If it has room, look for bad readings in its log.");
  }

  void look_for_twins() {
    const auto takes_turns = [this](const server::Lane& lane) {
      return lane.interleavings > 1 && is_recent(lane.interleaved_at);
    };
    if (std::any_of(status_.lanes.begin(), status_.lanes.end(), takes_turns)) {
      add(Kind::shared_id, Level::critical, 0, "two devices share this id", "Give each device an id of its own.");
    }
    if (status_.tally.conflicts != 0) {
      add(Kind::conflicts, is_recent(latest(&server::Lane::conflict_at)) ? Level::critical : Level::ok,
          status_.tally.conflicts,
          fmt::format("{} reused the number of another: two devices probably run copies of one journal",
                      count_text(status_.tally.conflicts, "reading")),
          "Give each device its own id and a new journal. The readings are kept in the table `conflicts`.");
    }
  }

  void look_at_presence() {
    const bool offline = status_.presence == Presence::offline;
    if (!offline && status_.presence != Presence::late) return;
    const server::Device& device = status_.device;
    std::string text = "known only from old messages";
    if (device.heard_at != 0) {
      text =
          fmt::format("silent for {}{}", age(device.heard_at), has_dropped(device) ? ": its connection dropped" : "");
    }
    add(offline ? Kind::offline : Kind::late, offline ? Level::critical : Level::warning,
        as_shown(now_ - device.heard_at), std::move(text),
        "Check its power and its network. If it is gone for good, run `larder forget`.");
  }

  void look_at_clock() {
    if (status_.clocks_alike == 0) return;
    add(Kind::clock, Level::warning, as_shown(std::abs(status_.device.clock_offset_ms)),
        fmt::format("gave times {} the receiver's clock", server::offset_text(status_.device.clock_offset_ms)),
        status_.clocks_alike >= server::many_devices ? "Check the receiver's clock." : "Check both clocks.");
  }

  void look_at_heartbeat() {
    const server::Heartbeat& heartbeat = status_.device.heartbeat;
    if (heartbeat.clocks_disagree) {
      add(Kind::time_sources, Level::warning, 0, "says that its sources of time disagree, so its times are estimates",
          "Check the time that its firmware sets, the receiver's clock, and that its tick runs in sleep.");
    }
    if (!heartbeat.stuck_lane.empty()) {
      add(Kind::stuck, Level::warning, heartbeat.pending,
          fmt::format("gets no receipt for a reading on {}, and keeps trying", heartbeat.stuck_lane),
          "Check the broker's limit on a message's size, and the receiver's log for rows that the database refuses.");
    }
  }

  void look_for_undecoded() {
    if (status_.undecoded_lanes.empty()) return;
    std::string names;
    bool is_in_use = false;  // or the firmware has left these lanes behind
    for (const UndecodedLane& lane : status_.undecoded_lanes) {
      names += (names.empty() ? "" : ", ") + lane.name;
      is_in_use = is_in_use || status_.tally.last_heard - lane.received_at < day_ms;
    }
    add(Kind::undecoded, is_in_use ? Level::warning : Level::ok,
        static_cast<std::int64_t>(status_.undecoded_lanes.size()),
        fmt::format("sends raw bytes in place of values on {}", names),
        "List the struct of those readings in its firmware.");
  }

  // Heartbeats that pass while batches do not: a broker's access rules, or its limit on size.
  [[nodiscard]] bool is_undelivered(std::int64_t stale_after_ms) const {
    const server::Device& device = status_.device;
    const server::UnixMs batch_at = status_.tally.last_heard;
    // One that closely follows a batch counts the readings whose receipt is on its way.
    if (device.heartbeat.pending == 0 || device.heartbeat_at - batch_at <= minute_ms) return false;
    // A batch gets a minute to follow a heartbeat, but each new heartbeat must not start that minute again.
    const bool long_connected = device.link == server::link_online && device.heartbeat_at - device.link_at > minute_ms;
    return now_ - device.heartbeat_at > minute_ms || (long_connected && now_ - batch_at > stale_after_ms);
  }

  void look_at_data(std::int64_t stale_after_ms) {
    if (is_undelivered(stale_after_ms)) {
      add(Kind::undelivered, Level::warning, status_.device.heartbeat.pending,
          fmt::format("says that it holds {}, but none arrives",
                      count_text(status_.device.heartbeat.pending, "reading")),
          "Check the broker's access rules, and its limit on a message's size.");
    }
    if (status_.freshness == Freshness::stale) {
      add(Kind::stale, Level::warning, as_shown(now_ - status_.newest->ts),
          fmt::format("its newest reading is {} old", age(status_.newest->ts)),
          "Check its sensor. If it reports only on events, set --stale-after.");
    }
    if (status_.backlog_since != 0 && now_ - status_.backlog_since > stale_after_ms) {
      add(Kind::backlog, Level::warning, as_shown(now_ - status_.backlog_since),
          fmt::format(status_.backlog_may_be_older ? "has yet to send {} of readings, or more"
                                                   : "has yet to send up to {} of readings",
                      age(status_.backlog_since)),
          "Wait. If the pending count does not fall, check its network and the broker's limits.");
    }
  }

  // One finding, however many they are: a gateway's radio may have failed.
  void look_at_children() {
    constexpr std::int64_t named = 3;
    const std::int64_t silent = status_.count(ChildPresence::silent);
    if (silent == 0) return;
    std::string names;
    for (std::int64_t i = 0; i < std::min(silent, named); ++i) {
      const ChildStatus& child = status_.children[static_cast<size_t>(i)];
      names += fmt::format("{}{} for {}", i == 0 ? "" : ", ", child.name, age(child.heard.last()));
    }
    add(Kind::silent_children, Level::warning, silent,
        fmt::format("has not heard {}: {}{}", children_text(silent), names,
                    silent > named ? fmt::format(", and {} more", silent - named) : ""),
        status_.count(ChildPresence::online) == 0
            ? "It hears none of its sensors. Check its radio or bus, and the program that reads them."
            : "Check each silent sensor's battery and range. If one is gone or is not yours, run `larder forget` with "
              "--child.");
  }

  void look_for_damage() {
    const DamagedMessages& damaged = status_.damaged;
    if (damaged.count == 0) return;
    add(Kind::damaged_messages, is_recent(damaged.last_at) ? Level::warning : Level::ok, damaged.count,
        fmt::format("had {} damaged on the way, the last {} ago", count_text(damaged.count, "message"),
                    age(damaged.last_at)),
        "Its readings are sent again. Check its modem's serial line and its MQTT client, and that no bridge rewrites "
        "its messages.");
  }

  void look_at_losses() {
    if (status_.tally.lost == 0) return;
    const auto& by_reason = status_.tally.lost_by_reason;
    std::string text = "lost " + count_text(status_.tally.lost, "reading");
    std::string_view advice;  // for the commonest reason
    std::int64_t most = 0;
    for (const auto& [reason, count] : by_reason) {
      const LossWords words = explain_loss(reason);
      text += most == 0 ? ": " : ", ";
      text += by_reason.size() == 1 ? std::string(words.cause) : fmt::format("{} {}", count, words.cause);
      if (count > most) advice = words.advice;
      most = std::max(most, count);
    }
    add(Kind::losses, is_recent(latest(&server::Lane::lost_at)) ? Level::warning : Level::ok, status_.tally.lost,
        std::move(text), advice);
  }

  const DeviceStatus& status_;
  server::UnixMs now_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> findings_of(const DeviceStatus& status, std::int64_t stale_after_ms, server::UnixMs now) {
  return Examiner(status, now).examine(stale_after_ms);
}

}  // namespace larder::cli
