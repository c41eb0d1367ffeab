// The options of `larder simulate`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "simulate/simulate.hpp"

namespace larder::cli {

inline void add_simulate(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App* command = app.add_subcommand("simulate", "Run a fleet in virtual time, and check the promise");
  command
      ->add_option("scenario", options->scenario,
                   "A JSON file, an outage log, or office, orchard-4g, orchard-deep, bad-backend, recovery, stampede, "
                   "fleet-day or random")
      ->required();
  command->add_option("--design", options->design, "What the devices run")
      ->check(CLI::IsMember({"larder", "no-queue", "puback-queue"}))
      ->capture_default_str();
  command->add_option("--pace", options->pace, "Instead of the scenario's; none has no gaps and no backoff")
      ->check(CLI::IsMember({"field", "eager", "none"}));
  command->add_option("--seed", options->seed, "The same seed gives the same run")
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->capture_default_str();
  command->add_option("--runs", options->runs, "Run this many seeds, counting up from --seed, and add up the results")
      ->check(CLI::Range(1, 10'000'000).description(""));
  command->add_option("--chart", options->chart, "Draw the recovery from the longest outage, as SVG")
      ->type_name("FILE")
      ->check(CLI::Validator(
          [](const std::string& name) {
            return name.size() > 4 && name.substr(name.size() - 4) == ".svg" ? "" : "the name must end in .svg";
          },
          ""));
  command->add_flag("--json", options->json, "Print JSON");
  command->add_flag("--print", options->print, "Print the scenario, to save and edit, and do not run it");
  command->add_flag("--trace", options->trace, "List what devices do and what the receiver gets, on standard error");
  command->callback([options, &exit_status] { exit_status = run_simulate(*options); });
}

}  // namespace larder::cli
