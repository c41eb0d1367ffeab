#include "store/missing.hpp"

#include <fmt/core.h>

namespace larder::cli {
namespace {

constexpr std::string_view missing_loss_columns =
    "device, lane, stream, 'loss/' || first_seq, 'loss', reason, first_seq, last_seq, last_seq - first_seq + 1, "
    "declared_at";

std::string put_missing(std::string_view columns, std::string_view cursor, std::string_view source) {
  return fmt::format(
      "INSERT INTO missing_by_cursor AS known SELECT {}, {} FROM {} ON CONFLICT ({}) DO UPDATE SET "
      "reason = excluded.reason, last_seq = excluded.last_seq, count = excluded.count, cursor = excluded.cursor "
      "WHERE (known.reason, known.last_seq, known.count) <> (excluded.reason, excluded.last_seq, excluded.count)",
      columns, cursor, source, rows::missing.key);
}

}  // namespace

// Without a WHERE, SQLite would take ON CONFLICT for part of a join.
std::string put_missing_loss(std::string_view cursor) {
  return put_missing(missing_loss_columns, cursor,
                     "(SELECT ?1 AS device, ?2 AS lane, ?3 AS stream, ?4 AS first_seq, ?5 AS last_seq, ?6 AS reason, "
                     "?7 AS declared_at) loss WHERE true");
}

std::string put_missing_refusal(std::string_view cursor) {
  return put_missing(
      "device, lane, stream, 'refusal/' || after_seq || '/' || cause || '/' || id, 'refusal', cause, after_seq, "
      "until_seq, count, reported_at",
      cursor, "refusals WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND after_seq = ?4 AND cause = ?5 AND id = ?6");
}

std::string missing_rows_of_schema_2() {
  return fmt::format(
      "SELECT {}, row_number() OVER (ORDER BY declared_at, {}) + (SELECT max(cursor) FROM ("
      "SELECT pruned_cursor AS cursor FROM larder_schema UNION ALL "
      "SELECT (SELECT cursor FROM readings_by_cursor ORDER BY cursor DESC LIMIT 1)) given) "
      "FROM spans WHERE reason <> ''",
      missing_loss_columns, rows::spans.key);
}

}  // namespace larder::cli
