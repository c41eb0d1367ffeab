// Schema 3's views of losses and refusals with their times.
#pragma once

#include <string_view>

namespace larder::cli {

// The views date a hole as coverage/missing.cpp does. They read `timed_readings`, since that is pointed at the new
// table when PostgreSQL's `readings` is replaced by a partitioned one.
inline constexpr std::string_view hole_views = R"sql(
CREATE VIEW timed_losses AS
SELECT device, lane, stream, first_seq, last_seq, last_seq - first_seq + 1 AS count, reason, from_ts,
  CASE WHEN next_ts IS NULL OR declared_at BETWEEN coalesce(from_ts, 0) AND next_ts THEN declared_at ELSE next_ts END
    AS to_ts,
  declared_at
FROM (
  SELECT device, lane, stream, first_seq, last_seq, reason, nullif(declared_at, 0) AS declared_at,
    (SELECT ts FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
       AND r.seq < g.first_seq ORDER BY r.seq DESC LIMIT 1) AS from_ts,
    (SELECT ts FROM timed_readings r WHERE r.device = g.device AND r.lane = g.lane AND r.stream = g.stream
       AND r.seq > g.last_seq ORDER BY r.seq LIMIT 1) AS next_ts
  FROM spans g WHERE reason <> ''
) beside;

CREATE VIEW timed_refusals AS
SELECT device, lane, stream, after_seq, until_seq, count, cause,
  (SELECT ts FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
     AND r.seq <= f.after_seq ORDER BY r.seq DESC LIMIT 1) AS from_ts,
  coalesce((SELECT ts FROM timed_readings r WHERE r.device = f.device AND r.lane = f.lane AND r.stream = f.stream
              AND r.seq > f.until_seq ORDER BY r.seq LIMIT 1), reported_at) AS to_ts,
  reported_at
FROM refusals f;
)sql";

}  // namespace larder::cli
