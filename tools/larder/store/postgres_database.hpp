// Opens a PostgreSQL database as Larder's: makes sure that it is one, or creates the tables.
#pragma once

#include "store/postgres.hpp"

namespace larder::cli {

// A prepared statement keeps its plan, and one that was made while a table was small would go on scanning it. This
// leaves the planner only index scans, and joins that look up each row.
inline constexpr const char* postgres_plan_by_keys =
    "SELECT name, 'off' FROM unnest('{enable_seqscan, enable_bitmapscan, enable_sort, "
    "enable_hashjoin, enable_mergejoin, enable_material, jit}'::text[]) name";

// Throws Failure for a database that we must not use, and postgres::Error for one that we cannot reach.
postgres::Connection open_postgres_database(const std::string& url, Access access);

}  // namespace larder::cli
