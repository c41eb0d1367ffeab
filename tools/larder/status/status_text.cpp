#include "status/status_text.hpp"

#include <fmt/format.h>

#include <larder/server/clock_notices.hpp>

#include "common/json_string.hpp"
#include "status/table.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

std::string newest_cell(const DeviceStatus& status, server::UnixMs now) {
  if (!status.newest) return "-";
  if (status.freshness == Freshness::undated) return "undated";
  const bool exact = status.newest->time_quality == server::TimeQuality::synced;
  return (exact ? "" : "~") + duration_text(now - status.newest->ts);
}

TableRow figures_row(const std::string& name, const server::Tally& tally, std::int64_t gaps) {
  using std::to_string;
  return {"",
          name,
          "",
          "",
          "",
          "",
          to_string(tally.stored),
          to_string(tally.pending),
          "",
          to_string(tally.lost),
          to_string(gaps),
          to_string(tally.duplicates),
          tally.pruned != 0 ? to_string(tally.pruned) : "",
          ""};
}

TableRow device_row(const DeviceStatus& status, server::UnixMs now) {
  const auto age = [now](server::UnixMs at, const char* none) { return at != 0 ? duration_text(now - at) : none; };
  const std::optional<std::int64_t> delay_ms = status.delay_ms();
  TableRow row = figures_row(status.device.id, status.tally, status.gaps);
  row[0] = std::string(static_cast<size_t>(status.level()), '!');
  row[2] = name_of(status.presence);
  row[3] = age(status.device.heard_at, "-");
  row[4] = newest_cell(status, now);
  row[5] = delay_ms ? duration_text(*delay_ms) : "-";
  row[8] = age(status.backlog_since, status.tally.pending != 0 ? "?" : "-") + (status.backlog_may_be_older ? "+" : "");
  for (const Finding& finding : status.findings) row.back() += (row.back().empty() ? "" : "; ") + finding.text;
  return row;
}

// Each piece of advice once, after the first few of the worst `rows` devices that it is for.
std::string advice_lines(const FleetStatus& fleet, size_t rows) {
  constexpr size_t named = 3;
  std::vector<std::string_view> worst_first;
  std::map<std::string_view, std::vector<std::string_view>> devices;
  for (size_t i = 0; i < rows; ++i) {
    for (const Finding& finding : fleet.devices[i].findings) {
      if (finding.level == Level::ok) continue;
      if (devices.count(finding.advice) == 0) worst_first.push_back(finding.advice);
      devices[finding.advice].emplace_back(fleet.devices[i].device.id);
    }
  }
  std::string text = worst_first.empty() ? "" : "\nWhat to do\n";
  for (const std::string_view advice : worst_first) {
    std::vector<std::string_view>& ids = devices[advice];
    const std::string others = ids.size() > named ? fmt::format(" and {} more", ids.size() - named) : "";
    ids.resize(std::min(ids.size(), named));
    text += fmt::format("   {}{}: {}\n", fmt::join(ids, ", "), others, advice);
  }
  return text;
}

std::string listening_notice(const FleetStatus& fleet) {
  const server::Listening& listening = fleet.listening;
  if (fleet.is_disk_full) {
    return "The database's disk is full, so readings wait on their devices. Free some room, or run `larder prune`.";
  }
  if (listening.until == 0) return "No receiver has listened yet.";
  if (!is_listening(listening, fleet.now)) {
    return fmt::format(
        "No receiver has been listening for {}: it has stopped, lost its broker, or cannot write, as on a full disk.",
        duration_text(fleet.now - listening.until));
  }
  const auto is_unjudged = [](const DeviceStatus& status) {
    return status.presence == Presence::unknown && !status.is_only_listed();
  };
  if (std::none_of(fleet.devices.begin(), fleet.devices.end(), is_unjudged)) return "";
  return fmt::format("A receiver has been listening for only {}, too short to judge the unknown devices.",
                     duration_text(fleet.now - listening.since));
}

std::string clock_notice(const FleetStatus& fleet) {
  const auto most = std::max_element(fleet.devices.begin(), fleet.devices.end(),
                                     [](const auto& a, const auto& b) { return a.clocks_alike < b.clocks_alike; });
  if (most == fleet.devices.end() || most->clocks_alike < server::many_devices) return "";
  return fmt::format("The receiver's clock is probably wrong: {} devices gave times {} it.", most->clocks_alike,
                     server::offset_text(most->device.clock_offset_ms));
}

// A place is recorded once a second at best, so a short lag says nothing.
std::string lag_notices(const FleetStatus& fleet) {
  std::string text;
  const auto add = [&text](const FeedLag& feed, const std::string& who, std::string_view work) {
    if (feed.lag_ms < 10 * second_ms) return;
    text += fmt::format("The {} is {} behind, with {}{} {}.\n", who, duration_text(feed.lag_ms),
                        feed.waiting == max_counted_lag ? "at least " : "", count_text(feed.waiting, "reading"), work);
  };
  for (const FeedLag& feed : fleet.feeds) add(feed, "feed " + feed.topic, "to republish");
  for (const FeedLag& consumer : fleet.consumers)
    add(consumer, "consumer " + as_json_string(consumer.topic), "that `larder prune` keeps for it");
  return text;
}

}  // namespace

std::string headline(const FleetStatus& fleet) {
  if (fleet.devices.empty()) return "No device has reported yet.";
  std::vector<std::string> counts;
  for (const Presence presence : all_presences) {
    const std::int64_t count = fleet.count(presence);
    if (count != 0) counts.push_back(fmt::format("{} {}", count, name_of(presence)));
  }
  const std::int64_t troubled = fleet.needing_attention();
  const std::string children = children_headline(fleet);
  return fmt::format("{}: {}.{}{}", count_text(static_cast<std::int64_t>(fleet.devices.size()), "device"),
                     fmt::join(counts, ", "),
                     troubled == 0 ? "" : fmt::format(" {} need{} attention.", troubled, troubled == 1 ? "s" : ""),
                     children.empty() ? "" : ' ' + children);
}

std::string receiver_notice(const FleetStatus& fleet) {
  const std::string listening = listening_notice(fleet);
  const std::string clock = clock_notice(fleet);
  return listening + (listening.empty() || clock.empty() ? "" : " ") + clock;
}

std::string status_as_text(const FleetStatus& fleet, size_t rows, ChildRows children) {
  const std::string notice = receiver_notice(fleet);
  std::string text = (notice.empty() ? "" : notice + ' ') + headline(fleet) + '\n' + lag_notices(fleet);
  rows = std::min(rows, fleet.devices.size());
  if (rows == 0) return text;

  constexpr size_t name_columns = 3;
  std::vector<TableRow> table{{"", "device", "presence", "heard", "newest", "delay", "stored", "pending", "backlog",
                               "lost", "gaps", "duplicates", fleet.total.pruned != 0 ? "pruned" : "", ""}};
  for (size_t i = 0; i < rows; ++i) table.push_back(device_row(fleet.devices[i], fleet.now));
  if (rows < fleet.devices.size()) table.push_back({"", fmt::format("({} more)", fleet.devices.size() - rows)});
  if (fleet.devices.size() > 1) table.push_back(figures_row("all devices", fleet.total, fleet.gaps));
  return text + '\n' + aligned_rows(table, name_columns) + children_as_text(fleet, rows, children) +
         advice_lines(fleet, rows);
}

}  // namespace larder::cli
