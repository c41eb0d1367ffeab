// The receiver's store, on PostgreSQL.
#pragma once

#include "store/open_store.hpp"

namespace larder::cli {

// Throws as open_store() does.
std::unique_ptr<SqlStore> make_postgres_store(const std::string& url, Access access);

}  // namespace larder::cli
