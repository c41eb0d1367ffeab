// Finds pending readings that a journal took under another device id. A node would send them as its own.
#pragma once

#include <cstdint>
#include <larder/flash/file_flash.hpp>
#include <string>

namespace larder::cli {

// Writes nothing. A journal that records no id, as 0.1.0's, has none.
uint64_t count_foreign_readings(FileFlash& flash, const std::string& device);

}  // namespace larder::cli
