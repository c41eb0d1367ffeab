#include "store/postgres_writes.hpp"

#include <fmt/core.h>

#include <array>

#include "store/cursor.hpp"
#include "store/postgres_readings.hpp"

namespace larder::cli {
namespace {

void upsert_array(sql::Session& session, const rows::Table& table, const PostgresArray& array) {
  if (array.empty()) return;
  session.run(fmt::format("INSERT INTO {0} SELECT * FROM unnest(?1::{0}[]) {1}", table.name, rows::or_replace(table)),
              {array.text()});
}

template <typename Records>
void upsert_records(sql::Session& session, const rows::Table& table, const Records& records) {
  PostgresArray array;
  for (const auto& [key, record] : records) rows::values_of(record, [&array](sql::Values row) { array.add_row(row); });
  upsert_array(session, table, array);
}

}  // namespace

void PostgresWrites::add(const server::StreamKey& key, const server::Reading& reading) {
  keys_.add(key);
  seqs_.add(reading.seq);
  times_.add(reading.ts);
  qualities_.add(name_of(reading.time_quality));
  arrivals_.add(reading.received_at);
  payloads_.add(reading.payload);
  device_times_.add(sql::or_null(reading.device_ts));
  children_.add(reading.child.empty() ? sql::Value(sql::Null()) : sql::Value(reading.child));
  errors_.add(sql::or_null(reading.ts_error_ms));
  stamps_.add(rows::stamp_of(reading));
  guesses_.add(rows::guess_of(reading));
}

void PostgresWrites::send(sql::Session& session) {
  upsert_records(session, rows::devices, devices_);
  upsert_records(session, rows::lanes, lanes_);
  upsert_records(session, rows::streams, streams_);
  send_spans(session);
  PostgresArray pages;
  for (const auto& [place, page] : pages_)
    rows::values_of(place.first, page, [&pages](sql::Values row) { pages.add_row(row); });
  upsert_array(session, rows::clock_pages, pages);
  // These are last, as other receivers wait from here until the commit.
  if (!new_times_.empty() || !seqs_.empty()) session.run(postgres_start_cursors(), {cursor_floor()});
  send_times(session);
  send_readings(session);
  *this = {};
}

void PostgresWrites::send_spans(sql::Session& session) const {
  PostgresArray kept;
  PostgresKeys erased;
  PostgresArray erased_lasts;
  for (const auto& [place, span] : spans_) {
    const auto& [key, last] = place;
    if (span) {
      rows::values_of(key, *span, [&kept](sql::Values row) { kept.add_row(row); });
    } else {
      erased.add(key);
      erased_lasts.add(last);
    }
  }
  upsert_array(session, rows::spans, kept);
  if (erased_lasts.empty()) return;
  // As a join, this may be planned to read every span. `ctid` is a row's place in the table.
  session.run(
      "DELETE FROM spans WHERE ctid = ANY (ARRAY (SELECT (SELECT ctid FROM spans WHERE device = d AND lane = l AND "
      "stream = s AND last_seq = last) FROM unnest(?1::text[], ?2::text[], ?3::text[], ?4::bigint[]) gone (d, l, s, "
      "last)))",
      {erased.devices.text(), erased.lanes.text(), erased.streams.text(), erased_lasts.text()});
}

// A trigger gives each row a new cursor.
void PostgresWrites::send_times(sql::Session& session) const {
  if (new_times_.empty()) return;
  PostgresKeys keys;
  std::array<PostgresArray, 5> columns;
  for (const auto& [place, reading] : new_times_) {
    keys.add(place.first);
    const std::array<sql::Value, 5> values{reading.seq, reading.ts, name_of(reading.time_quality),
                                           sql::or_null(reading.ts_error_ms), sql::or_null(reading.device_ts)};
    for (size_t i = 0; i < values.size(); ++i) columns[i].add(values[i]);
  }
  session.run(
      "UPDATE readings SET ts = t, time_quality = q, ts_error_ms = e, device_ts = o FROM unnest(?1::text[], "
      "?2::text[], "
      "?3::text[], ?4::bigint[], ?5::bigint[], ?6::text[], ?7::bigint[], ?8::bigint[]) given (d, l, s, n, t, q, e, o) "
      "WHERE device = d AND lane = l AND stream = s AND seq = n",
      {keys.devices.text(), keys.lanes.text(), keys.streams.text(), columns[0].text(), columns[1].text(),
       columns[2].text(), columns[3].text(), columns[4].text()});
}

void PostgresWrites::send_readings(sql::Session& session) const {
  // A trigger can leave a row out without an error, and the commit is sent before any answer is read.
  static const std::string sql = fmt::format(
      "WITH stored AS (INSERT INTO readings ({}, cursor) SELECT *, nextval('larder_cursor') FROM unnest(?1::text[], "
      "?2::text[], ?3::text[], ?4::bigint[], ?5::bigint[], ?6::text[], ?7::bigint[], ?8::text[], ?9::bigint[], "
      "?10::text[], ?11::bigint[], ?12::bigint[], ?13::bigint[]) RETURNING 1) SELECT larder_require_stored(count(*), "
      "cardinality(?4::bigint[])) FROM stored",
      rows::columns(rows::readings));
  if (seqs_.empty()) return;
  session.run(sql, {keys_.devices.text(), keys_.lanes.text(), keys_.streams.text(), seqs_.text(), times_.text(),
                    qualities_.text(), arrivals_.text(), payloads_.text(), device_times_.text(), children_.text(),
                    errors_.text(), stamps_.text(), guesses_.text()});
}

}  // namespace larder::cli
