#include "children/recount.hpp"

#include <algorithm>

namespace larder::cli {
namespace {

// One stream at a time, since SQLite's index is in the order of time only within a stream. A child may have hundreds of
// readings in a quarter hour, so each page starts in an earlier one.
void hear_stream(sql::Session& session, const ChildId& id, const std::string& stream, server::UnixMs until,
                 Hearings& heard) {
  constexpr std::int64_t page_rows = 64;
  for (size_t page = 0; page < Hearings::kept_of_child; ++page) {
    std::int64_t found = 0;
    bool wants_older = true;
    server::UnixMs oldest = until;
    session.query(
        "SELECT ts, received_at, coalesce(stamp, 0) FROM readings "
        "WHERE child = ?1 AND device = ?2 AND lane = ?3 AND stream = ?4 AND ts <= ?5 ORDER BY ts DESC LIMIT ?6",
        {id.child, id.device, id.lane, stream, until, page_rows}, [&](const sql::Row& row) {
          ++found;
          oldest = row.integer(0);
          wants_older = heard.add(hearing_time(oldest, row.integer(1), row.integer(2) != 0));
        });
    if (found < page_rows || !wants_older) return;
    until = oldest / quarter_hour_ms * quarter_hour_ms - 1;
  }
}

}  // namespace

Hearings recount_hearings(sql::Session& session, const ChildId& id, const ChildRecord& record, server::UnixMs now) {
  std::vector<std::string> streams;
  server::UnixMs pruned_before = 0;
  session.query("SELECT stream, pruned_before FROM streams WHERE device = ?1 AND lane = ?2", {id.device, id.lane},
                [&](const sql::Row& row) {
                  streams.push_back(row.text(0));
                  pruned_before = std::max(pruned_before, row.integer(1));
                });
  Hearings heard = record.heard.before(pruned_before);
  for (const std::string& stream : streams) hear_stream(session, id, stream, std::max(record.newest.ts, now), heard);
  return heard;
}

}  // namespace larder::cli
