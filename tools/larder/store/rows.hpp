// The receiver's records as rows: which columns hold each, and the statements that read and write them.
#pragma once

#include <larder/server/store.hpp>

#include "store/schema.hpp"
#include "store/sql.hpp"

namespace larder::cli::rows {

// A row's columns are those of `key`, then those of the other lists, and parameters are numbered in that order.
struct Table {
  std::string_view name;
  std::string_view key;
  std::string_view rest;
  std::string_view since_2{};  // those that schema 1 lacks
  std::string_view since_3{};
};

inline constexpr Table streams{"streams", "device, lane, stream",
                               "head, through, is_current, last_heard, returned_at, duplicates, conflicts",
                               "pruned, pruned_last_seq, pruned_before, pruned_cursor"};
inline constexpr Table readings{"readings", "device, lane, stream, seq", "ts, time_quality, received_at, payload",
                                "device_ts", "child, ts_error_ms, stamp, stamp_is_guess"};
// A query that has more columns starts them here.
inline constexpr int reading_columns = 13;
inline constexpr Table conflicts{"conflicts", readings.key, readings.rest, readings.since_2, readings.since_3};
inline constexpr Table rejections{"rejections", readings.key, "received_at, problem, record"};
inline constexpr Table spans{"spans", "device, lane, stream, last_seq", "first_seq, reason", "declared_at"};
inline constexpr Table devices{"devices", "device",
                               "heard_at, link, link_at, wake_at, heartbeat_at, refused_at, "
                               "every_s, pending, free_bytes, refused, lost, wear",
                               "clock_offset_ms, clock_offset_at, stuck_lane, clocks_disagree"};
inline constexpr Table lanes{"lanes", "device, lane",
                             "newest_stream, newest_seq, newest_ts, newest_time_quality, newest_received_at, "
                             "reported_at, reported_by, gaps_ms, interleavings, interleaved_at, conflict_at, lost_at",
                             "current_stream, issued, lost, conflicts, pruned", "child_key"};
inline constexpr Table listening{"listening", "id", "since_at, until_at, previous_until_at"};
// Schemas 1 and 2 lack these.
inline constexpr Table refusals{"refusals", "device, lane, stream, after_seq, cause, id",
                                "until_seq, count, reported_at"};
inline constexpr Table damaged_messages{"damaged_messages", "device", "count, last_at"};
inline constexpr Table clock_pages{"clock_pages", "device, clock, from_stamp", "points, newest_ms, is_stale"};
inline constexpr Table children{"children", "device, child, lane",
                                "newest_stream, newest_seq, newest_ts, newest_time_quality, newest_received_at, "
                                "heard_at, gaps, is_ignored, left_at"};
inline constexpr Table children_cursor{"children_cursor", "id", "cursor"};
inline constexpr Table missing{"missing_by_cursor", "device, lane, stream, id",
                               "kind, reason, first_seq, last_seq, count, reported_at, cursor"};
inline constexpr Table command_results{"command_results", "device, id, outcome, why", "first_at, last_at"};
inline constexpr Table partial_readings{"partial_readings", "device, lane", "name, base64"};
inline constexpr Table expectations{"expectations", "device", "every_ms, on_events, listed_at"};

// All of them, with commas. Those that this version of the schema lacks are NULL.
std::string columns(const Table& table, std::int64_t version = schema_version);

std::string select(const Table& table, std::string_view clauses, std::int64_t version = schema_version);
std::string insert(const Table& table, std::string_view clauses = "");
// Inserts, or replaces the row with that key. Not for `readings`, which may be a view or have partitions.
std::string upsert(const Table& table);
// The clause of upsert() that does the replacing.
std::string or_replace(const Table& table);

// Each takes a row of select().
server::StreamKey key_in(const sql::Row& row);
server::Stream stream_in(const sql::Row& row);
server::Reading reading_in(const sql::Row& row);
server::Span span_in(const sql::Row& row);
server::Device device_in(const sql::Row& row);
server::Lane lane_in(const sql::Row& row);
server::Listening listening_in(const sql::Row& row);
server::ClockPage clock_page_in(const sql::Row& row);
std::pair<server::ClockKey, Stamp> clock_place_in(const sql::Row& row);
// From the five columns that start at `column`.
server::Newest newest_in(const sql::Row& row, int column);
// Numbers with spaces between them.
std::vector<std::int64_t> gaps_in(std::string_view text);

// Each gives `use` the record's values, in the order of columns().
using Use = std::function<void(sql::Values)>;
void values_of(const server::Device& device, const Use& use);
void values_of(const server::Lane& lane, const Use& use);
void values_of(const server::Stream& stream, const Use& use);
void values_of(const server::StreamKey& key, const server::Span& span, const Use& use);
void values_of(const server::ClockKey& key, const server::ClockPage& page, const Use& use);

// A reading's columns, with nulls for its payload and its child.
inline constexpr std::string_view dated_columns =
    "device, lane, stream, seq, ts, time_quality, received_at, NULL, device_ts, NULL, ts_error_ms, stamp, "
    "stamp_is_guess";

// The column `from_stamp`, which sorts as stamps do.
constexpr std::int64_t sorted_stamp(Stamp stamp) { return static_cast<std::int64_t>(stamp ^ Stamp{1} << 63); }

inline sql::Value stamp_of(const server::Reading& reading) {
  return reading.stamp != 0 ? sql::Value(static_cast<std::int64_t>(reading.stamp)) : sql::Null();
}

inline sql::Value guess_of(const server::Reading& reading) {
  return reading.stamp_is_guess ? sql::Value(std::int64_t{1}) : sql::Null();
}

void scan_spans(sql::Session& session, const server::Store::SpanVisitor& visit, std::int64_t version = schema_version);

}  // namespace larder::cli::rows
