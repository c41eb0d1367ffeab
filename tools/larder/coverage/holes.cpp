#include "coverage/holes.hpp"

#include <fmt/core.h>

#include <set>

#include "coverage/missing.hpp"
#include "coverage/reading_times.hpp"
#include "coverage/silences.hpp"
#include "status/loss_reasons.hpp"
#include "status/order.hpp"
#include "status/wording.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// A radio misses some of a sensor's messages, so only a longer silence is a hole. `status` allows as much.
constexpr std::int64_t childs_allowed_gap_ms = hour_ms;

// The readings of a device or a child, as far as they have been read.
struct CoveredSeries {
  Silences silences;
  Coverage coverage{};
  Hearings heard{};         // of a child
  bool is_watched = false;  // by `status`

  void count(const ReadingTimes& times) {
    coverage.stored += static_cast<std::int64_t>(times.all.size());
    UnprovenTimes& sum = coverage.times;
    sum.estimated += times.unproven.estimated;
    sum.received += times.unproven.received;
    sum.unbounded += times.unproven.unbounded;
    sum.worst_error_ms = std::max(sum.worst_error_ms, times.unproven.worst_error_ms);
  }
};

void sort_times(std::vector<server::UnixMs>& times) {
  if (!std::is_sorted(times.begin(), times.end())) std::sort(times.begin(), times.end());
}

std::int64_t overlap_ms(const Hole& hole, const Silence& silence) {
  return std::min(hole.to, silence.to) - std::max(hole.from, silence.from);
}

// Its last heartbeat counted readings that have not come since, and that no batch has told of. They may have any time.
// It counts all seqs from the oldest pending one, also a newest reading that went ahead of its backlog.
bool holds_untold_readings(Snapshot& snapshot, const DeviceStatus& status) {
  const server::Device& device = status.device;
  std::int64_t untold = device.heartbeat.pending - status.tally.pending;
  for (const server::Lane& lane : status.lanes) {
    if (untold <= 0) break;
    snapshot.query(
        "SELECT max(seq) - min(CASE WHEN received_at >= ?4 THEN seq END) + 1 FROM (SELECT seq, received_at "
        "FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3 ORDER BY seq DESC LIMIT ?5) latest",
        {device.id, lane.name, lane.newest.stream, device.heartbeat_at, untold},
        [&untold](const sql::Row& row) { untold -= row.integer(0); });
  }
  return untold > 0;
}

// Readings come in order, but for those that are pending. A heartbeat may show that no lane holds any.
server::UnixMs delivered_through(const DeviceStatus& status, const std::vector<server::Lane>& lanes) {
  std::optional<server::UnixMs> of_lanes;
  for (const server::Lane& lane : lanes) {
    const server::UnixMs newest = std::min(lane.newest.ts, lane.newest.received_at);
    of_lanes = std::min(of_lanes.value_or(newest), newest);
  }
  const server::Device& device = status.device;
  return std::max(of_lanes.value_or(0), device.heartbeat.pending == 0 ? device.heartbeat_at : 0);
}

std::vector<server::Lane> selected_lanes(const DeviceStatus& status, const Selection& selection) {
  std::vector<server::Lane> lanes;
  std::copy_if(status.lanes.begin(), status.lanes.end(), std::back_inserter(lanes),
               [&selection](const server::Lane& lane) { return selection.includes_lane(lane.device, lane.name); });
  return lanes;
}

// What an operator states is about the whole device, so it says nothing of one lane.
Silences silences_for(const DeviceStatus& status, const Selection& selection) {
  if (status.stated.every_ms != 0 && selection.lane.empty()) return {status.stated.every_ms, true};
  const std::int64_t gap_ms = report_gap_ms(selected_lanes(status, selection));
  return {gap_ms != 0 ? gap_ms : status.patience.expected_ms, false};
}

// Unlike the pace that a silence is measured by, this one should not be generous while it is not known.
std::int64_t pace_for_guesses_ms(const DeviceStatus& status) {
  const std::int64_t gap_ms = status.stated.every_ms != 0 ? status.stated.every_ms : report_gap_ms(status.lanes);
  return gap_ms != 0 ? gap_ms : quarter_hour_ms;
}

// Takes a device's times, and then finds its holes and its children's.
class HoleFinder {
 public:
  HoleFinder(const DeviceStatus& status, const Selection& selection, server::UnixMs now)
      : status_(status), selection_(selection), own_{silences_for(status, selection)} {
    // A device that is not overdue may hold readings that it has yet to tell of. While its pace is not known, it has a
    // day, as in `status`.
    const bool is_overdue =
        status.freshness != Freshness::fresh && status.freshness != Freshness::undated &&
        (!status.is_present() || (status.newest && (status.patience.knows_pace || now - status.newest->ts > day_ms)));
    if (status.newest) known_until_ = status.newest->ts;
    if (is_overdue && status.presence != Presence::retired) known_until_ = now;
    // One that `status` watches may have no reading in the period.
    for (const ChildStatus& child : status.children) {
      if (child.silent_after_ms == 0 || !selection.lane.empty()) continue;
      children_.emplace(child.name, CoveredSeries{{child.heard.usual_gap_ms(), false}, {child.name}, {}, true});
    }
  }

  void take(TimesByChild& times) {
    std::vector<server::UnixMs> all;
    for (auto& [child, some] : times) {
      own_.count(some);
      all.insert(all.end(), some.all.begin(), some.all.end());
      if (child.empty()) continue;
      CoveredSeries& series = series_of(child);
      series.count(some);
      sort_times(some.all);
      for (const server::UnixMs ts : some.all) {
        series.silences.add(ts);
        series.heard.add(ts);
      }
    }
    sort_times(all);
    for (const server::UnixMs ts : all) own_.silences.add(ts);
  }

  DeviceCoverage finish(Snapshot& snapshot, server::UnixMs pruned_before) {
    pruned_before_ = pruned_before;
    own_.coverage.name = status_.device.id;
    if (!holds_untold_readings(snapshot, status_))
      final_through_ = delivered_through(status_, selected_lanes(status_, selection_));
    // A time is not final while it may still turn out to be silent.
    if (!status_.stated.on_events) final_through_ = std::min(final_through_, known_until_);
    add_missing(snapshot);
    if (!status_.stated.on_events) add_own_silences(snapshot);
    std::vector<Hole>& holes = own_.coverage.holes;
    std::stable_sort(holes.begin(), holes.end(), [](const Hole& a, const Hole& b) { return a.from < b.from; });
    std::vector<Coverage> children = finish_children(snapshot);
    return {std::move(own_.coverage), final_through_, pruned_before, std::move(children)};
  }

 private:
  CoveredSeries& series_of(const std::string& child) {
    auto found = children_.find(child);
    if (found == children_.end()) found = children_.emplace(child, CoveredSeries{{day_ms, false}, {child}}).first;
    return found->second;
  }

  void add_missing(Snapshot& snapshot) {
    const std::int64_t every_ms =
        own_.silences.shows_pace() ? own_.silences.first_pace_ms() : pace_for_guesses_ms(status_);
    for (Hole& hole : read_missing(snapshot, status_)) {
      if (hole.why == why_pending) final_through_ = std::min(final_through_, hole.from);
      hole.is_from_guess = hole.from == 0;
      if (hole.is_from_guess) hole.from = hole.to - std::min(hole.count, hole.to / every_ms) * every_ms;
      // It ends at a stored reading, so one that ends where the period starts is outside it.
      const bool is_in_period =
          hole.from < selection_.to && (hole.to > selection_.from || hole.from == selection_.from);
      if (is_in_period && selection_.includes_lane(status_.device.id, hole.lane))
        own_.coverage.holes.push_back(std::move(hole));
    }
  }

  // One reading that a power cut tore does not explain the three days without power. A count of refusals may be half
  // of the true one.
  void add_own_silences(Snapshot& snapshot) {
    std::vector<Hole>& holes = own_.coverage.holes;
    const size_t missing = holes.size();
    for (const Silence& silence : silences_of(snapshot, own_, "")) {
      std::int64_t readings = 0;
      for (size_t i = 0; i < missing; ++i) {
        const bool is_within = holes[i].from >= silence.from && holes[i].from < silence.to;
        if (is_within || overlap_ms(holes[i], silence) > 0) server::add_to_count(readings, holes[i].count);
      }
      const std::int64_t spare_ms = silence.to - silence.from - allowed_gap_ms(silence.every_ms);
      if (readings == 0 || spare_ms / silence.every_ms / 2 > readings)
        holes.push_back({silence.from, silence.to, std::string(why_silent)});
    }
  }

  std::vector<Coverage> finish_children(Snapshot& snapshot) {
    std::set<std::string_view> ignored;
    for (const ChildStatus& child : status_.children) {
      if (child.presence == ChildPresence::ignored) ignored.insert(child.name);
    }
    std::vector<Coverage> children;
    for (auto& [name, series] : children_) {
      if (!selection_.child.empty() && selection_.child != name) continue;
      if (series.is_watched || (series.heard.is_steady() && ignored.count(name) == 0))
        add_childs_silences(snapshot, series);
      if (series.coverage.stored != 0 || !series.coverage.holes.empty()) children.push_back(std::move(series.coverage));
    }
    std::sort(children.begin(), children.end(),
              [](const Coverage& a, const Coverage& b) { return is_before_by_name(a.name, b.name); });
    return children;
  }

  void add_childs_silences(Snapshot& snapshot, CoveredSeries& child) const {
    for (const Silence& silence : silences_of(snapshot, child, child.coverage.name)) {
      std::int64_t own_ms = silence.to - silence.from;
      if (own_ms <= childs_allowed_gap_ms) continue;
      const Hole* longest = nullptr;
      for (const Hole& hole : own_.coverage.holes) {
        const std::int64_t shared_ms = overlap_ms(hole, silence);
        if (shared_ms <= 0) continue;
        own_ms -= shared_ms;
        if (longest == nullptr || shared_ms > overlap_ms(*longest, silence)) longest = &hole;
      }
      const bool is_gateways =
          longest != nullptr && own_ms <= std::max(allowed_gap_ms(silence.every_ms), childs_allowed_gap_ms);
      child.coverage.holes.push_back(
          {silence.from, silence.to, is_gateways ? longest->why : std::string(why_silent), false, is_gateways});
    }
  }

  // Those between its readings, and those at the period's ends.
  std::vector<Silence> silences_of(Snapshot& snapshot, CoveredSeries& series, const std::string& child) const {
    Selection period{
        {}, selection_.lane, std::max(selection_.from, pruned_before_), std::min(selection_.to, known_until_), child};
    Silences& times = series.silences;
    std::vector<Silence> silences = times.finish();
    const auto is_pruned = [this](const Silence& silence) { return silence.from < pruned_before_; };
    silences.erase(std::remove_if(silences.begin(), silences.end(), is_pruned), silences.end());

    const Silence tail{std::max(times.last(), period.from), period.to, times.last_pace_ms()};
    if (times.first() != 0 && is_silence(snapshot, tail, period)) silences.push_back(tail);
    Silence head{period.from, times.first() != 0 ? times.first() : period.to, times.first_pace_ms()};
    if (!is_silence(snapshot, head, period)) return silences;
    const bool had_pruned_ones = pruned_before_ != 0 && child.empty() && selection_.lane.empty();
    if (!had_pruned_ones && !has_earlier_reading(snapshot, status_.device.id, period)) {
      const bool is_listed = child.empty() && selection_.lane.empty() && status_.stated.listed_at != 0;
      head.from = std::max(head.from, status_.stated.listed_at);
      if (!is_listed || head.to - head.from <= allowed_gap_ms(head.every_ms)) return silences;
    }
    silences.insert(silences.begin(), head);
    return silences;
  }

  // Where a reading was due in it and its part in the period is short, the readings outside the period decide.
  bool is_silence(Snapshot& snapshot, Silence part, const Selection& period) const {
    const std::int64_t allowed_ms = allowed_gap_ms(part.every_ms);
    const bool is_whole_period = part.from == period.from && part.to == period.to;
    if (part.to - part.from > allowed_ms) return true;
    if (part.to - part.from <= (is_whole_period ? 0 : allowed_ms / 2)) return false;
    const auto times_in = [&](server::UnixMs from, server::UnixMs to) {
      return first_and_last_time(snapshot, status_.device.id, {{}, period.lane, from, to, period.child});
    };
    if (part.from == period.from) {
      const server::UnixMs earliest = std::max(part.from - allowed_ms, pruned_before_);
      part.from = std::max(times_in(earliest, part.from).second, earliest);
    }
    if (part.to == period.to) {
      const server::UnixMs latest = std::min(part.to + allowed_ms, known_until_);
      const server::UnixMs next = times_in(part.to, latest).first;
      part.to = next != 0 ? next : latest;
    }
    return part.to - part.from > allowed_ms;
  }

  const DeviceStatus& status_;
  const Selection& selection_;
  CoveredSeries own_;
  std::map<std::string, CoveredSeries> children_;
  server::UnixMs known_until_ = 0;  // after this, it is too early to call it silent
  server::UnixMs final_through_ = 0;
  server::UnixMs pruned_before_ = 0;
};

std::map<std::string, server::UnixMs> read_pruned_times(Snapshot& snapshot) {
  std::map<std::string, server::UnixMs> before;
  if (snapshot.schema_version() < 2) return before;
  snapshot.query("SELECT device, max(pruned_before) FROM streams WHERE pruned <> 0 GROUP BY device", {},
                 [&before](const sql::Row& row) { before[row.text(0)] = row.integer(1); });
  return before;
}

}  // namespace

bool DeviceCoverage::has_holes() const {
  return !holes.empty() ||
         std::any_of(children.begin(), children.end(), [](const Coverage& child) { return !child.holes.empty(); });
}

std::vector<DeviceCoverage> read_coverage(Snapshot& snapshot, const FleetStatus& fleet, const Selection& selection) {
  std::map<std::string_view, HoleFinder> finders;
  for (const DeviceStatus& status : fleet.devices) finders.try_emplace(status.device.id, status, selection, fleet.now);
  scan_reading_times(snapshot, fleet, selection, [&finders](const std::string& device, TimesByChild& times) {
    if (const auto found = finders.find(device); found != finders.end()) found->second.take(times);
  });
  std::map<std::string, server::UnixMs> pruned_before = read_pruned_times(snapshot);
  std::vector<DeviceCoverage> devices;
  devices.reserve(fleet.devices.size());
  for (const DeviceStatus& status : fleet.devices)
    devices.push_back(finders.at(status.device.id).finish(snapshot, pruned_before[status.device.id]));
  return devices;
}

std::string describe(const Hole& hole) {
  if (hole.is_gateways) return "as its gateway";
  if (hole.why == why_silent && hole.count == 0) return "no readings";
  if (hole.seqs.size() == 0) return fmt::format("{} refused {}", hole.count, explain_refusal(hole.cause).cause);
  if (hole.why == why_pending) return fmt::format("{} still on the device", hole.count);
  return fmt::format("{} {}", hole.count, explain_loss(hole.why).cause);
}

}  // namespace larder::cli
