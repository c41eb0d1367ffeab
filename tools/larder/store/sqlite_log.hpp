// The log that a killed receiver leaves behind, FILE-wal, and whether it belongs to the file.
//
// SQLite applies a log to whichever file has its name. Over an older copy, that gives a `through` that vouches for
// readings which are not there. So each commit adds one to a count, and the file's own count must be one that the log
// goes on from. That takes no longer for a large database than for a small one.
#pragma once

#include <filesystem>

#include "store/sqlite.hpp"

namespace larder::cli {

bool has_wal_frames(const std::filesystem::path& file);

// True if the log rewrites Larder's schema, as an upgrade or VACUUM does, and was being moved into this very file.
// Until that ends, the file makes no sense without the log. It changes nothing.
bool is_half_rebuilt(const std::filesystem::path& file);

// Throws Failure if it does not fit. Where the counts cannot tell, this reads the whole database, and says so.
void check_wal_fits(sqlite::Connection& db, const std::filesystem::path& file);

}  // namespace larder::cli
