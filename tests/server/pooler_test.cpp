// PostgreSQL behind a real pgbouncer.
#include "bench.hpp"
#include "common/failure.hpp"
#include "store/changes.hpp"

namespace larder::server::test {

TEST_CASE("behind pgbouncer in transaction mode, receivers and readers share a session and leave nothing in it") {
  std::string program;
  try {
    program = rig::find_program("pgbouncer");
  } catch (const cli::Failure&) {
    WARN("SKIPPED: pgbouncer is not installed");
    return;
  }
  Postgres& server = Postgres::shared();
  ask(server.url(), "CREATE DATABASE pooled");
  const std::filesystem::path sockets = server.data_folder().parent_path();
  rig::write_file(sockets / "users", "\"admin\" \"\"\n");
  rig::write_file(sockets / "pooler.ini", fmt::format(R"([databases]
pooled = host='{0}' port=5432
[pgbouncer]
unix_socket_dir = {0}
listen_port = 6432
auth_type = trust
auth_file = users
pool_mode = transaction
default_pool_size = 1
{1})",
                                                      sockets.string(), ::geteuid() == 0 ? "user = nobody\n" : ""));
  rig::Child pooler(sockets, "pooler", {program, "pooler.ini"});
  pooler.await_log("process up");
  const std::string url = server.url("pooled") + "&port=6432";

  const std::array stores{cli::open_store(url, cli::Access::write), cli::open_store(url, cli::Access::write)};
  cli::Changes changes(url);
  for (Seq seq = 1; seq <= 4; ++seq) {
    const Outcome outcome = Receiver(*stores.at(seq == 2 ? 1 : 0)).handle({readings(seq, seq).message()}, noon);
    CHECK(outcome.store_error.value_or("").empty());
    CHECK(changes.after(0).size() == static_cast<size_t>(seq));
  }

  // A receipt depends on this setting, so each transaction must have it, whatever the session has.
  ask(url, "SET synchronous_commit = off");
  std::string setting;
  Transaction transaction(*stores[0]);
  stores[0]->session().query("SHOW synchronous_commit", {}, [&](const cli::sql::Row& row) { setting = row.text(0); });
  transaction.commit();
  CHECK(setting == "on");
  CHECK(ask(url,
            "SELECT current_setting('enable_seqscan'), current_setting('lock_timeout'), count(*) "
            "FROM pg_prepared_statements") == "on|0|0");
}

}  // namespace larder::server::test
