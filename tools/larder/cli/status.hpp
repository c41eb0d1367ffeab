// The options of `larder status`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "status/status.hpp"

namespace larder::cli {

inline void add_status(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<StatusOptions>();
  CLI::App* command = app.add_subcommand("status", "Show what is stored, pending and lost for each device");
  command->add_option("--db", options->db, "The receiver's database")->type_name("FILE")->required();
  command->add_flag("--json", options->json, "Print JSON");
  command->callback([options, &exit_status] { exit_status = run_status(*options); });
}

}  // namespace larder::cli
