#include "store/postgres_writes.hpp"

#include <fmt/core.h>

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
}

void PostgresWrites::send(sql::Session& session) {
  upsert_records(session, rows::devices, devices_);
  upsert_records(session, rows::lanes, lanes_);
  upsert_records(session, rows::streams, streams_);
  send_spans(session);
  send_readings(session);  // last, as other receivers wait from here until the commit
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

void PostgresWrites::send_readings(sql::Session& session) const {
  // A trigger can leave a row out without an error, and the commit is sent before any answer is read.
  static const std::string sql = fmt::format(
      "WITH stored AS (INSERT INTO readings ({}, cursor) SELECT *, nextval('larder_cursor') FROM unnest(?1::text[], "
      "?2::text[], "
      "?3::text[], ?4::bigint[], ?5::bigint[], ?6::text[], ?7::bigint[], ?8::text[], ?9::bigint[]) RETURNING 1) "
      "SELECT larder_require_stored(count(*), cardinality(?4::bigint[])) FROM stored",
      rows::columns(rows::readings));
  if (seqs_.empty()) return;
  session.run(postgres_start_cursors(), {cursor_floor()});
  session.run(sql, {keys_.devices.text(), keys_.lanes.text(), keys_.streams.text(), seqs_.text(), times_.text(),
                    qualities_.text(), arrivals_.text(), payloads_.text(), device_times_.text()});
}

}  // namespace larder::cli
