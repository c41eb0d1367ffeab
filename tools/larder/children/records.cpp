#include "children/records.hpp"

#include <fmt/format.h>

#include "store/rows.hpp"

namespace larder::cli {

ChildId child_id_in(const sql::Row& row) {
  return {row.text(child_column::device), row.text(child_column::child), row.text(child_column::lane)};
}

ChildRecord child_record_in(const sql::Row& row) {
  const size_t kept = row.view(child_column::child).empty() ? Hearings::kept_of_gateway : Hearings::kept_of_child;
  return {rows::newest_in(row, child_column::newest),
          Hearings(row.integer(child_column::heard_at), rows::gaps_in(row.view(child_column::gaps)), kept),
          row.integer(child_column::is_ignored) != 0, row.integer(child_column::left_at)};
}

ChildRecord read_gateway(sql::Session& session, const std::string& device) {
  static const std::string sql = rows::select(rows::children, "WHERE device = ?1 AND child = '' AND lane = ''");
  ChildRecord record{{}, Hearings(0, {}, Hearings::kept_of_gateway)};
  session.query(sql, {device}, [&record](const sql::Row& row) { record = child_record_in(row); });
  return record;
}

ChildRecords read_children(sql::Session& session, std::string_view device) {
  const std::string clauses =
      fmt::format("WHERE device {} ?1 AND left_at = 0 ORDER BY {}", device.empty() ? ">" : "=", rows::children.key);
  ChildRecords records;
  session.query(rows::select(rows::children, clauses), {device}, [&records](const sql::Row& row) {
    records.emplace_hint(records.end(), child_id_in(row), child_record_in(row));
  });
  return records;
}

void put_child(sql::Session& session, const ChildId& id, const ChildRecord& record) {
  static const std::string sql = rows::upsert(rows::children);
  const server::Newest& newest = record.newest;
  const std::string gaps = fmt::to_string(fmt::join(record.heard.gaps(), " "));
  session.run(sql,
              {id.device, id.child, id.lane, newest.stream, newest.seq, newest.ts, name_of(newest.time_quality),
               newest.received_at, record.heard.last(), gaps, std::int64_t{record.is_ignored ? 1 : 0}, record.left_at});
}

void hold_children(sql::Session& session) {
  session.run("INSERT INTO children_cursor VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET id = 1", {});
}

}  // namespace larder::cli
