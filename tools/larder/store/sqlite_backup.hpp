// The copy of an SQLite database that is made before its schema is upgraded, since nothing else can undo that.
#pragma once

#include <cstdint>
#include <string>

namespace larder::cli {

// Writes FILE.schema-VERSION.backup, which appears only once it is whole and on the disk. The caller holds the write
// lock, so the copy lacks no commit. Throws Failure if there is no room or it cannot be written, and
// server::StoreError if the program is stopped.
void back_up_before_upgrade(const std::string& file, std::int64_t version);

}  // namespace larder::cli
