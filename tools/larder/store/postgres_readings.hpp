// How PostgreSQL holds the readings: one table, which its owner may partition by time.
//
// Cursors come from a sequence. A transaction takes a lock before its first one and holds it until it ends, so cursors
// are in the order of commits however many receivers there are.
#pragma once

#include "store/postgres.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {

// Takes that lock, and raises the sequence to ?1. Hold every device first, or two receivers may deadlock.
const std::string& postgres_start_cursors();

// Gives a row unless `readings` needs the functions below: the trigger is the last thing that they add.
inline constexpr const char* postgres_readings_are_equipped =
    "SELECT 1 FROM pg_trigger WHERE tgrelid = to_regclass('readings') AND tgname = 'larder_update'";

// Gives `readings` whatever it lacks of cursors, indexes, views and a default partition. That is for schema 1's table,
// or a partitioned one that was put in its place. Call it in a transaction that keeps other receivers out.
void index_postgres_readings(postgres::Connection& db, UpgradeLog& log);

// Follows that, or upgrades schema 2's table: gives it the columns of schema 3 and its triggers, and every partition a
// replica identity. It rewrites no row.
void equip_postgres_readings(postgres::Connection& db);

}  // namespace larder::cli
