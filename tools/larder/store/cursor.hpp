// A cursor is a reading's place in the order of commits. A reading gets one when it is stored, and a new one when it is
// corrected. No reading gets a lower cursor than one that a reader has seen, so the reader misses nothing by asking
// only for higher ones. The view `readings_by_cursor` has them. Losses and refusals get theirs from the same count: see
// missing.hpp.
#pragma once

#include <larder/server/model.hpp>

#include "store/sql.hpp"

namespace larder::cli {

class Snapshot;

using Cursor = std::int64_t;

inline constexpr std::int64_t first_schema_with_cursors = 2;

// New cursors start above this, which follows the clock. A plain count would go back when a backup is restored, and a
// consumer would then skip the readings that were given the same cursors again.
Cursor cursor_floor();
// The same in SQL, for rows that other programs write. `now_ms` is SQL for the Unix time in milliseconds.
std::string cursor_floor_in_sql(std::string_view now_ms);

// SQL for the column `replaced_ts` of a row that is being corrected, from its `list` and its `ts` until now. It is a
// JSON array of each `ts` that the row has had before. A consumer may hold any of them, as it sees only the last
// correction before it looks. The oldest go once there are about 100, or a device could make one row grow for ever.
std::string replaced_times_in_sql(std::string_view list, std::string_view ts);

// About when that cursor was given. For one that an upgrade gave, a time long ago.
server::UnixMs time_of_cursor(Cursor cursor);

// The highest of any reading that was pruned, or 0. `reader` is a Snapshot or a LastingReader.
template <typename Reader>
Cursor pruned_cursor(Reader& reader) {
  Cursor cursor = 0;
  reader.query("SELECT pruned_cursor FROM larder_schema", {},
               [&cursor](const sql::Row& row) { cursor = row.integer(0); });
  return cursor;
}

// The highest of any loss, refusal, or reading that is stored or was pruned; or 0.
Cursor newest_cursor(Snapshot& snapshot);

// Takes the cursor that the user gave for `option`. Throws Failure if it is none, or if new readings could get lower
// ones.
Cursor starting_cursor(Snapshot& snapshot, std::string_view option, const std::string& text);

}  // namespace larder::cli
