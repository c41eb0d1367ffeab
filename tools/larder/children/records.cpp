#include "children/records.hpp"

#include <fmt/format.h>

#include <larder/server/lanes.hpp>

#include "status/wording.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

ChildId child_id_in(const sql::Row& row) { return {row.text(0), row.text(1), row.text(2)}; }

ChildRecord child_record_in(const sql::Row& row) {
  return {rows::newest_in(row, 3), Hearings(row.integer(8), rows::gaps_in(row.view(9))), row.integer(10) != 0,
          row.integer(11)};
}

// 0 if there is no row.
std::int64_t integer_from(sql::Session& session, const std::string& sql, sql::Values values = {}) {
  std::int64_t value = 0;
  session.query(sql, values, [&value](const sql::Row& row) { value = row.integer(0); });
  return value;
}

// A row of children, or nulls, and then the reading. The test of `child` is written so that no planner takes the index
// on it, which would cover all time.
const std::string& child_news_sql() {
  static const std::string sql = fmt::format(
      "SELECT r.device, r.child, r.lane, {}, r.stream, r.seq, r.ts, r.time_quality, r.received_at, r.cursor "
      "FROM readings_by_cursor r LEFT JOIN children c ON c.device = r.device AND c.child = r.child AND c.lane = r.lane "
      "WHERE r.cursor > ?1 AND r.cursor <= ?2 AND coalesce(r.child, '') <> '' ORDER BY r.cursor LIMIT ?3",
      rows::children.rest);
  return sql;
}

void hear_child(ChildRecord& record, const server::Newest& reading, server::UnixMs now) {
  if (record.heard.last() > now + hour_ms) record = {{}, {}, record.is_ignored};  // the receiver's clock was ahead
  record.heard.add(std::min(reading.ts, reading.received_at));
  const bool is_correction = reading.stream == record.newest.stream && reading.seq == record.newest.seq;
  const server::Stream stream{{"", "", reading.stream}, 0, 0, true};
  const server::Reading dated{reading.seq, reading.ts, reading.time_quality, reading.received_at, ""};
  if (is_correction || server::detail::is_newer(stream, dated, record.newest)) record.newest = reading;
}

// `joining` are the records that the table lacks. Where there is no room for all, those heard most often get it.
void keep_to_child_limit(sql::Session& session, const std::string& device, std::vector<ChildRecords::iterator>& joining,
                         ChildRecords& records) {
  const std::int64_t known =
      integer_from(session, "SELECT count(*) FROM children WHERE device = ?1 AND left_at = 0", {device});
  const auto room = static_cast<size_t>(std::max<std::int64_t>(max_children - known, 0));
  std::stable_sort(joining.begin(), joining.end(),
                   [](auto a, auto b) { return a->second.heard.count() > b->second.heard.count(); });
  for (size_t i = room; i < joining.size(); ++i) records.erase(joining[i]);
}

}  // namespace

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

ChildNews read_child_news(sql::Session& session, server::UnixMs now, std::int64_t max_readings) {
  const Cursor entered = integer_from(session, "SELECT cursor FROM children_cursor");
  ChildNews news{{}, std::max(entered, integer_from(session, children_are_behind))};
  // A fleet without children is spared the look at its readings.
  if (integer_from(session, "SELECT 1 FROM readings_by_cursor WHERE child IS NOT NULL ORDER BY child LIMIT 1") == 0)
    return news;

  std::map<std::string, std::vector<ChildRecords::iterator>> joining;  // by device
  std::int64_t readings = 0;
  session.query(child_news_sql(), {entered, news.through, max_readings}, [&](const sql::Row& row) {
    const auto [entry, is_first] = news.records.try_emplace(child_id_in(row));
    if (is_first && !row.is_null(3) && row.integer(11) == 0) {
      entry->second = child_record_in(row);
    } else if (is_first) {
      joining[entry->first.device].push_back(entry);
    }
    hear_child(entry->second, rows::newest_in(row, 12), now);
    news.has_more = ++readings == max_readings;
    if (news.has_more) news.through = row.integer(17);
  });
  for (auto& [device, entries] : joining) keep_to_child_limit(session, device, entries, news.records);
  return news;
}

ChildNews enter_child_news(sql::Session& session, server::UnixMs now) {
  constexpr std::int64_t readings_at_once = 4000;
  hold_children(session);
  ChildNews news = read_child_news(session, now, readings_at_once);
  for (const auto& [id, record] : news.records) put_child(session, id, record);
  session.run("UPDATE children_cursor SET cursor = ?1", {news.through});
  return news;
}

void hold_children(sql::Session& session) {
  session.run("INSERT INTO children_cursor VALUES (1, 0) ON CONFLICT (id) DO UPDATE SET id = 1", {});
}

}  // namespace larder::cli
