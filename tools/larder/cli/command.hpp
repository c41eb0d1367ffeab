// The options of `larder command`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/broker.hpp"
#include "command/command.hpp"

namespace larder::cli {

inline void add_command(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<CommandOptions>();
  CLI::App* command = app.add_subcommand("command", "Have a device run a command at most once, and print the outcome");
  command->add_option("NAME", options->name, "What the device's handler is to do")->required();
  command->add_option("ARGS", options->args, "A JSON object for the handler");
  add_broker_options(*command, options->broker);
  command->add_option("--device", options->device, "The device's id")->required();
  command->add_option("--prefix", options->prefix, "Topic levels before the device id")->capture_default_str();
  command->add_option("--id", options->id, "The command's id (default: a random one)");
  CLI::Option* expires_in =
      command->add_option("--expires-in", options->expires_in_s, "The command may start for this long; 30 days at most")
          ->type_name("SECONDS")
          ->capture_default_str();
  command
      ->add_option("--expires-at", options->expires_at_ms, "The same as a time, to ask again about an earlier command")
      ->type_name("UNIX_MS")
      ->excludes(expires_in);
  command->add_option("--timeout", options->timeout_s, "Give up after this long (default: 30 s past the expiry)")
      ->type_name("SECONDS");
  command->footer("Exit status: 0 done, 1 failed, 2 expired, 3 unknown, 69 never sent, 75 sent but no outcome yet.");
  command->callback([options, &exit_status] { exit_status = run_command(*options); });
}

}  // namespace larder::cli
