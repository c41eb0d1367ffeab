// `larder report`: one HTML page, which needs nothing else, with the fleet and each device's charts.
#pragma once

#include "export/selection.hpp"
#include "export/times.hpp"

namespace larder::cli {

struct ReportOptions {
  std::string db;
  std::string out;
  std::string stale_after{};
  SelectionOptions selection{};
  size_t chart_bytes = 20'000'000;  // what all the charts may take of the page
};

int run_report(const ReportOptions& options, server::UnixMs now = wall_clock_ms());

}  // namespace larder::cli
