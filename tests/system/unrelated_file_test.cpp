// A slip in --journal or --db must not cost the user a file.
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

const auto unrelated_kinds = {"a note", "readings", "a large binary", "another program's database"};

void make_unrelated_file(const std::filesystem::path& file, const std::string& kind) {
  if (kind == "a note") {
    rig::write_file(file, "x");
  } else if (kind == "readings") {
    rig::write_file(file, numbered_reading(1) + '\n' + numbered_reading(2) + '\n');
  } else if (kind == "a large binary") {
    // As large as a journal, and blank but for a few bytes in the middle.
    std::string bytes(size_t{16} << 20, '\0');
    rig::write_file(file, bytes.replace(9'000'001, 8, "precious"));
  } else {
    rig::Database other(file, true);
    other.run("CREATE TABLE readings (note TEXT)");
    other.run("INSERT INTO readings VALUES ('precious')");
  }
}

void require_refused_and_unchanged(TestRig& rig, const std::filesystem::path& file, std::vector<std::string> command) {
  const std::string before = rig::read_file(file);
  const Finished finished = rig.run(std::move(command));
  CAPTURE(finished.log);
  REQUIRE(finished.status == 65);
  REQUIRE(finished.log.find(file.filename()) != std::string::npos);
  const bool unchanged = rig::read_file(file) == before;
  REQUIRE(unchanged);
}

}  // namespace

TEST_CASE("send refuses a --journal that is an unrelated file, and leaves it unchanged") {
  for (const char* kind : unrelated_kinds) {
    CAPTURE(kind);
    TestRig rig;
    make_unrelated_file(rig.journal(), kind);
    require_refused_and_unchanged(rig, rig.journal(), rig.send_command({"--timeout", "1"}));
  }
}

TEST_CASE("receive and status refuse a --db that is an unrelated file, and leave it unchanged") {
  for (const char* kind : unrelated_kinds) {
    CAPTURE(kind);
    TestRig rig;
    const std::filesystem::path db = rig.layout().database;
    make_unrelated_file(db, kind);
    require_refused_and_unchanged(rig, db, {LARDER_PROGRAM, "receive", "--broker", rig.broker().url(), "--db", db});
    require_refused_and_unchanged(rig, db, {LARDER_PROGRAM, "status", "--db", db});
  }
}

}  // namespace larder::test
