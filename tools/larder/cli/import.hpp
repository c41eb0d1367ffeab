// The options of `larder import`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "import/import.hpp"

namespace larder::cli {

inline void add_import(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::App* command = app.add_subcommand("import", "Store the readings of a flash dump, as their device would have");
  command->add_option("IMAGE", options->image, "A raw dump of a chip or region, or a journal of larder send")
      ->required();
  command->add_option("--db", options->db, "The receiver's SQLite file, or postgresql://...")
      ->type_name("DB")
      ->required();
  command->add_option("--device", options->device, "The id of the device that the dump is from")
      ->type_name("ID")
      ->required();
  command->add_option("--lane", options->lane, "Only this lane. Needed if the database has never seen its name")
      ->type_name("NAME");
  command
      ->add_option("--child-key", options->child_key,
                   "The keys that name a reading's sensor (default: as the lane last sent them)")
      ->type_name("KEY[,KEY]");
  command->add_flag("--crystal", options->crystal, "The device's tick is a crystal, so more of its times are proven");
  command->add_flag("--create", options->create, "Make a new database if there is none at --db");
  command->footer(
      "Exit status: 0 all is imported, 65 some or all is not, 66 no such database, 75 it failed: run again.");
  command->callback([options, &exit_status] { exit_status = run_import(*options); });
}

}  // namespace larder::cli
