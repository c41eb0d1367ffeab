// The table `missing_by_cursor`: losses and refusals as feeds carry them.
//
// `spans` cannot serve a feed, since a loss that merges or splits leaves no row behind there, and a consumer would
// never hear that it has gone. So here a loss is known by its first seq, and keeps its row for good: its count falls to
// 0. A row gets a new cursor at each change, and a consumer that upserts by `id` ends with what `losses` and `refusals`
// have.
#pragma once

#include "store/rows.hpp"

namespace larder::cli {

inline constexpr std::int64_t first_schema_with_missing = 3;

struct Missing {
  std::string id;    // within its stream
  std::string kind;  // "loss" or "refusal"
  std::string reason;
  server::Range seqs;  // for a refusal, the stream's newest seq when the first and the last reading were refused
  std::int64_t count = 0;
  server::UnixMs reported_at = 0;  // when the row was made. It never changes, so it can be a point's time
};

// In both, `cursor` is SQL for a new one, and ?1 to ?3 are the stream. This takes the first and last seq, the reason
// and the time.
std::string put_missing_loss(std::string_view cursor);
// This takes the rest of the key of a row in `refusals`. It changes nothing if that row is as it was.
std::string put_missing_refusal(std::string_view cursor);

// A query for the table's rows in a database of schema 2, which lacks it. Their cursors follow all of the readings'.
std::string missing_rows_of_schema_2();

}  // namespace larder::cli
