// The options of `larder coverage`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/selection.hpp"
#include "coverage/coverage.hpp"

namespace larder::cli {

inline void add_coverage(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<CoverageOptions>();
  CLI::App* command =
      app.add_subcommand("coverage", "Show whether a period is complete, and each hole with its reason");
  add_selection_options(*command, options->db, options->selection);
  command->add_flag("--json", options->json, "Print JSON");
  command->add_flag("--check", options->check, "Exit 1 if the period has a hole, and list only the devices with one");
  command->callback([options, &exit_status] { exit_status = run_coverage(*options); });
}

}  // namespace larder::cli
