// The options of `larder inspect`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "inspect/inspect.hpp"

namespace larder::cli {

inline void add_inspect(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<InspectOptions>();
  CLI::App* command = app.add_subcommand("inspect", "List and recover the readings in a flash dump");
  command->add_option("IMAGE", options->image, "A raw dump of a chip or region, or a journal of larder send")
      ->required();
  command->add_option("--lane", options->lane, "Only this lane: its name, or its label as 0x...")->type_name("LANE");
  command->add_flag("--jsonl", options->jsonl, "Print one lane's pending readings as JSON Lines for larder send");
  command->add_flag("--all", options->all, "List every reading, delivered ones too");
  command->add_flag("--crystal", options->crystal, "The device's tick is a crystal, so more of its times are proven");
  command->callback([options, &exit_status] { exit_status = run_inspect(*options); });
}

}  // namespace larder::cli
