// The options of `larder copy`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "copy/copy.hpp"

namespace larder::cli {

inline void add_copy(CLI::App& app) {
  const auto options = std::make_shared<CopyOptions>();
  CLI::App* command = app.add_subcommand("copy", "Move a fleet to a new database, SQLite or PostgreSQL");
  command->add_option("--from", options->from, "The present database, with its receivers stopped. It is only read")
      ->type_name("DB")
      ->required();
  command->add_option("--to", options->to, "A new SQLite file, or an empty postgresql://...")
      ->type_name("DB")
      ->required();
  command->footer("It copies all or nothing. Exit status: 0 copied, 73 --to is not empty, 75 in use or failed: retry.");
  command->callback([options] { run_copy(*options); });
}

}  // namespace larder::cli
