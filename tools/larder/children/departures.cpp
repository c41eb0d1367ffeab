#include "children/departures.hpp"

#include "children/judgement.hpp"
#include "children/slow_clocks.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

bool has_pending_readings(sql::Session& session, const std::string& device) {
  bool found = false;
  session.query(
      "SELECT 1 FROM lanes l WHERE device = ?1 AND (SELECT head - through FROM streams s "
      "WHERE s.device = l.device AND s.lane = l.lane AND s.stream = l.current_stream) > 0 LIMIT 1",
      {device}, [&found](const sql::Row&) { found = true; });
  return found;
}

}  // namespace

std::vector<ChildId> drop_gone_children(sql::Session& session, const std::string& device, server::UnixMs now) {
  constexpr size_t crowded = max_children / 10 * 9;
  session.run("DELETE FROM children WHERE device = ?1 AND heard_at = 0 AND left_at BETWEEN 1 AND ?2",
              {device, now - hour_ms});
  ChildRecords records = read_children(session, device);
  allow_for_slow_clocks(session, records);
  GatewayView gateway{now};
  // A backlog may hold any child's readings.
  if (!has_pending_readings(session, device)) {
    for (const auto& [id, record] : records) {
      if (!id.is_gateway()) gateway.complete_until = std::max(gateway.complete_until, record.heard.last());
    }
  }
  std::vector<ChildStatus> children = judge_children(records, device, gateway);
  const auto rank = [](const ChildStatus& child) {
    return std::tuple(child.presence != ChildPresence::gone, child.heard.count(), child.heard.last());
  };
  std::sort(children.begin(), children.end(), [&rank](const auto& a, const auto& b) { return rank(a) < rank(b); });

  records.erase(gateway_id(device));
  std::vector<ChildId> dropped;
  for (const ChildStatus& child : children) {
    const bool makes_room = child.presence == ChildPresence::unwatched && records.size() > crowded + dropped.size();
    if (child.presence != ChildPresence::gone && !makes_room) continue;
    for (ChildId& id : forget_child(session, {device, child.name}, now)) dropped.push_back(std::move(id));
    // Nothing of it need be remembered: if its old readings bring it back, it goes again for the same reason.
    session.run("UPDATE children SET heard_at = 0, gaps = '' WHERE device = ?1 AND child = ?2", {device, child.name});
  }
  return dropped;
}

std::vector<ChildId> forget_child(sql::Session& session, const ForgetNotice& notice, server::UnixMs now) {
  std::vector<ChildId> marked;
  session.query("UPDATE children SET is_ignored = ?3, left_at = ?4 WHERE device = ?1 AND child = ?2 RETURNING lane",
                {notice.device, notice.child, std::int64_t{notice.ignore ? 1 : 0}, notice.ignore ? 0 : now},
                [&](const sql::Row& row) {
                  marked.push_back({notice.device, notice.child, row.text(0)});
                });
  return marked;
}

}  // namespace larder::cli
