// Opens a file as Larder's database: makes sure that it is one, or creates it.
#pragma once

#include <string>

#include "store/open_store.hpp"
#include "store/sqlite.hpp"

namespace larder::cli {

// Whether a file with an older schema is copied before it is upgraded.
enum class UpgradeBackup { make, skip };

// Throws as open_store() does.
sqlite::Connection open_sqlite_file(const std::string& path, Access access, UpgradeBackup backup = UpgradeBackup::make);

}  // namespace larder::cli
