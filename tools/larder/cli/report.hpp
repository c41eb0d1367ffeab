// The options of `larder report`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/selection.hpp"
#include "report/report.hpp"

namespace larder::cli {

inline void add_report(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App* command = app.add_subcommand("report", "Write one HTML page with the fleet and each device's charts");
  add_selection_options(*command, options->db, options->selection);
  command->add_option("--out", options->out, "The page to write")->type_name("FILE")->required();
  command->add_option("--stale-after", options->stale_after, "As for status")->type_name("AGE");
  command->callback([options, &exit_status] { exit_status = run_report(*options); });
}

}  // namespace larder::cli
