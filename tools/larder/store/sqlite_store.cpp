#include "store/sqlite_store.hpp"

#include <sqlite3.h>

#include <utility>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

using server::Reading;
using server::Seq;
using server::Span;
using server::Stream;
using server::StreamKey;

class SqliteStore final : public server::Store {
 public:
  explicit SqliteStore(sqlite::Connection db) : db_(std::move(db)) {}

  // SQLite would leave our log behind, and later apply it to whichever file now has the name.
  ~SqliteStore() override {
    if (file_has_moved()) sqlite3_wal_checkpoint_v2(db_.handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  }

  void scan(const SpanVisitor& visit) override {
    for (sqlite::Rows rows = scan_.query(); rows.next();) visit(stream_in(rows), span_in(rows, 10));
  }

  void begin() override { db_.execute("BEGIN IMMEDIATE"); }

  void commit() override {
    db_.execute("COMMIT");
    // SQLite goes on writing to a file that has lost its name, and receipts for those rows would be false.
    if (file_has_moved()) throw Failure(EX_IOERR, "the database file was deleted, moved or replaced while in use");
  }

  // It fails, harmlessly, where the error that led here has already ended the transaction.
  void rollback() noexcept override { sqlite3_exec(db_.handle(), "ROLLBACK", nullptr, nullptr, nullptr); }

  std::optional<Stream> find_stream(const StreamKey& key) override {
    sqlite::Rows rows = query(find_stream_, key);
    return rows.next() ? std::optional(stream_in(rows)) : std::nullopt;
  }

  std::optional<Stream> find_current_stream(const StreamKey& key) override {
    sqlite::Rows rows = find_current_stream_.query(key.device, key.lane);
    return rows.next() ? std::optional(stream_in(rows)) : std::nullopt;
  }

  void put_stream(const Stream& stream) override {
    run(put_stream_, stream.key, stream.head, stream.through, stream.current ? 1 : 0, stream.last_heard,
        stream.returned_at, stream.duplicates, stream.conflicts);
  }

  std::vector<size_t> insert_readings(const StreamKey& key, const std::vector<Reading>& readings) override {
    std::vector<size_t> taken;
    for (size_t i = 0; i < readings.size(); ++i) {
      write(insert_reading_, key, readings[i]);
      if (sqlite3_changes(db_.handle()) == 0) taken.push_back(i);
    }
    return taken;
  }

  std::optional<Reading> find_reading(const StreamKey& key, Seq seq) override {
    sqlite::Rows rows = query(find_reading_, key, seq);
    return rows.next() ? std::optional(reading_in(rows)) : std::nullopt;
  }

  void update_reading(const StreamKey& key, const Reading& reading) override { write(update_reading_, key, reading); }

  std::vector<Reading> recent_conflicts(const StreamKey& key, Seq seq, size_t limit) override {
    std::vector<Reading> found;
    sqlite::Rows rows = query(recent_conflicts_, key, seq, static_cast<std::int64_t>(limit));
    while (rows.next()) found.push_back(reading_in(rows));
    return found;
  }

  void add_conflict(const StreamKey& key, const Reading& reading) override { write(add_conflict_, key, reading); }

  void add_rejection(const StreamKey& key, const server::Rejection& rejection) override {
    run(add_rejection_, key, rejection.seq, rejection.received_at, rejection.problem, rejection.record);
  }

  std::optional<Span> next_span(const StreamKey& key, Seq seq) override {
    sqlite::Rows rows = query(next_span_, key, seq);
    return rows.next() ? std::optional(span_in(rows, 0)) : std::nullopt;
  }

  void put_span(const StreamKey& key, const Span& span) override {
    run(put_span_, key, span.range.first, span.range.last, span.reason);
  }

  void erase_span(const StreamKey& key, Seq last) override { run(erase_span_, key, last); }

 private:
  [[nodiscard]] bool file_has_moved() const {
    int moved = 0;
    sqlite3_file_control(db_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
  }

  template <typename... Rest>
  static sqlite::Rows query(sqlite::Statement& statement, const StreamKey& key, const Rest&... rest) {
    return statement.query(key.device, key.lane, key.stream, rest...);
  }

  template <typename... Rest>
  static void run(sqlite::Statement& statement, const StreamKey& key, const Rest&... rest) {
    query(statement, key, rest...).next();
  }

  static void write(sqlite::Statement& statement, const StreamKey& key, const Reading& reading) {
    run(statement, key, reading.seq, reading.ts, name_of(reading.time_quality), reading.received_at, reading.payload);
  }

  static Stream stream_in(const sqlite::Rows& row) {
    return {{row.text(0), row.text(1), row.text(2)},
            row.integer(3),
            row.integer(4),
            row.integer(5) != 0,
            row.integer(6),
            row.integer(7),
            row.integer(8),
            row.integer(9)};
  }

  static Reading reading_in(const sqlite::Rows& row) {
    return {row.integer(0), row.integer(1), server::time_quality_named(row.text(2)), row.integer(3), row.text(4)};
  }

  static Span span_in(const sqlite::Rows& row, int column) {
    return {{row.integer(column), row.integer(column + 1)}, row.text(column + 2)};
  }

  const std::string key_ = "device, lane, stream";
  const std::string where_key_ = " WHERE device = ?1 AND lane = ?2 AND stream = ?3";
  const std::string stream_ = key_ + ", head, through, is_current, last_heard, returned_at, duplicates, conflicts";
  const std::string reading_ = "seq, ts, time_quality, received_at, payload";
  const std::string span_ = "first_seq, last_seq, reason";
  const std::string new_reading_ = " (" + key_ + ", " + reading_ + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

  sqlite::Connection db_;
  sqlite::Statement scan_{db_, "SELECT " + stream_ + ", " + span_ + " FROM streams JOIN spans USING (" + key_ + ")"};
  sqlite::Statement find_stream_{db_, "SELECT " + stream_ + " FROM streams" + where_key_};
  sqlite::Statement find_current_stream_{
      db_, "SELECT " + stream_ + " FROM streams WHERE device = ? AND lane = ? AND is_current"};
  sqlite::Statement put_stream_{db_, "REPLACE INTO streams (" + stream_ + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"};
  sqlite::Statement insert_reading_{db_, "INSERT INTO readings" + new_reading_ + " ON CONFLICT DO NOTHING"};
  sqlite::Statement find_reading_{db_, "SELECT " + reading_ + " FROM readings" + where_key_ + " AND seq = ?4"};
  sqlite::Statement update_reading_{
      db_,
      "UPDATE readings SET ts = ?5, time_quality = ?6, received_at = ?7, payload = ?8" + where_key_ + " AND seq = ?4"};
  sqlite::Statement recent_conflicts_{
      db_, "SELECT " + reading_ + " FROM conflicts" + where_key_ + " AND seq = ?4 ORDER BY rowid DESC LIMIT ?5"};
  sqlite::Statement add_conflict_{db_, "INSERT INTO conflicts" + new_reading_};
  sqlite::Statement add_rejection_{db_, "INSERT INTO rejections (" + key_ + ", seq, received_at, problem, record)" +
                                            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"};
  sqlite::Statement next_span_{
      db_, "SELECT " + span_ + " FROM spans" + where_key_ + " AND last_seq >= ?4 ORDER BY last_seq LIMIT 1"};
  sqlite::Statement put_span_{db_, "REPLACE INTO spans (" + key_ + ", " + span_ + ") VALUES (?, ?, ?, ?, ?, ?)"};
  sqlite::Statement erase_span_{db_, "DELETE FROM spans" + where_key_ + " AND last_seq = ?4"};
};

}  // namespace

std::unique_ptr<server::Store> make_sqlite_store(sqlite::Connection db) {
  return std::make_unique<SqliteStore>(std::move(db));
}

}  // namespace larder::cli
