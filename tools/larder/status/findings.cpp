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
  Examiner(const DeviceStatus& status, const FleetStatus& fleet) : status_(status), fleet_(fleet), now_(fleet.now) {}

  std::vector<Finding> examine(bool is_stale_given) {
    look_for_refusals();
    look_for_twins();
    look_at_presence();
    look_at_clock();
    look_at_heartbeat();
    look_for_undecoded();
    // Old data is no news from a device that is away, and not its fault while nothing can be stored.
    if (status_.is_present() && is_listening(fleet_.listening, now_) && !fleet_.is_disk_full)
      look_at_data(is_stale_given);
    look_at_children();
    look_for_damage();
    look_at_losses();
    std::stable_sort(found_.begin(), found_.end(), [](const auto& a, const auto& b) { return a.level > b.level; });
    return std::move(found_);
  }

 private:
  using Kind = Finding::Kind;

  [[nodiscard]] bool is_recent(server::UnixMs at) const { return at != 0 && now_ - at < alarm_lasts_ms; }
  [[nodiscard]] std::string age(server::UnixMs at) const { return duration_text(now_ - at); }
  // The time since `at`, or since a receiver came back: a device needs time to deliver after that.
  [[nodiscard]] std::int64_t witnessed_ms(server::UnixMs at) const {
    return now_ - std::max(at, fleet_.listening.previous_until != 0 ? fleet_.listening.since : 0);
  }

  [[nodiscard]] server::UnixMs latest(server::UnixMs server::Lane::*event) const {
    server::UnixMs at = 0;
    for (const server::Lane& lane : status_.lanes) at = std::max(at, lane.*event);
    return at;
  }

  void add(Kind kind, Level level, std::int64_t size, std::string text, std::string_view advice) {
    found_.push_back({kind, status_.presence == Presence::retired ? Level::ok : level, size, std::move(text), advice});
  }

  // Bad input costs only itself. With any other cause, the device can keep no reading at all.
  void look_for_refusals() {
    std::vector<Refusals> shown;
    const std::vector<Refusals>& all = status_.refusals;
    std::copy_if(all.begin(), all.end(), std::back_inserter(shown), [](const auto& some) { return some.lately != 0; });
    const bool is_recent_one = !shown.empty();
    // Heartbeats count the same refusals, and may come later.
    const server::UnixMs counted_at = status_.device.refused_at;
    if (is_recent(counted_at) && (all.empty() || counted_at - all.front().reported_at >= alarm_lasts_ms))
      return report_counted_refusals();
    if (all.empty()) return;
    if (!is_recent_one) shown = all;
    const auto is_grave = [](const Refusals& some) { return some.cause != "bad_reading"; };
    std::stable_partition(shown.begin(), shown.end(), is_grave);
    std::int64_t total = 0;
    std::string causes;
    for (const Refusals& some : shown) {
      const std::int64_t count = is_recent_one ? some.lately : some.count;
      total += count;
      causes += fmt::format("{}{} {} (last on {} after seq {}, reported {} ago)", causes.empty() ? "" : ", ", count,
                            explain_refusal(some.cause).cause, some.lane, some.after_seq, age(some.reported_at));
    }
    const LossWords worst = explain_refusal(shown.front().cause);
    if (!is_grave(shown.front())) {
      return add(Kind::refusing, Level::ok, total,
                 fmt::format("skipped {} that it could not read or keep, such as a bad line, the last {} ago",
                             count_text(total, "input"), age(shown.front().reported_at)),
                 worst.advice);
    }
    add(Kind::refusing, is_recent_one ? Level::critical : Level::ok, total,
        fmt::format("could not keep {}: {}", count_text(total, "new reading"), causes), worst.advice);
  }

  // A heartbeat gives no cause. It is all that there is from older firmware, or while no batch arrives.
  void report_counted_refusals() {
    constexpr std::int64_t sector_bytes = 4096;
    const server::Device& device = status_.device;
    // The count starts again at a reboot.
    const std::int64_t refused = device.heartbeat.refused;
    const bool has_room = device.heartbeat.free_bytes >= sector_bytes;
    add(Kind::refusing, has_room ? Level::warning : Level::critical, refused,
        fmt::format("could not keep {}, {} ago: {}", refused != 0 ? count_text(refused, "new reading") : "new readings",
                    age(device.refused_at), has_room ? "it has not said why" : "its journal is probably full"),
        has_room ? "Look in its log for bad input. If it was away for long, give its journal more room."
                 : "Let it connect and deliver, or give its journal more room.");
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
    const Kind kind = offline ? Kind::offline : Kind::late;
    // A connection that drops is usually back soon. If it is not, the device becomes offline.
    const Level level = offline ? Level::critical : has_dropped(device) ? Level::ok : Level::warning;
    if (status_.is_only_listed()) {
      return add(kind, level, as_shown(now_ - status_.stated.listed_at),
                 fmt::format("was listed {} ago, and has never been heard", age(status_.stated.listed_at)),
                 "Check its id, its login and its network. If it should not exist, run `larder expect --clear`.");
    }
    std::string text = "known only from old messages";
    if (device.heard_at != 0) {
      text =
          fmt::format("silent for {}{}", age(device.heard_at), has_dropped(device) ? ": its connection dropped" : "");
    }
    add(kind, level, as_shown(now_ - device.heard_at), std::move(text),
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

  // Heartbeats that pass while batches do not: the database fails on new rows, or the broker does not carry them.
  [[nodiscard]] bool is_undelivered() const {
    const server::Device& device = status_.device;
    // One that closely follows a batch counts the readings whose receipt is on its way.
    if (device.heartbeat.pending == 0 || device.heartbeat_at - status_.tally.last_heard <= minute_ms) return false;
    // A batch gets a minute to follow a heartbeat, but each new heartbeat must not start that minute again.
    const bool long_connected = device.link == server::link_online && device.heartbeat_at - device.link_at > minute_ms;
    return now_ - device.heartbeat_at > minute_ms ||
           (long_connected && witnessed_ms(status_.tally.last_heard) > status_.patience.stale_ms);
  }

  // Old data is news only once the device has shown that it has nothing newer: by a heartbeat or a goodbye with nothing
  // pending, or by sending that reading so late. Until then, its link may be down for a while.
  [[nodiscard]] bool has_taken_no_reading() const {
    const server::Device& device = status_.device;
    const server::Newest& newest = *status_.newest;
    const std::int64_t stale_ms = std::max(status_.patience.stale_ms, status_.patience.knows_pace ? 0 : day_ms);
    const bool holds_none = device.heartbeat.pending == 0;
    if (holds_none && device.heartbeat_at - newest.ts > stale_ms) return true;
    const server::UnixMs goodbye_at = holds_none && device.link == server::link_sleeping ? device.link_at : 0;
    return witnessed_ms(newest.ts) - witnessed_ms(std::max(newest.received_at, goodbye_at)) > stale_ms;
  }

  void look_at_data(bool is_stale_given) {
    const server::Device& device = status_.device;
    if (is_undelivered()) {
      add(Kind::undelivered, Level::warning, device.heartbeat.pending,
          fmt::format("says that it holds {}, but none arrives", count_text(device.heartbeat.pending, "reading")),
          "Look in the receiver's log: the database's disk may be full. If not, check the broker's access rules, and "
          "its limit on a message's size.");
    } else if (status_.freshness == Freshness::stale && (is_stale_given || has_taken_no_reading())) {
      const bool holds_none = device.heartbeat.pending == 0 && device.heartbeat_at > status_.tally.last_heard;
      add(Kind::stale, Level::warning, as_shown(now_ - status_.newest->ts),
          fmt::format("its newest reading is {} old", age(status_.newest->ts)),
          holds_none ? "Check its sensor. If it reports only on events, run `larder expect --on-events`."
                     : "Look in the receiver's log: the database's disk may be full. If not, the device takes no "
                       "readings. If it reports only on events, run `larder expect --on-events`.");
    }
    if (status_.backlog_since != 0 && witnessed_ms(status_.backlog_since) > status_.patience.stale_ms) {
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
    // An alarm is about the losses that raise it.
    const bool is_lately = !status_.lately_lost.empty();
    const auto& by_reason = is_lately ? status_.lately_lost : status_.tally.lost_by_reason;
    std::int64_t lost = is_lately ? 0 : status_.tally.lost;
    for (const auto& [reason, count] : status_.lately_lost) server::add_to_count(lost, count);
    std::string text = "lost " + count_text(lost, "reading");
    if (lost != status_.tally.lost) text += " in the last day";
    std::string_view advice;  // for the commonest reason
    std::int64_t most = 0;
    for (const auto& [reason, count] : by_reason) {
      const LossWords words = explain_loss(reason);
      text += most == 0 ? ": " : ", ";
      text += by_reason.size() == 1 ? std::string(words.cause) : fmt::format("{} {}", count, words.cause);
      if (count > most) advice = words.advice;
      most = std::max(most, count);
    }
    add(Kind::losses, is_recent(latest(&server::Lane::lost_at)) ? Level::warning : Level::ok, lost, std::move(text),
        advice);
  }

  const DeviceStatus& status_;
  const FleetStatus& fleet_;
  server::UnixMs now_;
  std::vector<Finding> found_;
};

}  // namespace

std::vector<Finding> findings_of(const DeviceStatus& status, const FleetStatus& fleet, bool is_stale_given) {
  return Examiner(status, fleet).examine(is_stale_given);
}

}  // namespace larder::cli
