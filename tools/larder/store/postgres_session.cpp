#include "store/postgres_session.hpp"

#include <fmt/core.h>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "store/damage_watch.hpp"
#include "store/postgres_database.hpp"
#include "store/postgres_readings.hpp"
#include "store/postgres_url.hpp"

namespace larder::cli {
namespace {

class PostgresSession final : public sql::Session {
 public:
  PostgresSession(std::string url, Access access)
      : url_(std::move(url)), shown_(shown_postgres_url(url_)), access_(access) {
    if (access != Access::read) damage_.emplace(url_);
    try {
      connect();
    } catch (const postgres::Error& error) {
      if (!error.sqlstate().empty() || !postgres::is_up(url_)) throw;
      connect_or_fail();
    }
    if (access != Access::read) check_schema_row();
  }

  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit) override {
    use([&](postgres::Connection& db) { db.query(sql, values, visit); });
  }

  void run(const std::string& sql, sql::Values values) override {
    use([&](postgres::Connection& db) { db.send(sql, values); });
  }

  void plan_by_keys() override {
    use([](postgres::Connection& db) { db.configure(postgres_plan_by_keys); });
  }

  // The view is fixed by the first read.
  std::int64_t begin_reading() override {
    std::int64_t version = 0;
    begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", [&] { version = read_schema_version(*this); });
    return version;
  }

  // Each statement must see what the receiver that held the device before us has committed.
  void begin_writing() override {
    require_sound();
    begin("BEGIN ISOLATION LEVEL READ COMMITTED", [this] { check_schema_row(); });
  }

  void commit() override {
    finish("COMMIT");
    require_sound();
  }

  void rollback() noexcept override {
    try {
      if (db_) finish("ROLLBACK");
    } catch (const std::exception&) {
      db_.reset();  // which rolls back as well
    }
  }

 private:
  void connect() try { db_.emplace(open_postgres_database(url_, access_)); } catch (const postgres::Error& error) {
    look_for_damage(error);
    throw;
  }

  // The server is up. Unless it came up just now, it is our login that is wrong, and waiting would not help.
  void connect_or_fail() try { connect(); } catch (const postgres::Error& error) {
    throw Failure(EX_NOPERM, fmt::format("cannot open {}: {}", shown_, error.what()));
  }

  // Only here is a connection made, so that no transaction goes on without its first half. `sql` shares a round trip
  // with `first_query`.
  void begin(const std::string& sql, const std::function<void()>& first_query) {
    const auto start = [&] {
      run(sql, {});
      first_query();
    };
    try {
      if (db_) return start();
    } catch (const postgres::Error&) {
      db_.reset();  // the server restarted while we were idle, and that should cost no device its receipt
    }
    connect();
    start();
  }

  // In a transaction, this read also keeps an upgrade waiting until the end.
  void check_schema_row() {
    static const std::string sql =
        fmt::format("SELECT version, damage, ({}), awaits_copy FROM larder_schema", postgres_readings_are_equipped);
    query(sql, {}, [this](const sql::Row& row) {
      require_own_schema(row.integer(0), shown_);
      if (!row.is_null(1)) throw damage_failure(row.text(1));
      if (access_ != Access::copy) require_whole(row.integer(3), shown_);
      if (row.is_null(2)) throw postgres::Error("the table `readings` was replaced");  // connecting again equips it
    });
  }

  void finish(const std::string& sql) {
    use([&sql](postgres::Connection& db) {
      db.send(sql, {});
      db.sync();
    });
  }

  template <typename Work>
  void use(const Work& work) {
    if (!db_) throw postgres::Error("the connection to the database was lost");
    try {
      work(*db_);
    } catch (const postgres::Error& error) {
      db_.reset();
      look_for_damage(error);
      throw;
    } catch (...) {
      db_.reset();
      throw;
    }
  }

  void look_for_damage(const postgres::Error& error) {
    if (error.is_corruption()) DamageWatch::report(url_, error.what());
    require_sound();
  }

  // The record in the database stops the other receivers too, and this one if it is restarted.
  void require_sound() {
    const std::optional<std::string> sign = damage_ ? damage_->sign() : std::nullopt;
    if (!sign) return;
    try {
      postgres::Connection db(url_, Access::write);
      db.send("UPDATE larder_schema SET damage = ?1", {*sign});
      db.sync();
    } catch (const postgres::Error& error) {
      log_line(fmt::format("cannot record the damage for other receivers: {}", error.what()));
    }
    throw damage_failure(*sign);
  }

  [[nodiscard]] Failure damage_failure(const std::string& sign) const {
    return {EX_DATAERR, fmt::format("{} is damaged ({}), so no more receipts are sent. Restore a backup: devices then "
                                    "send again what it lacks. If a repair such as REINDEX lost no row, run "
                                    "UPDATE larder_schema SET damage = NULL",
                                    shown_, sign)};
  }

  std::string url_;
  std::string shown_;
  Access access_;
  std::optional<DamageWatch> damage_;  // a writer's
  std::optional<postgres::Connection> db_;
};

}  // namespace

std::unique_ptr<sql::Session> make_postgres_session(const std::string& url, Access access) {
  return std::make_unique<PostgresSession>(url, access);
}

}  // namespace larder::cli
