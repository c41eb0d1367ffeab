// How PostgreSQL holds the readings: one table, which its owner may partition by time.
//
// Cursors come from a sequence. A transaction takes a lock before its first one and holds it until it ends, so cursors
// are in the order of commits however many receivers there are.
#pragma once

#include "store/postgres.hpp"
#include "store/upgrade_log.hpp"

namespace larder::cli {

// Takes that lock, and raises the sequence to ?1. Hold every device first, or two receivers may deadlock.
inline constexpr const char* postgres_start_cursors =
    "SELECT CASE WHEN pg_advisory_xact_lock('larder_cursor'::regclass::oid::bigint) IS NOT NULL "
    "THEN setval('larder_cursor', greatest(nextval('larder_cursor'), ?1)) END";

// Gives a row unless `readings` needs the function below: the trigger is the last thing that it adds.
inline constexpr const char* postgres_readings_are_equipped =
    "SELECT 1 FROM pg_trigger WHERE tgrelid = to_regclass('readings') AND tgname = 'larder_update'";

// Gives `readings` whatever it lacks of cursors, indexes, views and a default partition. That is for schema 1's table,
// or a partitioned one that was put in its place. Call it in a transaction that keeps other receivers out.
void index_postgres_readings(postgres::Connection& db, UpgradeLog& log);

}  // namespace larder::cli
