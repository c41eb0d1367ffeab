// The options of `larder expect`.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "expect/expect.hpp"
#include "export/times.hpp"

namespace larder::cli {

inline void add_expect(CLI::App& app) {
  const auto options = std::make_shared<ExpectOptions>();
  CLI::App* command = app.add_subcommand("expect", "State that a device should exist, and how it reports");
  command->add_option("--db", options->db, "The receiver's database")->type_name("FILE|URL")->required();
  command->add_option("--device", options->devices, "One or more devices")->type_name("ID")->required();
  CLI::Option* every =
      command->add_option("--every", options->every, "Its interval, such as 15min or 1d; by default it is learnt")
          ->type_name("AGE");
  CLI::Option* on_events = command->add_flag("--on-events", options->on_events, "It takes readings only on events");
  command->add_flag("--clear", options->clear, "Take back what was stated")->excludes(every, on_events);
  command->footer("It replaces what was stated before. status, coverage, the report and the metrics all follow it.");
  command->callback([options] { fmt::print("{}", run_expect(*options, wall_clock_ms())); });
}

}  // namespace larder::cli
