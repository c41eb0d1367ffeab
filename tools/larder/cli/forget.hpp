// The options of `larder forget`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/broker.hpp"
#include "forget/forget.hpp"

namespace larder::cli {

inline void add_forget(CLI::App& app) {
  const auto options = std::make_shared<ForgetOptions>();
  CLI::App* command = app.add_subcommand("forget", "Clear a retired device's retained messages; its readings stay");
  add_broker_options(*command, options->broker);
  command->add_option("--device", options->device, "The device's id")->type_name("ID")->required();
  CLI::Option* child =
      command->add_option("--child", options->child, "Only this sensor behind it, until that is heard again")
          ->type_name("NAME");
  command->add_flag("--ignore", options->ignore, "Even if it is heard again, as for a neighbour's sensor")
      ->needs(child);
  command->add_option("--prefix", options->prefix, "Topic levels before the device id")->capture_default_str();
  command->add_option("--lane", options->lanes, "Each of its lanes, if the broker cannot list retained messages")
      ->type_name("NAME");
  command->add_flag("--no-retain", options->no_retain, "The broker retains nothing: only tell the receivers");
  command->add_option("--timeout", options->timeout_s, "Give up after this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
  command->footer("Exit status: 0 nothing is retained now, 69 no broker, 77 not allowed, 78 give --lane.");
  command->callback([options] { run_forget(*options); });
}

}  // namespace larder::cli
