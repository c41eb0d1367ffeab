// The `larder` program. Each command's options are in cli/; what it does is in the folder of its name.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/copy.hpp"
#include "cli/coverage.hpp"
#include "cli/demo.hpp"
#include "cli/expect.hpp"
#include "cli/export.hpp"
#include "cli/forget.hpp"
#include "cli/import.hpp"
#include "cli/inspect.hpp"
#include "cli/prune.hpp"
#include "cli/receive.hpp"
#include "cli/redate.hpp"
#include "cli/report.hpp"
#include "cli/send.hpp"
#include "cli/simulate.hpp"
#include "cli/status.hpp"
#include "cli/upgrade.hpp"
#include "common/failure.hpp"

int main(int argc, char** argv) try {
  CLI::App app("Store-and-forward for MQTT devices on bad links.", "larder");
  app.set_version_flag("--version", LARDER_VERSION);
  app.require_subcommand(1);

  int exit_status = EX_OK;
  larder::cli::add_send(app, exit_status);
  larder::cli::add_receive(app, exit_status);
  larder::cli::add_status(app, exit_status);
  larder::cli::add_coverage(app, exit_status);
  larder::cli::add_expect(app);
  larder::cli::add_report(app, exit_status);
  larder::cli::add_export(app, exit_status);
  larder::cli::add_prune(app, exit_status);
  larder::cli::add_redate(app, exit_status);
  larder::cli::add_command(app, exit_status);
  larder::cli::add_forget(app);
  larder::cli::add_demo(app, exit_status);
  larder::cli::add_inspect(app, exit_status);
  larder::cli::add_import(app, exit_status);
  larder::cli::add_copy(app);
  larder::cli::add_upgrade(app);
  larder::cli::add_simulate(app, exit_status);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    // The parser repeats what it did not expect, and a URL may hold a password.
    if (std::string_view(error.what()).find("://") != std::string_view::npos) {
      throw larder::cli::Failure(EX_USAGE, "a URL must follow --broker, --db, --from or --to");
    }
    return app.exit(error) == 0 ? EX_OK : EX_USAGE;
  }
  return exit_status;
} catch (const larder::cli::Failure& failure) {
  fmt::print(stderr, "larder: {}\n", failure.what());
  return failure.exit_status();
} catch (const std::exception& error) {
  fmt::print(stderr, "larder: {}\n", error.what());
  return EX_SOFTWARE;
}
