// Opens a PostgreSQL database as Larder's: makes sure that it is one, or creates the tables.
#pragma once

#include "store/postgres.hpp"

namespace larder::cli {

// Throws Failure for a database that we must not use, and postgres::Error for one that we cannot reach.
postgres::Connection open_postgres_database(const std::string& url, Access access);

}  // namespace larder::cli
