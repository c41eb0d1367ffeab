// Where scenarios come from. Built-in and random ones are JSON too, so any of them can be printed, edited and run.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include <larder/testing/sim/scenario.hpp>

namespace larder::sim {

std::optional<std::string> built_in_scenario(std::string_view name, uint64_t seed);
std::string built_in_names();  // with commas between them

// A small fleet under a mix of every fault there is, all within what Larder promises to survive.
std::string random_scenario(uint64_t seed);

// These throw cli::Failure, naming the file and the key. An outage log is looked for beside `file`.
std::string read_scenario_file(const std::filesystem::path& file);
Scenario parse_scenario(const std::string& json, const std::filesystem::path& file);

// `field`, `eager`, or `none`, which is `field` with no gaps and no backoff.
Pace pace_named(std::string_view name);

}  // namespace larder::sim
