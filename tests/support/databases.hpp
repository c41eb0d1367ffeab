// A database of either kind as another program sees it, and those that earlier releases wrote.
#pragma once

#include <sqlite3.h>

#include <cstring>
#include <sstream>

#include "store/postgres_url.hpp"
#include "support/postgres.hpp"

namespace larder::test {

// As Postgres::ask(), for any value of --db.
inline std::string ask(const std::string& db, const std::string& sql) {
  if (cli::is_postgres_url(db)) return Postgres::ask(db, sql);
  sqlite3* opened = nullptr;
  sqlite3_open_v2(db.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> file(opened, sqlite3_close);
  const auto add_row = [](void* rows, int columns, char** values, char**) {
    std::string& text = *static_cast<std::string*>(rows);
    for (int i = 0; i < columns; ++i) text.append(i != 0 ? "|" : "\n").append(values[i] != nullptr ? values[i] : "");
    return 0;
  };
  std::string text;
  if (sqlite3_exec(opened, sql.c_str(), add_row, &text, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(opened));
  }
  return text.erase(0, 1);
}

// The value of --db for a copy of what `larder receive` made of fixtures/schema-VERSION.messages. 0.1.0 wrote schema 1.
// 0.2.0 wrote schema 2, exported it for a consumer, and pruned before 2025. `kind` is "sqlite" or "postgres", which
// goes on the shared server unless `server` is given.
inline std::string old_database(int version, const std::string& kind, const Scratch& folder,
                                Postgres* server = nullptr) {
  const std::filesystem::path fixtures = LARDER_SOURCE_DIR "/tests/server/fixtures";
  if (kind == "sqlite") {
    rig::write_file(folder.path() / "old.db", rig::read_file(fixtures / fmt::format("schema-{}.db", version)));
    return folder.path() / "old.db";
  }
  std::string url = (server != nullptr ? *server : Postgres::shared()).new_schema();
  std::istringstream dump(rig::read_file(fixtures / fmt::format("schema-{}.sql", version)));
  std::string sql;
  for (std::string line; std::getline(dump, line);) {
    // Without psql's own commands, and in our schema instead of `public`.
    if (line[0] == '\\' || line.find("search_path") != std::string::npos) continue;
    for (size_t at = 0; (at = line.find("public.")) != std::string::npos;) line.erase(at, std::strlen("public."));
    sql += line + '\n';
  }
  Postgres::ask(url, sql);
  return url;
}

inline std::string schema_1_database(const std::string& kind, const Scratch& folder, Postgres* server = nullptr) {
  return old_database(1, kind, folder, server);
}

}  // namespace larder::test
