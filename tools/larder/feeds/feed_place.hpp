// A feed's row in the database: the cursor that it has reached, and which receiver publishes it. Receivers that share
// a database take turns, so that the feed is in order and each reading is in it once.
#pragma once

#include "store/cursor.hpp"
#include "store/sql_store.hpp"

namespace larder::cli {

// Each member is one transaction, and may throw server::StoreError.
class FeedPlace {
 public:
  FeedPlace(SqlStore& store, std::string topic, std::string receiver)
      : store_(store), topic_(std::move(topic)), receiver_(std::move(receiver)) {}

  // Does nothing if the feed exists.
  void create_at(Cursor cursor);
  // Moves the feed there, and takes it from whoever has it. False, with no change, if that was also the last replay.
  bool replay_after(Cursor cursor);
  void forget_replay();

  // Keeps the feed for a few seconds more, or takes it if its receiver has fallen silent. `reached` is recorded if the
  // feed was still ours. Returns the feed's cursor, or nothing if another receiver has it.
  std::optional<Cursor> hold(std::optional<Cursor> reached);
  // Lets another receiver go on at once.
  void release(Cursor reached);

 private:
  void change(const std::string& sql, sql::Values values);

  SqlStore& store_;
  std::string topic_;
  std::string receiver_;
};

}  // namespace larder::cli
