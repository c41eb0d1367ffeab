// The options of `larder upgrade`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "upgrade/upgrade.hpp"

namespace larder::cli {

inline void add_upgrade(CLI::App& app) {
  const auto options = std::make_shared<UpgradeOptions>();
  CLI::App* command = app.add_subcommand("upgrade", "Move a database to this release's schema");
  command->add_option("--db", options->db, "The receiver's database")->type_name("FILE|URL")->required();
  command->add_flag("--no-backup", options->no_backup, "Make no backup, as you have one. PostgreSQL needs this");
  command->callback([options] { run_upgrade(*options); });
}

}  // namespace larder::cli
