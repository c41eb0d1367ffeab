#include "store/sql_store.hpp"

#include "store/missing.hpp"

namespace larder::cli {
namespace {

std::string of_stream(std::string_view clauses) {
  return std::string("WHERE device = ?1 AND lane = ?2 AND stream = ?3 ").append(clauses);
}

}  // namespace

void SqlStore::scan(const SpanVisitor& visit) { rows::scan_spans(*session_, visit); }

void SqlStore::begin() try { session_->begin_writing(); } catch (...) {
  session_->rollback();  // it may have failed in its first query, with the transaction open
  throw;
}

void SqlStore::put_device(const server::Device& device) {
  static const std::string sql = rows::upsert(rows::devices);
  rows::values_of(device, running(sql));
}

void SqlStore::put_listening(const server::Listening& listening) {
  session().run(rows::upsert(rows::listening),
                {std::int64_t{1}, listening.since, listening.until, listening.previous_until});
}

std::optional<server::Lane> SqlStore::find_lane(const Key& key) {
  static const std::string sql = rows::select(rows::lanes, "WHERE device = ?1 AND lane = ?2");
  return find(sql, {key.device, key.lane}, rows::lane_in);
}

void SqlStore::put_lane(const server::Lane& lane) {
  static const std::string sql = rows::upsert(rows::lanes);
  rows::values_of(lane, running(sql));
}

std::optional<server::Stream> SqlStore::find_stream(const Key& key) {
  static const std::string sql = rows::select(rows::streams, of_stream(""));
  return find(sql, {key.device, key.lane, key.stream}, rows::stream_in);
}

std::optional<server::Stream> SqlStore::find_current_stream(const Key& key) {
  static const std::string sql = rows::select(rows::streams, "WHERE device = ?1 AND lane = ?2 AND is_current = 1");
  return find(sql, {key.device, key.lane}, rows::stream_in);
}

void SqlStore::put_stream(const server::Stream& stream) {
  static const std::string sql = rows::upsert(rows::streams);
  rows::values_of(stream, running(sql));
}

std::optional<server::Reading> SqlStore::find_reading(const Key& key, server::Seq seq) {
  static const std::string sql = rows::select(rows::readings, of_stream("AND seq = ?4"));
  return find(sql, {key.device, key.lane, key.stream, seq}, rows::reading_in);
}

void SqlStore::update_reading(const Key& key, const server::Reading& reading) {
  // A trigger gives it a new cursor.
  static const std::string sql =
      "UPDATE readings SET ts = ?5, time_quality = ?6, received_at = ?7, payload = ?8, device_ts = ?9, "
      "child = nullif(?10, ''), ts_error_ms = ?11, stamp = ?12, stamp_is_guess = ?13 " +
      of_stream("AND seq = ?4");
  write_reading(sql, key, reading);
}

std::vector<server::ClockPage> SqlStore::clock_pages(const server::ClockKey& key, Stamp stamp, size_t around) {
  const auto part = [](const char* clauses) {
    return "SELECT * FROM (" + rows::select(rows::clock_pages, "WHERE device = ?1 AND clock = ?2 AND ") + clauses +
           ") part";
  };
  static const std::string sql = part("from_stamp <= ?3 ORDER BY from_stamp DESC LIMIT ?4") + " UNION ALL " +
                                 part("from_stamp > ?3 ORDER BY from_stamp LIMIT ?5");
  const auto count = static_cast<std::int64_t>(around);
  std::vector<server::ClockPage> found;
  session().query(sql, {key.device, key.id, rows::sorted_stamp(stamp), count + 1, count},
                  [&found](const sql::Row& row) { found.push_back(rows::clock_page_in(row)); });
  std::sort(found.begin(), found.end(), [](const auto& a, const auto& b) { return a.from < b.from; });
  return found;
}

void SqlStore::put_clock_page(const server::ClockKey& key, const server::ClockPage& page) {
  static const std::string sql = rows::upsert(rows::clock_pages);
  rows::values_of(key, page, running(sql));
}

std::optional<std::pair<server::ClockKey, Stamp>> SqlStore::stale_clock_page() {
  return find(
      "SELECT device, clock, from_stamp FROM clock_pages WHERE is_stale = 1 ORDER BY device, clock, from_stamp LIMIT 1",
      {}, rows::clock_place_in);
}

std::vector<server::Reading> SqlStore::stamped_readings(const Key& key, server::Range range, size_t limit) {
  static const std::string sql = "SELECT " + std::string(rows::dated_columns) + " FROM readings " +
                                 of_stream("AND seq BETWEEN ?4 AND ?5 AND stamp IS NOT NULL ORDER BY seq LIMIT ?6");
  std::vector<server::Reading> found;
  session().query(sql, {key.device, key.lane, key.stream, range.first, range.last, static_cast<std::int64_t>(limit)},
                  [&found](const sql::Row& row) { found.push_back(rows::reading_in(row)); });
  return found;
}

std::optional<server::Reading> SqlStore::last_stamped_reading(const Key& key, server::Range range) {
  static const std::string sql = "SELECT " + std::string(rows::dated_columns) + " FROM readings " +
                                 of_stream("AND seq BETWEEN ?4 AND ?5 AND stamp IS NOT NULL ORDER BY seq DESC LIMIT 1");
  std::optional<server::Reading> found;
  session().query(sql, {key.device, key.lane, key.stream, range.first, range.last},
                  [&found](const sql::Row& row) { found = rows::reading_in(row); });
  return found;
}

std::optional<server::PartialReading> SqlStore::partial_reading(const Key& key) {
  std::optional<server::PartialReading> found;
  session().query("SELECT name, base64 FROM partial_readings WHERE device = ?1 AND lane = ?2", {key.device, key.lane},
                  [&found](const sql::Row& row) {
                    found = {row.text(0), row.text(1)};
                  });
  return found;
}

void SqlStore::put_partial_reading(const Key& key, const server::PartialReading& reading) {
  static const std::string sql = rows::upsert(rows::partial_readings);
  session().run(sql, {key.device, key.lane, reading.name, reading.base64});
}

std::vector<server::Reading> SqlStore::recent_conflicts(const Key& key, server::Seq seq, size_t limit) {
  // With `seq = ?4`, the primary key would give the order too, and PostgreSQL may then walk back through all conflicts.
  static const std::string sql =
      rows::select(rows::conflicts, of_stream("AND seq BETWEEN ?4 AND ?4 ORDER BY seq DESC, id DESC LIMIT ?5"));
  std::vector<server::Reading> found;
  session().query(sql, {key.device, key.lane, key.stream, seq, static_cast<std::int64_t>(limit)},
                  [&found](const sql::Row& row) { found.push_back(rows::reading_in(row)); });
  return found;
}

void SqlStore::add_conflict(const Key& key, const server::Reading& reading) {
  static const std::string sql = "INSERT INTO conflicts (" + rows::columns(rows::conflicts) +
                                 ") VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, nullif(?10, ''), ?11, ?12, ?13)";
  write_reading(sql, key, reading);
}

void SqlStore::add_rejection(const Key& key, const server::Rejection& rejection) {
  static const std::string sql = rows::insert(rows::rejections, "ON CONFLICT DO NOTHING");
  session().run(sql, {key.device, key.lane, key.stream, rejection.seq, rejection.received_at, rejection.problem,
                      rejection.record});
}

void SqlStore::put_refusal(const Key& key, const server::Refusal& refusal) {
  static const std::string sql =
      rows::insert(rows::refusals,
                   "ON CONFLICT (device, lane, stream, after_seq, cause, id) DO UPDATE SET "
                   "until_seq = CASE WHEN refusals.until_seq < ?7 THEN ?7 ELSE refusals.until_seq END, "
                   "count = CASE WHEN refusals.count < ?8 THEN ?8 ELSE refusals.count END, "
                   "reported_at = CASE WHEN refusals.count < ?8 THEN ?9 ELSE refusals.reported_at END "
                   "WHERE refusals.until_seq < ?7 OR refusals.count < ?8");
  session().run(sql, {key.device, key.lane, key.stream, refusal.after_seq, refusal.cause, refusal.id, refusal.until_seq,
                      refusal.count, refusal.reported_at});
  session_->run(put_missing_refusal(take_cursor()),
                {key.device, key.lane, key.stream, refusal.after_seq, refusal.cause, refusal.id});
}

void SqlStore::count_damaged(const std::string& device, std::int64_t messages, server::UnixMs now) {
  static const std::string sql =
      "INSERT INTO damaged_messages (device, count, last_at) SELECT device, ?2, ?3 FROM devices WHERE device = ?1 "
      "ON CONFLICT (device) DO UPDATE SET count = damaged_messages.count + ?2, last_at = ?3";
  session().run(sql, {device, messages, now});
}

void SqlStore::put_command_answer(const std::string& device, const server::CommandAnswer& answer, server::UnixMs now) {
  static const std::string sql =
      rows::insert(rows::command_results, "ON CONFLICT (device, id, outcome, why) DO UPDATE SET last_at = ?6");
  session_->run(sql, {device, answer.id, answer.outcome, answer.why, now, now});
}

std::optional<server::Span> SqlStore::next_span(const Key& key, server::Seq seq) {
  static const std::string sql = rows::select(rows::spans, of_stream("AND last_seq >= ?4 ORDER BY last_seq LIMIT 1"));
  return find(sql, {key.device, key.lane, key.stream, seq}, rows::span_in);
}

void SqlStore::put_span(const Key& key, const server::Span& span) {
  static const std::string sql = rows::upsert(rows::spans);
  rows::values_of(key, span, running(sql));
}

void SqlStore::erase_span(const Key& key, server::Seq last) {
  static const std::string sql = "DELETE FROM spans " + of_stream("AND last_seq = ?4");
  session().run(sql, {key.device, key.lane, key.stream, last});
}

void SqlStore::announce_loss(const Key& key, const server::Span& loss) {
  session_->run(put_missing_loss(take_cursor()),
                {key.device, key.lane, key.stream, loss.range.first, loss.range.last, loss.reason, loss.declared_at});
}

// The additions keep the planners off the indexes on time and cursor, which would cover more than these seqs.
void SqlStore::delete_within(std::string_view of_stream, const Key& key, server::Range seqs, PruneLimits limits,
                             const sql::Visitor& visit) {
  session().query(std::string(of_stream) +
                      " AND seq BETWEEN ?4 AND ?5 AND ts + 0 < ?6 AND cursor + 0 <= ?7 AND received_at + 0 < ?8 "
                      "RETURNING seq, cursor",
                  {key.device, key.lane, key.stream, seqs.first, seqs.last, limits.before, limits.last_cursor,
                   limits.arrived_before},
                  visit);
}

rows::Use SqlStore::running(const std::string& sql) {
  return [this, &sql](sql::Values values) { session().run(sql, values); };
}

void SqlStore::write_reading(const std::string& sql, const Key& key, const server::Reading& reading) {
  session().run(sql, {key.device, key.lane, key.stream, reading.seq, reading.ts, name_of(reading.time_quality),
                      reading.received_at, reading.payload, sql::or_null(reading.device_ts), reading.child,
                      sql::or_null(reading.ts_error_ms), rows::stamp_of(reading), rows::guess_of(reading)});
}

}  // namespace larder::cli
