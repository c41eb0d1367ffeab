#include "store/open_store.hpp"

#include "common/failure.hpp"
#include "store/sqlite_file.hpp"
#include "store/sqlite_store.hpp"

namespace larder::cli {

std::unique_ptr<server::Store> open_store(const std::string& db, Access access) {
  // A URL is not repeated in the message: it may hold a password.
  if (db.empty() || db.find("://") != std::string::npos) throw Failure(EX_USAGE, "--db must name an SQLite file");
  return make_sqlite_store(open_sqlite_file(db, access));
}

std::unique_ptr<sql::Session> open_session(const std::string& db, Access access) {
  return make_sqlite_session(open_sqlite_file(db, access));
}

}  // namespace larder::cli
