// FILE-reserve, which keeps some disk beside an SQLite database for `larder prune`.
//
// Deleting rows takes room too: SQLite writes each change to its log first, and cannot reuse the log until the file has
// grown by the pages that wait in it. So on a full disk, nothing could be deleted to make room.
#pragma once

#include <string>

namespace larder::cli {

// Both take the database's full path. Neither fails: the database works without a reserve.

// Makes the reserve, or tops it up. It leaves at least as much free as it takes, and room for SQLite to work.
void keep_reserve(const std::string& file);

// Gives its room to the disk. Do that only once it is needed, or a receiver may use it up.
void release_reserve(const std::string& file);

}  // namespace larder::cli
