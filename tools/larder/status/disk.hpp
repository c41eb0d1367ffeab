// Whether the database has room for new readings. A receiver that has none cannot record that.
#pragma once

namespace larder::cli {

class Snapshot;

// Always false for PostgreSQL, which does not show its disk.
bool has_full_disk(Snapshot& snapshot);

}  // namespace larder::cli
