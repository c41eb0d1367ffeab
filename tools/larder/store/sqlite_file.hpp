// Opens a file as Larder's database: makes sure that it is one, or creates it.
#pragma once

#include <string>

#include "store/open_store.hpp"
#include "store/sqlite.hpp"

namespace larder::cli {

// Throws as open_store() does.
sqlite::Connection open_sqlite_file(const std::string& path, Access access);

}  // namespace larder::cli
