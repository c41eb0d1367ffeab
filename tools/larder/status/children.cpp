#include "status/children.hpp"

#include "children/news.hpp"
#include "children/slow_clocks.hpp"
#include "status/order.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {

ChildRecords read_present_children(Snapshot& snapshot, server::UnixMs now) {
  if (snapshot.schema_version() < first_schema_with_children) return {};
  ChildRecords records = read_children(snapshot.session(), "");
  ChildNews news = read_child_news(snapshot.session(), now, std::numeric_limits<std::int64_t>::max());
  for (auto& [id, record] : news.records) records[id] = std::move(record);
  allow_for_slow_clocks(snapshot.session(), records);
  return records;
}

std::vector<ChildStatus> children_of(const DeviceStatus& status, const ChildRecords& records,
                                     std::int64_t stale_after_ms, server::UnixMs now) {
  GatewayView gateway{now, status.newest ? status.newest->ts : 0, status.is_present(), stale_after_ms};
  if (status.tally.pending != 0) {
    gateway.complete_until = status.backlog_may_be_older ? 0 : std::min(gateway.complete_until, status.backlog_since);
  }
  std::vector<ChildStatus> children = judge_children(records, status.device.id, gateway);
  std::sort(children.begin(), children.end(), [](const ChildStatus& a, const ChildStatus& b) {
    return a.presence != b.presence ? a.presence < b.presence : is_before_by_name(a.name, b.name);
  });
  while (!children.empty() && children.back().presence == ChildPresence::gone) children.pop_back();
  return children;
}

}  // namespace larder::cli
