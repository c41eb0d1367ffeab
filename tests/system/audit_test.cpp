// The audit is what every other test here, and the demo, believe. So it must be able to fail.
#include "support/test_rig.hpp"

namespace larder::test {

TEST_CASE("the audit tells each way in which a database can differ from the input") {
  rig::Database db(":memory:", true);
  db.run("CREATE TABLE readings (stream, seq, ts, received_at, payload)");
  db.run("CREATE TABLE losses (stream, first_seq, last_seq)");
  db.run("CREATE TABLE conflicts (stream, seq)");
  db.run(R"(INSERT INTO readings VALUES ('a', 1, 1700000000000, 1800000000000, '{"n":9007199254740993}'))");
  const rig::Accepted accepted{{1, R"({"ts":1700000000000,"values":{"n":9007199254740993}})"}};
  REQUIRE(rig::audit(db, accepted).exact());

  const auto require_found = [&](const std::vector<std::string>& damage, size_t rig::Audit::*count) {
    CAPTURE(damage);
    db.run("BEGIN");
    for (const std::string& statement : damage) db.run(statement);
    const rig::Audit audit = rig::audit(db, accepted);
    REQUIRE(audit.*count == 1);
    REQUIRE(!audit.exact());
    db.run("ROLLBACK");
  };
  require_found({"UPDATE readings SET ts = ts + 1"}, &rig::Audit::altered);
  require_found({R"(UPDATE readings SET payload = '{"n":9007199254740992.0}')"}, &rig::Audit::altered);
  require_found({"DELETE FROM readings"}, &rig::Audit::missing);
  require_found({"DELETE FROM readings", "INSERT INTO losses VALUES ('a', 1, 1)"}, &rig::Audit::lost);
  require_found({"INSERT INTO readings SELECT * FROM readings"}, &rig::Audit::surplus);
  require_found({"INSERT INTO readings SELECT stream, 2, ts, received_at, payload FROM readings"},
                &rig::Audit::surplus);
  require_found({"INSERT INTO conflicts VALUES ('a', 1)"}, &rig::Audit::conflicts);
}

}  // namespace larder::test
