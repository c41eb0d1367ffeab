#include "simulate/result_text.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace larder::sim {
namespace {

double as_seconds(int64_t ms) { return static_cast<double>(ms) / 1000; }

std::string count_line(const char* label, int64_t count, const std::string& note = "") {
  return fmt::format("{:<17}{:>10}{}{}\n", label, count, note.empty() ? "" : "  ", note);
}

// For what only some scenarios can bring about.
std::string rare_line(const char* label, int64_t count, const char* note) {
  return count == 0 ? "" : count_line(label, count, note);
}

std::string share_of_taken(int64_t part, const Counts& counts) {
  return part == 0 ? "" : fmt::format("{:.2f}%", 100 * static_cast<double>(part) / static_cast<double>(counts.taken));
}

std::string counts_as_text(const Counts& counts) {
  std::string losses = share_of_taken(counts.lost, counts);
  for (const auto& [reason, count] : counts.lost_by_reason) losses += fmt::format(", {} {}", count, reason);
  return count_line("taken", counts.taken) +
         count_line("stored", counts.stored,
                    fmt::format("times: {} synced (at worst {:.1f} s out), {} estimated ({:.1f} s), {} on arrival",
                                counts.synced, as_seconds(counts.worst_synced_error_ms), counts.estimated,
                                as_seconds(counts.worst_estimated_error_ms), counts.received)) +
         count_line("lost", counts.lost, losses) + count_line("pending", counts.pending) +
         count_line("wire duplicates", counts.wire_duplicates, share_of_taken(counts.wire_duplicates, counts)) +
         count_line("out of order", counts.out_of_order,
                    counts.out_of_order == 0 ? "" : "where the promise does not cover the clocks' faults") +
         count_line("refused", counts.refused, counts.refused == 0 ? "" : "the journal was full") +
         count_line("not taken", counts.not_taken,
                    counts.not_taken == 0 ? "" : "power was off, or the device was halted") +
         rare_line("too large", counts.too_large, "refused by append") +
         rare_line("uncovered times", counts.uncovered, "their clocks had faults that no message shows") +
         rare_line("out of bound", counts.out_of_bound, "of those") +
         rare_line("caught up", counts.caught_up, "sent again for a database that had missed them") +
         rare_line("over size", counts.over_size, "messages that the broker would not take") +
         rare_line("over rate", counts.over_rate, "messages that the broker would not take") +
         rare_line("stuck", counts.stuck, "readings that arrived only once the broker's limit on size was lifted") +
         rare_line("damaged", counts.damaged, "messages, by noise") +
         rare_line("failed commits", counts.failed_commits, "the database failed on a new row") +
         rare_line("refusals stored", counts.refusals_stored, "refused readings that the database knows of");
}

std::string traffic_as_text(const Traffic& traffic) {
  return fmt::format("{} bytes up, {} of them wasted; {} attempts to connect", traffic.uplink_bytes,
                     traffic.wasted_bytes, traffic.connection_attempts);
}

std::string recovery_as_text(const Recovery& recovery) {
  std::string text = fmt::format("\nAfter the longest outage, with a backlog of {}:\n", recovery.backlog);
  if (recovery.all_drained_ms != 0) {
    text += fmt::format("  from the link's return, the median device drained in {:.1f} s, and the last in {:.1f} s\n",
                        as_seconds(recovery.median_drained_ms), as_seconds(recovery.all_drained_ms));
    text +=
        fmt::format("  from connecting, at worst, the newest reading was stored in {:.1f} s, and all in {:.1f} s\n",
                    as_seconds(recovery.newest_after_connecting_ms), as_seconds(recovery.drained_after_connecting_ms));
  }
  if (recovery.devices_not_drained != 0) {
    text += fmt::format("  devices that never delivered theirs: {}\n", recovery.devices_not_drained);
  }
  return text + "  " + traffic_as_text(recovery.traffic) + '\n';
}

void add_traffic(nlohmann::ordered_json& json, const Traffic& traffic) {
  json["uplink_bytes"] = traffic.uplink_bytes;
  json["wasted_bytes"] = traffic.wasted_bytes;
  json["connection_attempts"] = traffic.connection_attempts;
}

nlohmann::ordered_json recovery_as_json(const Recovery& recovery) {
  nlohmann::ordered_json json = {{"backlog", recovery.backlog},
                                 {"devices_not_drained", recovery.devices_not_drained},
                                 {"median_drained_s", as_seconds(recovery.median_drained_ms)},
                                 {"all_drained_s", as_seconds(recovery.all_drained_ms)},
                                 {"newest_after_connecting_s", as_seconds(recovery.newest_after_connecting_ms)},
                                 {"drained_after_connecting_s", as_seconds(recovery.drained_after_connecting_ms)}};
  add_traffic(json, recovery.traffic);
  return json;
}

}  // namespace

std::string result_as_text(const Heading& heading, const Result& result) {
  std::string text = fmt::format("{}, design {}, ", heading.scenario, heading.design);
  text += heading.runs == 1 ? fmt::format("seed {}\n\n", heading.seed)
                            : fmt::format("seeds {} to {}\n\n", heading.seed, heading.seed + heading.runs - 1);
  text += counts_as_text(result.counts) + '\n' + traffic_as_text(result.traffic) + '\n';
  if (result.recovery) text += recovery_as_text(*result.recovery);
  if (!heading.makes_promise()) return text;
  if (result.breaches.count == 0) return text + "\nThe promise was kept.\n";
  text += fmt::format("\nThe promise was broken. The first of {} breaches:\n", result.breaches.count);
  for (const std::string& breach : result.breaches.first) text += "  " + breach + '\n';
  return text;
}

std::string result_as_json(const Heading& heading, const Result& result) {
  const Counts& counts = result.counts;
  nlohmann::ordered_json json = {{"scenario", heading.scenario},
                                 {"design", heading.design},
                                 {"seed", heading.seed},
                                 {"runs", heading.runs},
                                 {"taken", counts.taken},
                                 {"stored", counts.stored},
                                 {"lost", counts.lost},
                                 {"pending", counts.pending},
                                 {"wire_duplicates", counts.wire_duplicates},
                                 {"lost_by_reason", counts.lost_by_reason},
                                 {"refused", counts.refused},
                                 {"too_large", counts.too_large},
                                 {"not_taken", counts.not_taken},
                                 {"spent_seqs", counts.spent_seqs},
                                 {"synced", counts.synced},
                                 {"estimated", counts.estimated},
                                 {"received", counts.received},
                                 {"out_of_order", counts.out_of_order},
                                 {"provable", counts.provable},
                                 {"proven", counts.proven},
                                 {"uncovered", counts.uncovered},
                                 {"out_of_bound", counts.out_of_bound},
                                 {"caught_up", counts.caught_up},
                                 {"over_size", counts.over_size},
                                 {"over_rate", counts.over_rate},
                                 {"stuck", counts.stuck},
                                 {"damaged", counts.damaged},
                                 {"failed_commits", counts.failed_commits},
                                 {"refusals_stored", counts.refusals_stored},
                                 {"worst_synced_error_ms", counts.worst_synced_error_ms},
                                 {"worst_estimated_error_ms", counts.worst_estimated_error_ms}};
  add_traffic(json, result.traffic);
  if (result.recovery) json["recovery"] = recovery_as_json(*result.recovery);
  if (heading.makes_promise()) {
    json["breaches"] = result.breaches.count;
    json["first_breaches"] = result.breaches.first;
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace larder::sim
