// The options of `larder prune`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "prune/prune.hpp"

namespace larder::cli {

inline void add_prune(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<PruneOptions>();
  CLI::App* command = app.add_subcommand("prune", "Delete old readings or erase a device, while the receiver goes on");
  command->add_option("--db", options->db, "The receiver's database")->type_name("FILE|URL")->required();
  command
      ->add_option("--before", options->before,
                   "A time or an age: 2026-01-31, 2026-01-31T12:00 (UTC), 30d, 52w, 12mo or 1y")
      ->type_name("TIME");
  command->add_option("--device", options->devices, "Erase all that the database has about these devices")
      ->type_name("ID")
      ->excludes("--before");
  command->add_flag("--dry-run", options->dry_run, "Only count them");
  command->add_flag("--force", options->force, "Delete even what a feed or an export --consumer may still need");
  command->callback([options, &exit_status] { exit_status = run_prune(*options); });
}

}  // namespace larder::cli
