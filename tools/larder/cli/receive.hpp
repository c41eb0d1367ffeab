// The options of `larder receive`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "cli/broker.hpp"
#include "receive/receive.hpp"

namespace larder::cli {

inline void add_republish_options(CLI::App& command, RepublishOptions& options) {
  CLI::Option* on =
      command.add_flag("--republish", options.is_on, "Publish each stored or corrected reading, loss and refusal");
  command.add_option("--republish-topic", options.topic, "Its topic (default: PREFIX/{device}/stored/{lane})")
      ->type_name("TEMPLATE")
      ->needs(on);
  command
      .add_option("--republish-format", options.format,
                  "JSON with identity and time, only the device's JSON, or InfluxDB's line protocol")
      ->check(CLI::IsMember({"flat", "values", "influx"}))
      ->capture_default_str()
      ->needs(on);
  command.add_option("--republish-after", options.after, "Go back to this cursor, once; 0 is the start")
      ->type_name("CURSOR")
      ->needs(on);
}

inline void add_receive(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<ReceiveOptions>();
  CLI::App* command =
      app.add_subcommand("receive", "Store the devices' readings, and send a receipt after each commit");
  add_broker_options(*command, options->broker);
  command->add_option("--db", options->db, "An SQLite file, created if absent, or postgresql://...")
      ->type_name("FILE|URL")
      ->required();
  command->add_option("--group", options->group, "Share the messages with the other receivers of this name")
      ->type_name("NAME");
  command->add_option("--prefix", options->prefix, "Topic levels before the device id")->capture_default_str();
  command->add_option("--client-id", options->client_id, "MQTT client id (default: from host, database and prefix)");
  add_republish_options(*command, options->feeds.republish);
  command->add_flag("--no-latest", options->feeds.no_latest, "Publish no latest topics");
  command->add_flag("--no-retain", options->feeds.no_retain, "Publish the latest topics without retaining them");
  command->add_option("--metrics", options->metrics, "For Prometheus, or off (default: loopback, from port 19883 up)")
      ->type_name("[HOST:]PORT");
  command->add_flag("--require-backup", options->require_backup,
                    "Exit 78 rather than upgrade PostgreSQL, which it cannot back up first");
  command->callback([options, &exit_status] { exit_status = run_receive(*options); });
}

}  // namespace larder::cli
