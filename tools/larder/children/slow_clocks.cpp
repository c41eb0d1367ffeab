#include "children/slow_clocks.hpp"

#include <utility>

#include "status/wording.hpp"

namespace larder::cli {
namespace {

// How far back to look from a child's newest reading. Some of the readings there are its own, or have slow clocks too.
constexpr std::int64_t seqs_looked_back = 128;

using ChildEntries = std::vector<ChildRecords::value_type*>;

std::int64_t newest_seq_of(const ChildRecords::value_type* child) {
  return static_cast<std::int64_t>(child->second.newest.seq);
}

// The latest of a device's arrivals and hearings. Hearings are the later while the receiver's clock is behind.
struct LatestNews {
  server::UnixMs arrived_at = 0;
  server::UnixMs heard_at = 0;
};

// Most children are spared the query: they are not overdue, or their newest reading came when it was new.
bool may_have_slow_clock(const ChildRecord& record, const LatestNews& latest) {
  const server::UnixMs last = record.heard.last();
  const std::int64_t lead_ms = std::max<std::int64_t>(latest.heard_at - latest.arrived_at, 0);
  return latest.arrived_at + lead_ms - last > std::min(record.heard.allowed_silence_ms(), hour_ms) &&
         record.newest.received_at + lead_ms - last >= minute_ms;
}

// `children` are of one stream, in the order of their newest seqs.
void hear_after_neighbours(sql::Session& session, const ChildEntries& children) {
  struct Neighbour {
    std::int64_t seq;
    server::UnixMs ts;
    server::UnixMs received_at;
    bool has_stamp;
    std::string child;
  };
  std::vector<Neighbour> readings;
  const auto& [first_id, first] = *children.front();
  session.query(
      "SELECT seq, ts, received_at, coalesce(stamp, 0), coalesce(child, '') FROM readings "
      "WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND seq >= ?4 AND seq < ?5 ORDER BY seq",
      {first_id.device, first_id.lane, first.newest.stream, newest_seq_of(children.front()) - seqs_looked_back,
       newest_seq_of(children.back())},
      [&readings](const sql::Row& row) {
        readings.push_back({row.integer(0), row.integer(1), row.integer(2), row.integer(3) != 0, row.text(4)});
      });
  auto from = readings.begin();
  for (ChildRecords::value_type* child : children) {
    auto& [id, record] = *child;
    const std::int64_t seq = newest_seq_of(child);
    while (from != readings.end() && from->seq < seq - seqs_looked_back) ++from;
    server::UnixMs heard_at = 0;
    for (auto reading = from; reading != readings.end() && reading->seq < seq; ++reading) {
      // It was taken before the child's own reading, so it had been by the time that one arrived.
      const server::UnixMs arrived_by = std::min(reading->received_at, record.newest.received_at);
      if (reading->child != id.child)
        heard_at = std::max(heard_at, hearing_time(reading->ts, arrived_by, reading->has_stamp));
    }
    if (heard_at > record.heard.last()) record.heard = Hearings(heard_at, record.heard.gaps());
  }
}

}  // namespace

void allow_for_slow_clocks(sql::Session& session, ChildRecords& records) {
  std::map<std::string_view, LatestNews> latest;  // by device
  for (const auto& [id, record] : records) {
    LatestNews& news = latest[id.device];
    news = {std::max(news.arrived_at, record.newest.received_at), std::max(news.heard_at, record.heard.last())};
  }
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, ChildEntries> by_stream;
  for (ChildRecords::value_type& child : records) {
    const auto& [id, record] = child;
    if (may_have_slow_clock(record, latest[id.device]))
      by_stream[{id.device, id.lane, record.newest.stream}].push_back(&child);
  }
  // While a backlog drains, all of a gateway's children are overdue. Their seqs are close, so they share a query.
  for (auto& [stream, children] : by_stream) {
    std::sort(children.begin(), children.end(), [](auto* a, auto* b) { return newest_seq_of(a) < newest_seq_of(b); });
    ChildEntries close;
    for (ChildRecords::value_type* child : children) {
      if (!close.empty() && newest_seq_of(child) - newest_seq_of(close.back()) > seqs_looked_back)
        hear_after_neighbours(session, std::exchange(close, {}));
      close.push_back(child);
    }
    hear_after_neighbours(session, close);
  }
}

}  // namespace larder::cli
