// The options that `status`, `report` and `export` share.
#pragma once

#include <CLI/CLI.hpp>

#include "export/selection.hpp"

namespace larder::cli {

inline void add_source_options(CLI::App& command, std::string& db, std::vector<std::string>& devices) {
  command.add_option("--db", db, "The receiver's database")->type_name("FILE|URL")->required();
  command.add_option("--device", devices, "Only these devices")->type_name("ID");
}

inline void add_selection_options(CLI::App& command, std::string& db, SelectionOptions& selection) {
  add_source_options(command, db, selection.devices);
  command.add_option("--lane", selection.lane, "Only this lane's readings")->type_name("NAME");
  command.add_option("--child", selection.child, "Only the readings of this sensor behind a gateway")
      ->type_name("NAME");
  command
      .add_option("--from", selection.from, "Only readings from this time on: 2026-01-31, 2026-01-31T12:00 (UTC) or 7d")
      ->type_name("TIME");
  command.add_option("--to", selection.to, "Only readings before this time")->type_name("TIME");
}

}  // namespace larder::cli
