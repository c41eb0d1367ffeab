#include "status/status_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace larder::cli {
namespace {

using StatusJson = nlohmann::ordered_json;

StatusJson time_or_null(server::UnixMs at) { return at != 0 ? StatusJson(at) : StatusJson(); }

void put_tally(StatusJson& json, const server::Tally& tally, std::int64_t gaps) {
  json["stored"] = tally.stored;
  json["pending"] = tally.pending;
  json["lost"] = tally.lost;
  json["lost_by_reason"] = tally.lost_by_reason;
  json["gaps"] = gaps;
  json["duplicates"] = tally.duplicates;
  json["conflicts"] = tally.conflicts;
  json["pruned"] = tally.pruned;
}

StatusJson heartbeat_json(const server::Device& device) {
  if (device.heartbeat_at == 0) return nullptr;
  const server::Heartbeat& beat = device.heartbeat;
  StatusJson json;
  json["at"] = device.heartbeat_at;
  json["every_s"] = beat.every_s;
  json["pending"] = beat.pending;
  json["free_bytes"] = beat.free_bytes;
  json["refused"] = beat.refused;
  json["lost"] = beat.lost;
  json["wear"] = beat.wear;
  return json;
}

StatusJson refusals_json(const DeviceStatus& status) {
  StatusJson json = StatusJson::array();
  for (const Refusals& some : status.refusals) {
    json.push_back({{"cause", some.cause},
                    {"count", some.count},
                    {"lane", some.lane},
                    {"after_seq", some.after_seq},
                    {"reported_at", some.reported_at}});
  }
  return json;
}

StatusJson children_json(const DeviceStatus& status) {
  StatusJson json = StatusJson::array();
  for (const ChildStatus& child : status.children) {
    StatusJson& entry = json.emplace_back();
    entry["child"] = child.name;
    entry["presence"] = name_of(child.presence);
    entry["last_heard"] = child.heard.last();
    entry["silent_after_ms"] = time_or_null(child.silent_after_ms);
  }
  return json;
}

std::string lags_as_json(const std::vector<FeedLag>& feeds, const char* noun) {
  StatusJson json = StatusJson::array();
  for (const FeedLag& feed : feeds) {
    json.push_back({{noun, feed.topic}, {"cursor", feed.cursor}, {"waiting", feed.waiting}, {"lag_ms", feed.lag_ms}});
  }
  return json.dump(-1, ' ', false, StatusJson::error_handler_t::replace);
}

}  // namespace

std::string device_as_json(const DeviceStatus& status, server::UnixMs now) {
  const std::optional<std::int64_t> delay_ms = status.delay_ms();
  StatusJson json;
  json["device"] = status.device.id;
  json["level"] = name_of(status.level());
  json["presence"] = name_of(status.presence);
  json["last_heard"] = time_or_null(status.device.heard_at);
  json["expected_every_ms"] = status.patience.expected_ms;
  if (const Expectation& stated = status.stated; stated.listed_at != 0) {
    json["stated"] = {
        {"every_ms", time_or_null(stated.every_ms)}, {"on_events", stated.on_events}, {"listed_at", stated.listed_at}};
  }
  json["freshness"] = name_of(status.freshness);
  json["newest_ts"] = status.newest ? StatusJson(status.newest->ts) : StatusJson();
  json["newest_time_quality"] = status.newest ? StatusJson(name_of(status.newest->time_quality)) : StatusJson();
  json["delay_ms"] = delay_ms ? StatusJson(*delay_ms) : StatusJson();
  json["backlog_age_ms"] =
      status.backlog_since != 0 ? StatusJson(std::max<std::int64_t>(now - status.backlog_since, 0)) : StatusJson();
  put_tally(json, status.tally, status.gaps);
  json["refusals"] = refusals_json(status);
  json["damaged_messages"] = status.damaged.count;
  json["heartbeat"] = heartbeat_json(status.device);
  StatusJson& findings = json["findings"] = StatusJson::array();
  for (const Finding& finding : status.findings) {
    findings.push_back({{"kind", name_of(finding.kind)},
                        {"level", name_of(finding.level)},
                        {"text", finding.text},
                        {"advice", finding.advice}});
  }
  json["children"] = children_json(status);
  return json.dump(-1, ' ', false, StatusJson::error_handler_t::replace);
}

std::string total_as_json(const FleetStatus& fleet) {
  StatusJson json;
  put_tally(json, fleet.total, fleet.gaps);
  for (const Presence presence : all_presences)
    json["presence"][std::string(name_of(presence))] = fleet.count(presence);
  for (const ChildPresence presence : listed_child_presences)
    json["children"][std::string(name_of(presence))] = fleet.count(presence);
  return json.dump();
}

// A device to a line, and no tree of the whole: that would take ten times the memory.
std::string status_as_json(const FleetStatus& fleet) {
  const StatusJson receiver{{"listening", is_listening(fleet.listening, fleet.now)},
                            {"since", time_or_null(fleet.listening.since)},
                            {"until", time_or_null(fleet.listening.until)},
                            {"disk_full", fleet.is_disk_full}};
  std::string text = fmt::format(
      "{{\"now\":{},\"level\":\"{}\",\"receiver\":{},\"feeds\":{},\"consumers\":{},\n\"total\":{},\n\"devices\":[",
      fleet.now, name_of(fleet.level()), receiver.dump(), lags_as_json(fleet.feeds, "topic"),
      lags_as_json(fleet.consumers, "name"), total_as_json(fleet));
  for (const DeviceStatus& status : fleet.devices) {
    text += &status == fleet.devices.data() ? "\n" : ",\n";
    text += device_as_json(status, fleet.now);
  }
  return text + "\n]}\n";
}

}  // namespace larder::cli
