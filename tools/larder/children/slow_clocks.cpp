#include "children/slow_clocks.hpp"

#include "status/wording.hpp"

namespace larder::cli {
namespace {

// The latest time among the last few readings of others. There may be other slow clocks among them. 0 if there are
// none.
server::UnixMs time_just_before(sql::Session& session, const ChildId& id, const server::Newest& newest) {
  constexpr std::int64_t seqs_searched = 1000;
  const auto seq = static_cast<std::int64_t>(newest.seq);
  server::UnixMs latest = 0;
  session.query(
      "SELECT ts, received_at FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND seq < ?4 AND seq >= ?5 "
      "AND coalesce(child, '') <> ?6 ORDER BY seq DESC LIMIT 16",
      {id.device, id.lane, newest.stream, seq, seq - seqs_searched, id.child},
      [&latest](const sql::Row& row) { latest = std::max(latest, std::min(row.integer(0), row.integer(1))); });
  return latest;
}

}  // namespace

void allow_for_slow_clocks(sql::Session& session, ChildRecords& records) {
  std::map<std::string_view, server::UnixMs> latest_of_device;
  for (const auto& [id, record] : records) {
    server::UnixMs& latest = latest_of_device[id.device];
    latest = std::max({latest, record.heard.last(), record.newest.received_at});
  }
  for (auto& [id, record] : records) {
    // Most children are spared the query: they are not overdue, or their newest reading came when it was new.
    const server::UnixMs last = record.heard.last();
    const bool is_overdue = latest_of_device[id.device] - last > std::min(record.heard.allowed_silence_ms(), hour_ms);
    if (!is_overdue || record.newest.received_at - last < minute_ms) continue;
    const server::UnixMs heard_at = std::min(time_just_before(session, id, record.newest), record.newest.received_at);
    if (heard_at > last) record.heard = Hearings(heard_at, record.heard.gaps());
  }
}

}  // namespace larder::cli
