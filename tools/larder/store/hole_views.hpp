// Schema 3's views of losses and refusals with their times.
#pragma once

#include <string_view>

namespace larder::cli {

// The views date a hole as coverage/missing.cpp does. They read `timed_readings`, since that is pointed at the new
// table when PostgreSQL's `readings` is replaced by a partitioned one. The test against 9e18 keeps a sum from
// overflowing.
inline constexpr std::string_view hole_views = R"sql(
CREATE VIEW timed_losses AS
SELECT device, lane, stream, first_seq, last_seq, last_seq - first_seq + 1 AS count, reason,
  CASE WHEN next_ts IS NULL OR last_ts <= next_ts THEN last_ts END AS from_ts,
  CASE WHEN next_ts IS NOT NULL THEN
         CASE WHEN declared_at BETWEEN coalesce(last_ts, 0) AND next_ts THEN declared_at ELSE next_ts END
       WHEN next_journal_ts BETWEEN coalesce(last_ts, 0) AND coalesce(declared_at, next_journal_ts) THEN next_journal_ts
       ELSE declared_at END AS to_ts,
  declared_at
FROM (
  SELECT device, lane, stream, first_seq, last_seq, reason, nullif(declared_at, 0) AS declared_at,
    coalesce(
      (SELECT ts FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
         AND r.seq < g.first_seq AND r.seq >= g.first_seq - 200 AND time_quality = 'synced' ORDER BY r.seq DESC LIMIT 1),
      (SELECT ts FROM (SELECT ts, seq, time_quality
         FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
         AND r.seq < g.first_seq ORDER BY r.seq DESC LIMIT 200) nearby
       ORDER BY time_quality = 'received', seq DESC LIMIT 1)) AS last_ts,
    coalesce(
      (SELECT ts FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
         AND r.seq > g.last_seq AND r.seq <= CASE WHEN g.last_seq < 9e18 THEN g.last_seq + 200 END
         AND time_quality = 'synced' ORDER BY r.seq LIMIT 1),
      (SELECT ts FROM (SELECT ts, seq, time_quality
         FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
         AND r.seq > g.last_seq ORDER BY r.seq LIMIT 200) nearby
       ORDER BY time_quality = 'received', seq LIMIT 1)) AS next_ts,
    (SELECT min((SELECT ts FROM timed_readings r WHERE r.device = t.device AND r.lane = t.lane AND r.stream = t.stream
                 ORDER BY r.seq LIMIT 1))
     FROM streams s JOIN streams t ON t.device = s.device AND t.lane = s.lane AND t.stream <> s.stream
     WHERE g.reason = 'abandoned' AND s.device = g.device AND s.lane = g.lane AND s.stream = g.stream
       AND t.last_heard >= s.last_heard) AS next_journal_ts
  FROM spans g WHERE reason <> ''
) beside;

CREATE VIEW timed_refusals AS
SELECT device, lane, stream, after_seq, until_seq, count, cause,
  CASE WHEN next_ts IS NULL OR last_ts <= next_ts THEN last_ts END AS from_ts,
  coalesce(next_ts, reported_at) AS to_ts, reported_at
FROM (
  SELECT device, lane, stream, after_seq, until_seq, count, cause, reported_at,
    coalesce(
      (SELECT ts FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
         AND r.seq <= f.after_seq AND r.seq > f.after_seq - 200 AND time_quality = 'synced' ORDER BY r.seq DESC LIMIT 1),
      (SELECT ts FROM (SELECT ts, seq, time_quality
         FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
         AND r.seq <= f.after_seq ORDER BY r.seq DESC LIMIT 200) nearby
       ORDER BY time_quality = 'received', seq DESC LIMIT 1)) AS last_ts,
    coalesce(
      (SELECT ts FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
         AND r.seq > f.until_seq AND r.seq <= CASE WHEN f.until_seq < 9e18 THEN f.until_seq + 200 END
         AND time_quality = 'synced' ORDER BY r.seq LIMIT 1),
      (SELECT ts FROM (SELECT ts, seq, time_quality
         FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
         AND r.seq > f.until_seq ORDER BY r.seq LIMIT 200) nearby
       ORDER BY time_quality = 'received', seq LIMIT 1)) AS next_ts
  FROM refusals f
) beside;
)sql";

}  // namespace larder::cli
