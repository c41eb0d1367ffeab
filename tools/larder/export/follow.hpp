// `larder export --after`: what was stored, corrected, lost or refused after a cursor, in the order of the commits.
#pragma once

#include "export/export.hpp"

namespace larder::cli {

// With `options.follow`, it runs until SIGTERM or SIGINT, and waits for a database that is away. Throws Failure, also
// if readings that it should have written were pruned; or server::StoreError.
void export_after_cursor(const ExportOptions& options);

}  // namespace larder::cli
