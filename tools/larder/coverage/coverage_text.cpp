#include <fmt/core.h>

#include "coverage/answer.hpp"
#include "export/times.hpp"
#include "status/table.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

std::string minute_text(server::UnixMs at) {
  std::string text;
  append_utc(text, at);
  return text.substr(0, text.rfind(':'));
}

std::string coverage_headline(const CoverageAnswer& answer) {
  const auto count = [&answer](const auto& test) {
    return std::count_if(answer.devices.begin(), answer.devices.end(), test);
  };
  std::string text =
      fmt::format("{} {} UTC: {} of {} {} holes.",
                  answer.from != 0 ? "From " + minute_text(answer.from) + " to" : "Until", minute_text(answer.to),
                  answer.devices_with_holes(), count_text(static_cast<std::int64_t>(answer.devices.size()), "device"),
                  answer.devices_with_holes() == 1 ? "has" : "have");
  const auto open = count([&answer](const DeviceCoverage& device) { return device.final_through < answer.to; });
  if (open != 0) text += fmt::format(" More may come from {}.", open);
  const auto pruned = count([&answer](const DeviceCoverage& device) { return device.pruned_before > answer.from; });
  if (pruned != 0) text += fmt::format(" Readings of {} were pruned.", pruned);
  return text + '\n';
}

// A child's name comes last, since its width on the screen is not known.
TableRow coverage_row(const std::string& device, const std::string& through, const Coverage& coverage,
                      const std::string& child) {
  using std::to_string;
  const UnprovenTimes& times = coverage.times;
  const std::string worst = times.unbounded != 0 ? "?" : duration_text(times.worst_error_ms);
  return {coverage.holes.empty() ? "" : "!",
          device,
          through,
          to_string(coverage.stored),
          to_string(coverage.holes.size()),
          to_string(coverage.synced()),
          to_string(times.estimated),
          times.estimated != 0 ? worst : "-",
          to_string(times.received),
          child};
}

void add_hole_rows(std::vector<TableRow>& rows, const std::string& device, const Coverage& coverage,
                   const std::string& child) {
  for (const Hole& hole : coverage.holes) {
    if (hole.is_gateways) continue;
    const std::string lane = hole.lane.empty() ? "" : ", on " + hole.lane;
    rows.push_back({"", device, hole.why, (hole.is_from_guess ? "~" : "") + minute_text(hole.from),
                    minute_text(hole.to), duration_text(hole.to - hole.from),
                    describe(hole) + lane + (child.empty() ? "" : " of " + child)});
  }
}

}  // namespace

std::string coverage_as_text(const CoverageAnswer& answer, bool only_holes) {
  constexpr size_t name_columns = 3;
  std::vector<TableRow> series{
      {"", "device", "final through", "stored", "holes", "synced", "estimated", "within", "received", ""}};
  std::vector<TableRow> holes{{"", "device", "why", "from", "to", "length", ""}};
  for (const DeviceCoverage& device : answer.devices) {
    if (only_holes && !device.has_holes()) break;
    const server::UnixMs through = std::min(device.final_through, answer.to);
    series.push_back(coverage_row(device.name, through != 0 ? minute_text(through) : "-", device, ""));
    add_hole_rows(holes, device.name, device, "");
    for (const Coverage& child : device.children) {
      if (only_holes && child.holes.empty()) continue;
      series.front().back() = "child";
      series.push_back(coverage_row(device.name, "", child, child.name));
      add_hole_rows(holes, device.name, child, child.name);
    }
  }
  std::string text = coverage_headline(answer);
  if (series.size() > 1) text += '\n' + aligned_rows(series, name_columns);
  if (holes.size() > 1) text += '\n' + aligned_rows(holes, name_columns);
  return text;
}

}  // namespace larder::cli
