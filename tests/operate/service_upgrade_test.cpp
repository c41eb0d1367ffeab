// What the shipped service does when it starts on a database of the previous release.
#include "support/databases.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

// The unit's ExecStart as the shell runs it, up to the login, which the test's broker does not need.
// With an empty IFS, the shell keeps each variable as one argument, as systemd does.
std::vector<std::string> service_command(TestRig& rig, const std::string& db) {
  const std::string unit = rig::read_file(LARDER_SOURCE_DIR "/deploy/larder-receive.service");
  const std::string start = "\nExecStart=larder";
  const size_t options = unit.find(start) + start.size();
  const std::string script =
      R"(IFS=; LARDER_BROKER=$1 LARDER_DB=$2; exec "$0")" + unit.substr(options, unit.find('\\', options) - options);
  return {"/bin/sh", "-c", script, LARDER_PROGRAM, rig.broker().url(), db};
}

}  // namespace

TEST_CASE("the service upgrades SQLite after a backup of its own") {
  TestRig rig;
  rig.broker().start();
  const Scratch folder;
  const std::string db = schema_1_database("sqlite", folder);
  rig::Child(rig.path(), "service", service_command(rig, db)).await_log("subscribed to");
  CHECK(ask(db + ".schema-1.backup", "SELECT version FROM larder_schema") == "1");
}

TEST_CASE("the service leaves PostgreSQL as it is until the operator has upgraded it") {
  TestRig rig;
  rig.broker().start();
  const Scratch folder;
  const std::string db = schema_1_database("postgres", folder);
  rig::Child held(rig.path(), "held", service_command(rig, db));
  held.await_log("pg_dump");
  CHECK(held.wait() == 78);
  CHECK(rig.run({LARDER_PROGRAM, "upgrade", "--db", db}).status == 78);
  CHECK(ask(db, "SELECT version FROM larder_schema") == "1");

  CHECK(rig.run({LARDER_PROGRAM, "upgrade", "--db", db, "--no-backup"}).status == 0);
  for (const std::string& usable : {db, Postgres::shared().new_schema()}) {
    rig::Child(rig.path(), "service", service_command(rig, usable)).await_log("subscribed to");
  }
}

TEST_CASE("larder upgrade backs SQLite up unless told not to, and creates no database") {
  TestRig rig;
  const Scratch folder;
  const std::string db = schema_1_database("sqlite", folder);
  const bool backs_up = GENERATE(true, false);
  std::vector<std::string> command{LARDER_PROGRAM, "upgrade", "--db", db};
  if (!backs_up) command.emplace_back("--no-backup");
  CHECK(rig.run(command).status == 0);
  CHECK(ask(db, "SELECT version FROM larder_schema") == "3");
  CHECK(std::filesystem::exists(db + ".schema-1.backup") == backs_up);
  CHECK(rig.run({LARDER_PROGRAM, "upgrade", "--db", "absent.db"}).status == 66);
}

}  // namespace larder::test
