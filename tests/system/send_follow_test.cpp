// `larder send --follow`, through kills and beside other runs. tests/send has each kind of rotation.
#include "system/send_lines.hpp"

namespace larder::test {

TEST_CASE("a followed log is sent once through kills and rotations, by the journal's holder or by a guest") {
  constexpr size_t rounds = 6;
  constexpr size_t each = 400;
  const bool is_guest = GENERATE(false, true);
  TestRig rig;
  rig.start_backend();
  if (is_guest) rig.start_sender().await_log("journal:");
  const std::filesystem::path log = rig.path() / "sensors";
  const std::vector<std::string> command = rig.send_command({"--follow", "sensors", "--echo"});
  for (size_t round = 0; round < rounds; ++round) {
    add_to_file(log, numbered_lines(round * each + 1, (round + 1) * each));
    rig::Child follower(rig.path(), "follower", command);
    REQUIRE(rig::eventually([&] { return !follower.output().empty(); }));
    follower.kill();
    const std::filesystem::path rotated = rig.path() / fmt::format("sensors-2026030{}", round);
    if (round % 3 == 0) std::filesystem::rename(log, rotated);
    if (round % 3 == 1 && std::filesystem::copy_file(log, rotated)) std::filesystem::resize_file(log, 0);
  }
  rig::Child follower(rig.path(), "follower", command);
  add_to_file(log, numbered_lines(rounds * each + 1, rounds * each + 1));
  await_rows(rig, rounds * each + 1);
  follower.terminate();
  require_each_number_once(rig, rounds * each + 1);
}

TEST_CASE("a log has one reader, and a refused line in it is refused once") {
  TestRig rig;
  rig.start_backend();
  rig::write_file(rig.path() / "sensors", numbered_lines(1, 2) + "oops\n");
  rig::Child first(rig.path(), "first", rig.send_command({"--follow", "sensors"}));
  first.await_log("line 3 refused");
  const Finished second = rig.run(rig.send_command({"--follow", rig.path() / "." / "sensors"}));
  CHECK(second.status == 69);
  CHECK_THAT(second.log, Catch::Contains("already reads"));
  REQUIRE(rig.run(rig.send_command({})).status == 0);
  CHECK(first.terminate() == 65);
  CHECK(rig.run(rig.send_command({"--follow", "sensors", "--timeout", "0"})).status == 0);
  require_each_number_once(rig, 2);
}

TEST_CASE("a rotation that cannot be unpacked fails the run, and the database hears of it") {
  TestRig rig;
  rig.start_backend();
  rig::write_file(rig.path() / "sensors", numbered_lines(1, 2));
  const TestRig::Options command = rig.send_command({"--follow", "sensors"});
  rig::Child first(rig.path(), "first", command);
  await_rows(rig, 2);
  first.terminate();
  std::filesystem::rename(rig.path() / "sensors", rig.path() / "sensors.2");
  rig::write_file(rig.path() / "sensors.1.xz", "packed");
  rig::write_file(rig.path() / "sensors", numbered_lines(3, 3));

  rig::Child second(rig.path(), "second", command);
  await_rows(rig, 3);
  REQUIRE(rig::eventually([&] { return !rig.database().run("SELECT 1 FROM refusals").empty(); }));
  second.await_log("sensors.1.xz");
  REQUIRE(rig.run(rig.send_command({})).status == 0);
  CHECK(second.terminate() == 65);
  CHECK(rig.run(rig.send_command({"--follow", "sensors", "--timeout", "0"})).status == 0);
}

TEST_CASE("a log keeps its place when its folder moves, and another log of the same name has its own") {
  namespace fs = std::filesystem;
  const bool is_guest = GENERATE(false, true);
  TestRig rig;
  if (is_guest) rig.start_sender().await_log("journal:");
  const auto seqs_from = [&rig](const std::string& log, const std::string& new_lines) {
    add_to_file(rig.path() / log, new_lines);
    return rig.run(rig.send_command({"--follow", log, "--timeout", "0", "--echo"})).output;
  };
  for (const char* folder : {"a", "twin"}) fs::create_directory(rig.path() / folder);
  REQUIRE(seqs_from("a/log", numbered_lines(1, 2)) == "1\n2\n");
  REQUIRE(seqs_from("twin/log", numbered_lines(1, 2)) == "3\n4\n");

  fs::rename(rig.path() / "a", rig.path() / "b");
  CHECK(seqs_from("b/log", numbered_lines(3, 3)) == "5\n");
  fs::rename(rig.path() / "b", rig.path() / "a");
  CHECK(seqs_from("a/log", numbered_lines(4, 4)) == "6\n");

  // To another disk, with a link in its place.
  fs::copy(rig.path() / "a", rig.path() / "c");
  fs::remove_all(rig.path() / "a");
  fs::create_directory_symlink("c", rig.path() / "a");
  CHECK(seqs_from("a/log", numbered_lines(5, 5)) == "7\n");
  CHECK(seqs_from("twin/log", numbered_lines(3, 3)) == "8\n");
}

TEST_CASE("a followed log cannot be a folder, or in a folder that does not exist") {
  TestRig rig;
  CHECK(rig.run(rig.send_command({"--follow", "."})).status == 66);
  CHECK(rig.run(rig.send_command({"--follow", "absent/sensors"})).status == 66);
  CHECK(rig.run(rig.send_command({"--follow", "sensors", "other"})).status == 64);
  CHECK(!std::filesystem::exists(rig.journal()));
}

}  // namespace larder::test
