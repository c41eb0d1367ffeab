#include "children/news.hpp"

#include <fmt/format.h>

#include <larder/server/lanes.hpp>
#include <set>
#include <utility>

#include "children/recount.hpp"
#include "status/wording.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

// 0 if there is no row.
std::int64_t integer_from(sql::Session& session, const std::string& sql, sql::Values values = {}) {
  std::int64_t value = 0;
  session.query(sql, values, [&value](const sql::Row& row) { value = row.integer(0); });
  return value;
}

namespace news_column {
enum : int { cursor = child_column::count, stamp, reading };
}  // namespace news_column

// A row of children, or nulls, and then a gateway's reading. The test of `child` is written so that no planner takes
// the index on it, which would cover all time.
const std::string& child_news_sql() {
  static const std::string sql = fmt::format(
      "SELECT r.device, coalesce(r.child, ''), r.lane, {}, r.cursor, coalesce(r.stamp, 0), "
      "r.stream, r.seq, r.ts, r.time_quality, r.received_at "
      "FROM readings_by_cursor r LEFT JOIN children c ON c.device = r.device AND c.child = r.child AND c.lane = r.lane "
      "WHERE r.cursor > ?1 AND r.cursor <= ?2 "
      "AND (coalesce(r.child, '') <> '' OR r.device IN (SELECT device FROM lanes WHERE child_key <> '')) "
      "ORDER BY r.cursor LIMIT ?3",
      rows::children.rest);
  return sql;
}

struct ChildReading {
  server::Newest reading;
  std::uint64_t stamp;

  [[nodiscard]] server::UnixMs heard_at() const { return hearing_time(reading.ts, reading.received_at, stamp != 0); }
};

bool follows(const ChildReading& taken, server::Newest newest, server::UnixMs now) {
  const server::Newest& reading = taken.reading;
  if (newest.received_at > now + hour_ms) newest.received_at = 0;  // the receiver's clock was ahead
  const server::Stream stream{{"", "", reading.stream}, 0, 0, reading.received_at >= newest.received_at};
  server::Reading dated{reading.seq, reading.ts, reading.time_quality, reading.received_at, ""};
  dated.stamp = taken.stamp;
  return server::detail::is_newer(stream, dated, newest);
}

// Most corrections are small, and leave a reading in its quarter hour. Only the newest reading's old time is known.
bool hear_again(ChildRecord& record, const ChildReading& taken, bool is_newest) {
  const server::UnixMs at = taken.heard_at();
  if (!is_newest) return record.heard.covers(at);
  const server::UnixMs before = ChildReading{std::exchange(record.newest, taken.reading), taken.stamp}.heard_at();
  if (before != record.heard.last() || before / quarter_hour_ms != at / quarter_hour_ms) return false;
  record.heard = Hearings(at, record.heard.gaps());
  return true;
}

// A row that is dated again comes past a second time, with the arrival that it had. That is not a new hearing.
// False if the record may now hold a time at which the child was not heard.
bool hear_child(ChildRecord& record, const ChildReading& taken, server::UnixMs now) {
  const server::Newest& reading = taken.reading;
  const bool is_newest = reading.stream == record.newest.stream && reading.seq == record.newest.seq;
  const bool is_newer = !is_newest && follows(taken, record.newest, now);
  if (is_newest || (!is_newer && reading.received_at <= std::max(record.newest.received_at, record.left_at)))
    return hear_again(record, taken, is_newest);

  if (record.left_at != 0) record = {};
  if (is_newer || record.newest.stream.empty()) record.newest = reading;
  record.heard.add(taken.heard_at());
  return !is_newer || record.heard.last() == taken.heard_at();
}

// `joining` are the records that the table lacks. Where there is no room for all, those heard most often get it.
void keep_to_child_limit(sql::Session& session, const std::string& device, std::vector<ChildRecords::iterator>& joining,
                         ChildRecords& records) {
  const std::int64_t known = integer_from(
      session, "SELECT count(*) FROM children WHERE device = ?1 AND child <> '' AND left_at = 0", {device});
  const auto room = static_cast<size_t>(std::max<std::int64_t>(max_children - known, 0));
  std::stable_sort(joining.begin(), joining.end(),
                   [](auto a, auto b) { return a->second.heard.count() > b->second.heard.count(); });
  for (size_t i = room; i < joining.size(); ++i) records.erase(joining[i]);
}

// Gathers readings, in the order of their cursors, into the records that they change.
class NewsGatherer {
 public:
  explicit NewsGatherer(server::UnixMs now) : now_(now) {}

  // `row` is of child_news_sql().
  void take(const sql::Row& row) {
    const ChildId id = child_id_in(row);
    const ChildReading taken{rows::newest_in(row, news_column::reading),
                             static_cast<std::uint64_t>(row.integer(news_column::stamp))};
    gateways_.try_emplace(id.device, 0, std::vector<std::int64_t>(), Hearings::kept_of_gateway)
        .first->second.add(taken.heard_at());
    if (id.is_gateway()) return;
    const auto [entry, is_first] = records_.try_emplace(id);
    const bool is_in_table = !row.is_null(child_column::newest);
    if (is_first && is_in_table) entry->second = child_record_in(row);
    if (is_first && (!is_in_table || entry->second.left_at != 0)) joining_[id.device].push_back(entry);
    if (!hear_child(entry->second, taken, now_)) in_doubt_.insert(id);
  }

  ChildRecords finish(sql::Session& session) && {
    for (const ChildId& id : in_doubt_) {
      ChildRecord& record = records_.at(id);
      if (record.left_at == 0) record.heard = recount_hearings(session, id, record, now_);
    }
    for (auto& [device, entries] : joining_) {
      std::vector<ChildRecords::iterator> heard;
      for (const ChildRecords::iterator entry : entries) {
        if (entry->second.left_at == 0) {
          heard.push_back(entry);
        } else {
          records_.erase(entry);
        }
      }
      keep_to_child_limit(session, device, heard, records_);
    }
    for (const auto& [device, heard] : gateways_) {
      records_.emplace(gateway_id(device), read_gateway(session, device)).first->second.heard.add(heard);
    }
    return std::move(records_);
  }

 private:
  server::UnixMs now_;
  ChildRecords records_;
  std::map<std::string, Hearings> gateways_;
  std::map<std::string, std::vector<ChildRecords::iterator>> joining_;  // by device
  std::set<ChildId> in_doubt_;
};

}  // namespace

ChildNews read_child_news(sql::Session& session, server::UnixMs now, std::int64_t max_readings) {
  const Cursor entered = integer_from(session, "SELECT cursor FROM children_cursor");
  ChildNews news{{}, std::max(entered, integer_from(session, children_are_behind))};
  // A fleet without children is spared the look at its readings.
  if (integer_from(session, "SELECT 1 FROM children LIMIT 1") == 0 &&
      integer_from(session, "SELECT 1 FROM readings_by_cursor WHERE child IS NOT NULL ORDER BY child LIMIT 1") == 0)
    return news;

  NewsGatherer gatherer(now);
  std::int64_t readings = 0;
  session.query(child_news_sql(), {entered, news.through, max_readings}, [&](const sql::Row& row) {
    gatherer.take(row);
    news.has_more = ++readings == max_readings;
    if (news.has_more) news.through = row.integer(news_column::cursor);
  });
  news.records = std::move(gatherer).finish(session);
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

}  // namespace larder::cli
