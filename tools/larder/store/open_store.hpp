// The value of --db.
#pragma once

#include <memory>
#include <string>

#include "store/sql_store.hpp"

namespace larder::cli {

// All but `read` create a database that is absent, and upgrade an older one.
enum class Access {
  read,
  write,
  copy,  // for the target of `larder copy`: one that it creates awaits the copy, and only it may write such a one
};

// Throws Failure if this is not a database that we can use, and leaves it untouched. Throws server::StoreError if it
// may be usable later: it is locked, the disk is full, or the server is down.
std::unique_ptr<SqlStore> open_store(const std::string& db, Access access);

// For a command that works beside a receiver. It neither creates a database, as a misspelt name would, nor upgrades
// one, which would stop that receiver. `needed_by` is the command or option.
std::unique_ptr<SqlStore> open_existing_store(const std::string& db, std::string_view needed_by);

// As open_store(), for plain SQL.
std::unique_ptr<sql::Session> open_session(const std::string& db, Access access);

// Safe to show: the file's full path, or the URL without its login and options.
std::string database_name(const std::string& db);

}  // namespace larder::cli
