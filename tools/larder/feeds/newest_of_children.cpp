#include "feeds/newest_of_children.hpp"

#include <fmt/format.h>

#include <larder/server/topics.hpp>

#include "children/topic_level.hpp"
#include "store/postgres_url.hpp"
#include "store/rows.hpp"

namespace larder::cli {
namespace {

constexpr size_t children_at_once = std::tuple_size_v<NewestSource::Subjects>;

// Only a child's name can hold a slash.
ChildId child_named_by(const std::string& subject) {
  if (subject.empty()) return {};
  const size_t first = subject.find('/');
  const size_t second = subject.find('/', first + 1);
  return {subject.substr(0, first), subject.substr(second + 1), subject.substr(first + 1, second - first - 1)};
}

// The joins are as for the lanes. Values that are too large for any message are cut, to bound the memory.
std::string newest_of_children_sql(bool is_postgres) {
  std::vector<std::string> wanted;
  wanted.reserve(children_at_once);
  for (size_t n = 0; n < children_at_once; ++n)
    wanted.push_back(fmt::format("({}, ?{}, ?{}, ?{})", n, 3 * n + 1, 3 * n + 2, 3 * n + 3));
  return fmt::format(R"sql(
WITH wanted (place, d, name, l) AS (VALUES {0})
SELECT r.device, r.lane, r.stream, r.seq, r.ts, r.time_quality, r.received_at, substr(r.payload, 1, 65536), r.device_ts,
  c.child, r.ts_error_ms, NULL, NULL, (SELECT link FROM devices WHERE device = d), place
FROM wanted {1} JOIN children c ON c.device = d AND c.child = name AND c.lane = l AND left_at = 0 AND is_ignored = 0
{1} JOIN readings r ON r.device = c.device AND r.lane = c.lane AND r.stream = newest_stream AND r.seq = newest_seq)sql",
                     fmt::join(wanted, ", "), is_postgres ? "LEFT" : "CROSS");
}

}  // namespace

NewestOfChildren::NewestOfChildren(const std::string& db)
    : reader_(db), newest_sql_(newest_of_children_sql(is_postgres_url(db))) {}

NewestSource::Page NewestOfChildren::of(const Subjects& subjects, const Place& /*after*/) {
  Page page;
  std::array<std::string, 3 * children_at_once> names;
  for (size_t n = 0; n < subjects.size() && !subjects[n].empty(); ++n) {
    const ChildId id = child_named_by(subjects[n]);
    std::tie(names[3 * n], names[3 * n + 1], names[3 * n + 2]) = std::tie(id.device, id.child, id.lane);
    page.readings.push_back(
        {subjects[n], id.lane + '/' + child_topic_level(id.child), {id.device, id.lane, ""}, {}, false, true});
  }
  const auto visit = [&page](const sql::Row& row) {
    if (row.is_null(0)) return;
    NewestReading& newest = page.readings.at(static_cast<size_t>(row.integer(rows::reading_columns + 1)));
    newest.key = rows::key_in(row);
    newest.reading = rows::reading_in(row);
    newest.is_retired = row.view(rows::reading_columns) == server::link_retired;
    newest.is_gone = false;
    page.bytes += newest.reading.payload.size();
  };
  std::apply([&](const auto&... name) { reader_.query(newest_sql_, {sql::Value(name)...}, visit); }, names);
  // Only another program can have stored such a name. In a topic, it would make the broker hang up for ever.
  const auto is_misnamed = [](const NewestReading& newest) {
    return !server::is_name(newest.key.device) || !server::is_name(newest.key.lane);
  };
  page.readings.erase(std::remove_if(page.readings.begin(), page.readings.end(), is_misnamed), page.readings.end());
  return page;
}

std::vector<std::string> NewestOfChildren::subjects_after(const std::string& subject) {
  const ChildId last = child_named_by(subject);
  std::vector<std::string> found;
  reader_.query(
      "SELECT device, child, lane FROM children WHERE (device, child, lane) > (?1, ?2, ?3) "
      "AND child <> '' AND device || lane NOT LIKE '%/%' ORDER BY device, child, lane LIMIT 256",
      {last.device, last.child, last.lane}, [&found](const sql::Row& row) {
        found.push_back(subject_of({row.text(0), row.text(1), row.text(2)}));
      });
  return found;
}

}  // namespace larder::cli
