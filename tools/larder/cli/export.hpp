// The options of `larder export`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/selection.hpp"
#include "export/export.hpp"

namespace larder::cli {

inline void add_export(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App* command =
      app.add_subcommand("export", "Write the stored readings as CSV, JSON Lines or InfluxDB's line protocol");
  add_selection_options(*command, options->db, options->selection);
  command->add_option("--format", options->format)
      ->check(CLI::IsMember({"csv", "jsonl", "influx"}))
      ->capture_default_str();
  command->add_option("--out", options->out, "Write this file in place of standard output")->type_name("FILE");
  command->add_flag("--bom", options->bom, "Start CSV with a byte-order mark, by which Excel knows UTF-8");
  command->add_flag("--raw", options->raw,
                    "CSV for a program: without the apostrophes that make it safe in a spreadsheet");
  command->add_option("--after", options->after, "Only what was stored or corrected after this cursor; 0 is the start")
      ->type_name("CURSOR");
  command->add_flag("--follow", options->follow, "Go on writing readings as they are stored or corrected");
  command->add_flag("--losses", options->losses, "Write losses and refusals too");
  CLI::Option* consumer = command
                              ->add_option("--consumer", options->consumer,
                                           "Start at the last cursor that it named; prune keeps what follows")
                              ->type_name("NAME");
  command->add_option("--ack", options->ack, "Write nothing, and record that the consumer has all up to this cursor")
      ->type_name("CURSOR")
      ->needs(consumer)
      ->excludes("--after", "--follow", "--out");
  command->add_flag("--skip-pruned", options->skip_pruned, "Go on although readings after the cursor were pruned");
  command->callback([options, &exit_status] { exit_status = run_export(*options); });
}

}  // namespace larder::cli
