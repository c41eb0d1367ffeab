// Transactions on PostgreSQL, which connect again after a failure and stop at the first sign of damage.
#pragma once

#include "store/open_store.hpp"

namespace larder::cli {

// Throws as open_store() does.
std::unique_ptr<sql::Session> make_postgres_session(const std::string& url, Access access);

}  // namespace larder::cli
