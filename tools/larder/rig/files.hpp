// Whole files as strings.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace larder::rig {

// Both throw std::system_error.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace larder::rig
