#include "store/open_store.hpp"

#include <filesystem>

#include "common/failure.hpp"
#include "store/postgres_session.hpp"
#include "store/postgres_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"
#include "store/sqlite_file.hpp"
#include "store/sqlite_reserve.hpp"
#include "store/sqlite_store.hpp"

namespace larder::cli {
namespace {

// A mistyped URL, or libpq's other syntax, must not become a file's name, nor be repeated: it may hold a password.
std::string as_sqlite_path(const std::string& db) {
  const auto has = [&db](const char* text) { return db.find(text) != std::string::npos; };
  if (db.empty() || has("://") || has("postgres:") || has("postgresql:") || (has("password") && has("=")) ||
      has("dbname=")) {
    throw Failure(EX_USAGE, "--db must name an SQLite file, or begin with postgresql://");
  }
  return db;
}

std::unique_ptr<SqlStore> make_store(const std::string& db, Access access) {
  if (is_postgres_url(db)) return make_postgres_store(db, access);
  return make_sqlite_store(open_sqlite_file(as_sqlite_path(db), access));
}

}  // namespace

std::unique_ptr<SqlStore> open_store(const std::string& db, Access access) {
  std::unique_ptr<SqlStore> store = make_store(db, access);
  if (access != Access::read && !is_postgres_url(db)) keep_reserve(database_name(db));
  return store;
}

std::unique_ptr<SqlStore> open_existing_store(const std::string& db, std::string_view needed_by) {
  Snapshot(db).require_upgraded(needed_by);
  return make_store(db, Access::write);
}

std::unique_ptr<sql::Session> open_session(const std::string& db, Access access) {
  if (is_postgres_url(db)) return make_postgres_session(db, access);
  return make_sqlite_session(open_sqlite_file(as_sqlite_path(db), access));
}

std::string database_name(const std::string& db) {
  return is_postgres_url(db) ? shown_postgres_url(db) : std::filesystem::weakly_canonical(as_sqlite_path(db)).string();
}

}  // namespace larder::cli
