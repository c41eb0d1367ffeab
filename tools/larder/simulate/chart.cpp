// Draws a recovery: the backlog above, and below it the batches that carried the first device's part.
#include <fmt/core.h>

#include <algorithm>

#include "simulate/result_text.hpp"

namespace larder::sim {
namespace {

constexpr double plot_left = 64;
constexpr double plot_right = 736;

// From 0 to a round number, in steps of 1, 2 or 5 times a power of ten.
struct Axis {
  Axis(int64_t most, int64_t most_steps, double its_from, double its_to) : from(its_from), to(its_to) {
    for (int turn = 0; step * most_steps < most; ++turn) step = turn % 3 == 1 ? step / 2 * 5 : step * 2;
    end = std::max<int64_t>((most + step - 1) / step, 1) * step;
  }

  [[nodiscard]] double at(int64_t value) const {
    return from + (to - from) * static_cast<double>(value) / static_cast<double>(end);
  }

  double from;
  double to;
  int64_t step = 1;
  int64_t end = 1;
};

std::string svg_label(double x, double y, const char* anchor, const std::string& text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, text);
}

std::string svg_panel(const Axis& axis, const std::string& title) {
  std::string svg = fmt::format("<g font-weight='bold'>{}</g>\n", svg_label(plot_left, axis.to - 14, "start", title));
  for (int64_t value = 0; value <= axis.end; value += axis.step) {
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e1e4e8'/>\n", plot_left, axis.at(value), plot_right);
    svg += svg_label(plot_left - 8, axis.at(value) + 4, "end", std::to_string(value));
  }
  return svg;
}

std::string svg_backlog(const Recovery& recovery, const Axis& time) {
  const Axis readings(recovery.backlog, 5, 240, 40);
  std::string path = fmt::format("M{} {:.1f}", plot_left, readings.at(recovery.backlog));
  double drawn_x = plot_left - 1;
  for (const Recovery::Point& point : recovery.remaining) {
    if (time.at(point.ms) - drawn_x < 0.5 && &point != &recovery.remaining.back()) continue;
    drawn_x = time.at(point.ms);
    path += fmt::format("H{:.1f}V{:.1f}", drawn_x, readings.at(point.readings));
  }
  const double connected_x = time.at(recovery.first_connected_ms);
  return svg_panel(readings, "Backlog not yet in the database") +
         fmt::format("<path d='M{:.1f} {}V{}' stroke='#6a737d' stroke-dasharray='4 3'/>\n", connected_x, readings.from,
                     readings.to) +
         svg_label(connected_x + 6, readings.from - 8, "start", "first connection") +
         fmt::format("<path d='{}' fill='none' stroke='#1f6feb' stroke-width='2'/>\n", path);
}

std::string svg_batches(const Recovery& recovery, const Axis& time) {
  int64_t largest = 0;
  for (const Recovery::Point& batch : recovery.batches) largest = std::max(largest, batch.readings);
  const Axis readings(largest, 3, 380, 290);
  std::string path;
  for (const Recovery::Point& batch : recovery.batches) {
    path += fmt::format("M{:.1f} {}V{:.1f}", time.at(batch.ms), readings.from, readings.at(batch.readings));
  }
  return svg_panel(readings, "Readings in each batch of the first device") +
         fmt::format("<path d='{}' stroke='#2da44e' stroke-width='4'/>\n", path);
}

}  // namespace

std::string recovery_as_svg(const Recovery& recovery) {
  const Axis time(std::max<int64_t>(recovery.remaining.back().ms, 5000), 8, plot_left, plot_right);
  std::string svg =
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 430' width='760' height='430' "
      "font-family='sans-serif' font-size='13' fill='#24292f'>\n"
      "<title>Recovery from an outage</title>\n<rect width='760' height='430' fill='white'/>\n";
  svg += svg_backlog(recovery, time) + svg_batches(recovery, time);
  for (int64_t ms = 0; ms <= time.end; ms += time.step)
    svg += svg_label(time.at(ms), 398, "middle", std::to_string(ms / 1000));
  return svg + svg_label((plot_left + plot_right) / 2, 420, "middle", "Seconds since the link returned") + "</svg>\n";
}

}  // namespace larder::sim
