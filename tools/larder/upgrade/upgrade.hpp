// `larder upgrade`: moves a database to this release's schema, where a receiver will not do that by itself.
#pragma once

#include <string>

namespace larder::cli {

struct UpgradeOptions {
  std::string db;
  bool no_backup = false;
};

// Throws Failure.
void run_upgrade(const UpgradeOptions& options);

// Throws Failure if opening `db` for writing would upgrade it with no backup, as on PostgreSQL. Throws
// server::StoreError if it cannot be reached.
void refuse_upgrade_without_backup(const std::string& db);

}  // namespace larder::cli
