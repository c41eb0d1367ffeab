// The options of `larder redate`.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "redate/redate.hpp"

namespace larder::cli {

inline void add_redate(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<RedateOptions>();
  CLI::App* command = app.add_subcommand("redate", "Date stored readings again, while the receiver goes on");
  command->add_option("--db", options->db, "The receiver's database")->type_name("FILE|URL")->required();
  command->add_option("--device", options->devices, "Only this device; may be repeated")->type_name("ID");
  CLI::Option* wrong = command->add_option("--wrong", options->wrong, "This source's times were wrong for a period")
                           ->check(CLI::IsMember({"receiver", "device"}));
  CLI::Option* from =
      command->add_option("--from", options->from, "Its start, as the wrong clock saw it: 2026-01-31T12:00 (UTC)");
  CLI::Option* to = command->add_option("--to", options->to, "Its end, likewise");
  wrong->needs(from->type_name("TIME")->needs(wrong), to->type_name("TIME")->needs(wrong));
  CLI::Option* ahead =
      command->add_option("--ahead", options->ahead, "It was ahead by this much, such as 90s or 1h; 0 if it was right");
  const CLI::Validator is_given([](const std::string& text) { return text.empty() ? "it is empty" : ""; }, "");
  ahead->check(is_given);
  command->add_option("--behind", options->behind, "It was behind by this much")
      ->type_name("AGE")
      ->check(is_given)
      ->needs(wrong)
      ->excludes(ahead->type_name("AGE")->needs(wrong));
  command->callback([options, &exit_status] { exit_status = run_redate(*options); });
}

}  // namespace larder::cli
