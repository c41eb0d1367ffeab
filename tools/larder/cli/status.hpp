// The options of `larder status`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/selection.hpp"
#include "status/status.hpp"

namespace larder::cli {

inline void add_status(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App* command = app.add_subcommand("status", "Show each device's presence, and what is stored, pending and lost");
  add_source_options(*command, options->db, options->devices);
  command->add_flag("--all", options->all,
                    "List every device and child, where a terminal or --check would show the worst 50");
  command->add_flag("--json", options->json, "Print JSON");
  command->add_flag("--check", options->check, "Exit 1 for a warning, or 2 if something is critical");
  command
      ->add_option("--stale-after", options->stale_after,
                   "The age at which data is stale, such as 6h; by default it follows each device")
      ->type_name("AGE");
  command->callback([options, &exit_status] { exit_status = run_status(*options); });
}

}  // namespace larder::cli
