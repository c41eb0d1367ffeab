#include "store/sqlite_store.hpp"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <unordered_map>
#include <utility>

#include "common/failure.hpp"
#include "store/cursor.hpp"
#include "store/sqlite_damage.hpp"
#include "store/sqlite_readings.hpp"
#include "store/sqlite_reserve.hpp"

namespace larder::cli {
namespace {

class SqliteSession final : public sql::Session {
 public:
  explicit SqliteSession(sqlite::Connection db) : db_(std::move(db)), file_(db_.file()) {
    if (db_.is_immutable()) written_at_ = last_write();
    if (db_.integer("PRAGMA query_only") == 0) guard_.emplace(file_);
  }

  ~SqliteSession() override {
    try {
      require_sound();
      // SQLite would leave our log behind, and later apply it to whichever file now has the name.
      if (file_has_moved())
        sqlite3_wal_checkpoint_v2(db_.handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    } catch (const std::exception&) {
      db_.keep_wal_apart(true);  // it may belong to other contents than the file now has
    }
  }

  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit) override {
    use(sql, [&](sqlite::Statement& statement) {
      for (sqlite::Rows rows = statement.query(values); rows.next();) visit(rows);
    });
    if (written_at_ && *written_at_ != last_write()) {
      throw server::StoreError("a receiver started and changed it while it was being read; try again");
    }
  }

  void run(const std::string& sql, sql::Values values) override {
    use(sql, [&values](sqlite::Statement& statement) { statement.query(values).next(); });
  }

  // SQLite follows a key wherever there is one.
  void plan_by_keys() override {}

  // The view is fixed by the first read.
  std::int64_t begin_reading() override {
    run("BEGIN", {});
    return read_schema_version(*this);
  }

  void begin_writing() override {
    require_sound();
    run("BEGIN IMMEDIATE", {});
    require_own_schema(read_schema_version(*this), file_);
    query("SELECT awaits_copy FROM larder_schema", {},
          [this](const sql::Row& row) { require_whole(row.integer(0), file_); });
    run("UPDATE larder_counters SET commits = commits + 1, cursor = max(cursor, ?1)", {cursor_floor()});
  }

  void commit() override {
    run("COMMIT", {});
    // SQLite goes on writing to a file that has lost its name or its contents, and receipts for those rows would be
    // false.
    if (file_has_moved()) throw Failure(EX_IOERR, "the database file was deleted, moved or replaced while in use");
    if (log_has_moved()) throw Failure(EX_IOERR, file_ + "-wal was deleted while in use; it holds the newest commits");
    require_sound();
  }

  void rollback() noexcept override {
    // It fails, harmlessly, where the error that led here has already ended the transaction.
    sqlite3_exec(db_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
    // SQLite starts its log afresh only at a size that a full disk may never let it reach.
    if (std::exchange(has_met_full_disk_, false)) sqlite3_wal_checkpoint(db_.handle(), "main");
  }

  // Calls `work` with the prepared statement. An error that comes of damage ends a receiver.
  template <typename Work>
  void use(const std::string& sql, const Work& work) try {
    work(statements_.try_emplace(sql, db_, sql).first->second);
  } catch (const sqlite::Error& error) {
    require_sound();
    has_met_full_disk_ = guard_ && error.is_disk_full();
    throw;
  }

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] bool changed_a_row() const { return sqlite3_changes(db_.handle()) != 0; }

 private:
  void require_sound() {
    if (guard_) guard_->require_sound();
  }

  [[nodiscard]] std::filesystem::file_time_type last_write() const {
    std::error_code gone;
    return std::filesystem::last_write_time(file_, gone);
  }

  [[nodiscard]] bool file_has_moved() const {
    int moved = 0;
    sqlite3_file_control(db_.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
  }

  // Commits go to the log first. One that has lost its name is merged when we close, but would not outlast a crash.
  bool log_has_moved() {
    struct stat log {};
    const bool exists = ::stat((file_ + "-wal").c_str(), &log) == 0;
    if (exists && !log_inode_) log_inode_ = log.st_ino;
    return guard_ && (!exists || log.st_ino != log_inode_);
  }

  std::optional<SqliteDamageGuard> guard_;  // a writer's; it must outlive the connection
  sqlite::Connection db_;
  std::string file_;
  std::optional<std::filesystem::file_time_type> written_at_;  // if no lock protects our reads
  std::optional<ino_t> log_inode_;
  bool has_met_full_disk_ = false;
  std::unordered_map<std::string, sqlite::Statement> statements_;
};

// A writing transaction has the whole file, so holding a row is only reading it.
class SqliteStore final : public SqlStore {
 public:
  explicit SqliteStore(sqlite::Connection db) : SqlStore(std::make_unique<SqliteSession>(std::move(db))) {}

  // All who write to one file run under one kernel, though their containers may differ in host name and path.
  std::string instance() override {
    struct stat file {};
    if (::stat(static_cast<SqliteSession&>(session()).file().c_str(), &file) != 0) {
      throw server::StoreError("the database file is gone");
    }
    std::string boot_id;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
    return fmt::format("{} {} {}", boot_id, file.st_dev, file.st_ino);
  }

  server::Device hold_device(const std::string& id) override {
    static const std::string sql = rows::select(rows::devices, "WHERE device = ?1");
    return find(sql, {id}, rows::device_in).value_or(server::Device{id});
  }

  server::Listening hold_listening() override {
    return find(rows::select(rows::listening, ""), {}, rows::listening_in).value_or(server::Listening());
  }

  std::vector<size_t> insert_readings(const Key& key, const std::vector<server::Reading>& readings) override {
    static const std::string sql = sqlite_insert_reading;
    if (readings.empty()) return {};
    const std::int64_t stream_id = id_of(key);
    Cursor cursor = last_cursor();
    auto& file = static_cast<SqliteSession&>(session());
    std::vector<size_t> taken;
    file.use(sql, [&](sqlite::Statement& insert) {
      for (size_t i = 0; i < readings.size(); ++i) {
        insert_sqlite_reading(insert, ++cursor, stream_id, readings[i]);
        if (!file.changed_a_row()) taken.push_back(i);
      }
    });
    file.run("UPDATE larder_counters SET cursor = ?1", {cursor});
    return taken;
  }

  void update_time(const Key& key, const server::Reading& reading) override {
    const Cursor cursor = last_cursor() + 1;
    update_sqlite_time(session(), cursor, id_of(key), reading);
    session().run("UPDATE larder_counters SET cursor = ?1", {cursor});
  }

  void delete_readings(const Key& key, server::Range seqs, PruneLimits limits, const sql::Visitor& visit) override {
    delete_within(fmt::format("DELETE FROM larder_readings WHERE stream_id = ({})", select_id), key, seqs, limits,
                  visit);
  }

  void erase_readings(const std::string& device) override {
    session().run(
        "DELETE FROM larder_readings WHERE stream_id IN (SELECT stream_id FROM larder_stream_ids WHERE device = ?1)",
        {device});
    session().run("DELETE FROM larder_stream_ids WHERE device = ?1", {device});
  }

  void make_room() override {
    release_reserve(static_cast<SqliteSession&>(session()).file());
    session().run("PRAGMA temp_store = MEMORY", {});  // temporary files may be on the same disk
    if (find("PRAGMA wal_checkpoint(TRUNCATE)", {}, first_integer) != 0) {
      throw server::StoreError("the disk is full, and a long query or transaction keeps the log from being reused");
    }
  }

 private:
  static constexpr const char* select_id =
      "SELECT stream_id FROM larder_stream_ids WHERE device = ?1 AND lane = ?2 AND stream = ?3";

  static std::int64_t first_integer(const sql::Row& row) { return row.integer(0); }

  std::string_view take_cursor() override {
    session().run("UPDATE larder_counters SET cursor = cursor + 1", {});
    return "(SELECT cursor FROM larder_counters)";
  }

  Cursor last_cursor() { return find("SELECT cursor FROM larder_counters", {}, first_integer).value_or(0); }

  std::int64_t id_of(const Key& key) {
    static const std::string sql = select_id;
    const sql::Values names{key.device, key.lane, key.stream};
    for (;;) {
      if (const std::optional<std::int64_t> id = find(sql, names, first_integer)) return *id;
      session().run(sqlite_insert_stream, names);
    }
  }
};

}  // namespace

std::unique_ptr<sql::Session> make_sqlite_session(sqlite::Connection db) {
  return std::make_unique<SqliteSession>(std::move(db));
}

std::unique_ptr<SqlStore> make_sqlite_store(sqlite::Connection db) {
  return std::make_unique<SqliteStore>(std::move(db));
}

}  // namespace larder::cli
