// The options of `larder demo`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "demo/demo.hpp"

namespace larder::cli {

inline void add_demo(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<DemoOptions>();
  CLI::App* command =
      app.add_subcommand("demo", "Send readings over a failing link on this machine, and count what arrives");
  command->add_option("--readings", options->readings, "JSON Lines to send, in place of generated soil readings")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""));
  command->add_option("--out", options->out, "Where to leave larder.db, report.html and the logs")
      ->type_name("DIR")
      ->capture_default_str();
  command->add_option("--wire", options->wire, "As for send")
      ->check(CLI::IsMember({"json", "compact"}))
      ->capture_default_str();
  command->callback([options, &exit_status] { exit_status = run_demo(*options); });
}

}  // namespace larder::cli
