#include "feeds/feed_place.hpp"

#include "export/times.hpp"

namespace larder::cli {
namespace {

constexpr std::int64_t feed_hold_ms = 10'000;

}  // namespace

void FeedPlace::create_at(Cursor cursor) {
  change("INSERT INTO larder_feeds VALUES (?1, ?2, '', 0, NULL) ON CONFLICT DO NOTHING", {topic_, cursor});
}

bool FeedPlace::replay_after(Cursor cursor) {
  bool is_new = false;
  server::Transaction transaction(store_);
  store_.session().query(
      "UPDATE larder_feeds SET cursor = ?2, replayed_after = ?2, holder = ?3, held_until = ?4 "
      "WHERE topic = ?1 AND coalesce(replayed_after, -1) <> ?2 RETURNING 1",
      {topic_, cursor, receiver_, wall_clock_ms() + feed_hold_ms}, [&is_new](const sql::Row&) { is_new = true; });
  transaction.commit();
  return is_new;
}

void FeedPlace::forget_replay() { change("UPDATE larder_feeds SET replayed_after = NULL WHERE topic = ?1", {topic_}); }

std::optional<Cursor> FeedPlace::hold(std::optional<Cursor> reached) {
  // A hold that ends far ahead was made by a wrong clock.
  static const std::string sql =
      "UPDATE larder_feeds SET cursor = CASE WHEN holder = ?2 THEN coalesce(?3, cursor) ELSE cursor END, "
      "holder = ?2, held_until = ?4 + ?5 "
      "WHERE topic = ?1 AND (holder = ?2 OR held_until NOT BETWEEN ?4 AND ?4 + 2 * ?5) RETURNING cursor";
  std::optional<Cursor> cursor;
  server::Transaction transaction(store_);
  store_.session().query(sql, {topic_, receiver_, sql::or_null(reached), wall_clock_ms(), feed_hold_ms},
                         [&cursor](const sql::Row& row) { cursor = row.integer(0); });
  transaction.commit();
  return cursor;
}

void FeedPlace::release(Cursor reached) {
  change("UPDATE larder_feeds SET cursor = ?2, held_until = 0 WHERE topic = ?1 AND holder = ?3",
         {topic_, reached, receiver_});
}

void FeedPlace::change(const std::string& sql, sql::Values values) {
  server::Transaction transaction(store_);
  store_.session().run(sql, values);
  transaction.commit();
}

}  // namespace larder::cli
