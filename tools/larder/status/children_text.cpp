#include "status/children_text.hpp"

#include <fmt/format.h>

#include "status/wording.hpp"

namespace larder::cli {

std::string children_headline(const FleetStatus& fleet) {
  std::vector<std::string> counts;
  std::int64_t total = 0;
  for (const ChildPresence presence : listed_child_presences) {
    const std::int64_t count = fleet.count(presence);
    if (count != 0) counts.push_back(fmt::format("{} {}", count, name_of(presence)));
    total += count;
  }
  return total == 0 ? "" : fmt::format("{}: {}.", children_text(total), fmt::join(counts, ", "));
}

// The name comes last, since its width on the screen is not known.
std::string children_as_text(const FleetStatus& fleet, size_t devices, ChildRows wanted) {
  constexpr size_t screenful = 50;
  size_t total = 0;
  size_t width = std::string_view("gateway").size();
  for (size_t i = 0; i < devices; ++i) {
    const DeviceStatus& status = fleet.devices[i];
    total += status.children.size();
    if (!status.children.empty()) width = std::max(width, status.device.id.size());
  }
  const auto line = [width](const auto&... cells) {
    return fmt::format("{1:2} {2:{0}}  {3:9}  {4:>7}  {5}\n", width, cells...);
  };
  const bool lists_all = wanted == ChildRows::all || (wanted == ChildRows::few && total <= screenful);
  std::string text;
  size_t listed = 0;
  for (size_t i = 0; i < devices; ++i) {
    for (const ChildStatus& child : fleet.devices[i].children) {
      const bool is_silent = child.presence == ChildPresence::silent;
      if (!lists_all && (!is_silent || listed == screenful)) break;
      ++listed;
      text += line(is_silent ? "!" : "", fleet.devices[i].device.id, name_of(child.presence),
                   duration_text(fleet.now - child.heard.last()), child.name);
    }
  }
  if (listed == 0) return "";
  if (listed < total) text += fmt::format("   ({} more: give --device or --all)\n", total - listed);
  return '\n' + line("", "gateway", "presence", "heard", "child") + text;
}

}  // namespace larder::cli
