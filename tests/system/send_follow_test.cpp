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

TEST_CASE("a rotation that was compressed before it was read is named") {
  TestRig rig;
  const TestRig::Options command = rig.send_command({"--follow", "sensors", "--timeout", "0"});
  rig::write_file(rig.path() / "sensors", "{}\n");
  rig.run(command);
  rig::write_file(rig.path() / "sensors.1.gz", "packed");
  CHECK_THAT(rig.run(command).log, Catch::Contains("sensors.1.gz was compressed"));
}

TEST_CASE("a followed log cannot be a folder, or in a folder that does not exist") {
  TestRig rig;
  CHECK(rig.run(rig.send_command({"--follow", "."})).status == 66);
  CHECK(rig.run(rig.send_command({"--follow", "absent/sensors"})).status == 66);
  CHECK(rig.run(rig.send_command({"--follow", "sensors", "other"})).status == 64);
  CHECK(!std::filesystem::exists(rig.journal()));
}

}  // namespace larder::test
