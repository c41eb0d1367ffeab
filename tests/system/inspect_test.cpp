// `larder inspect` on the journal of a real `larder send`, and on dumps of a node's flash.
#include "support/chip_dump.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

Finished inspect_dump(TestRig& rig, const std::string& dump, std::vector<std::string> options = {}) {
  rig::write_file(rig.path() / "dump.bin", dump);
  options.insert(options.begin(), {LARDER_PROGRAM, "inspect", "dump.bin"});
  Finished finished = rig.run(options);
  const bool unchanged = rig::read_file(rig.path() / "dump.bin") == dump;
  REQUIRE(unchanged);
  return finished;
}

bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("inspect recovers a journal's pending readings as the lines that went in") {
  TestRig rig;
  std::string lines;
  for (size_t n = 1; n <= 500; ++n) lines += numbered_reading(n) + '\n';
  rig.start_sender({"--journal-size", "262144"});
  rig.take(500);
  rig.sender().kill();
  const Finished finished = inspect_dump(rig, rig::read_file(rig.journal()), {"--jsonl"});
  CHECK(finished.status == 0);
  CHECK(finished.log.empty());
  CHECK((finished.output == lines));
}

TEST_CASE("inspect finds a node's lanes in a whole chip, and dates readings by its clock") {
  const FlashGeometry geometry =
      GENERATE(FlashGeometry{4096, 8, 1, 0xFF}, FlashGeometry{512, 32, 256, 0xFF}, FlashGeometry{1024, 8, 4, 0});
  TestRig rig;
  const std::string dump = chip_with_a_node(geometry);
  const Finished shown = inspect_dump(rig, dump);
  CAPTURE(geometry.program_size, shown.output);
  CHECK(mentions(shown.output, "Journal $clock at 0x303d"));
  CHECK(mentions(shown.output, "head 2, delivered 0, pending 2"));
  CHECK_FALSE((mentions(shown.output, "DAMAGED") || mentions(shown.output, "TORN")));

  CHECK(inspect_dump(rig, dump, {"--jsonl", "--lane", "main"}).output ==
        R"({"ts":1767225600000,"values":{"soil": 1}})"
        "\n"
        R"({"ts":1767312005000,"time":"estimated","values":{"soil":2}})"
        "\n");
  CHECK(mentions(inspect_dump(rig, dump, {"--jsonl", "--lane", "diag"}).output, R"({"kind":0,"base64":"YWJj"})"));
  CHECK(inspect_dump(rig, dump, {"--jsonl"}).status == 64);
  CHECK(inspect_dump(rig, dump, {"--lane", "other"}).status == 65);
}

TEST_CASE("a time that inspect had to guess does not reach the database as synced") {
  TestRig rig;
  rig.start_backend();
  const Finished recovered = inspect_dump(rig, chip_with_a_node({4096, 8, 1, 0xFF}), {"--jsonl", "--lane", "main"});
  REQUIRE(rig.run(rig.send_command({}), recovered.output).status == 0);
  const auto rows = rig.database().run("SELECT time_quality, payload FROM readings ORDER BY seq");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at(0) == "synced");
  CHECK(rows[1].at(0) == "received");
  CHECK(mentions(rows[1].at(1), "1767312005000"));
}

TEST_CASE("inspect names damage, and recovers what is beside it") {
  TestRig rig;
  std::string dump = chip_with_a_node({4096, 8, 1, 0xFF});
  const size_t first = dump.find("{\"soil\"");
  dump[first] = '!';
  dump[dump.rfind("LRDR", first) - 60] = '!';
  dump.resize(dump.size() - 5000);
  const std::string shown = inspect_dump(rig, dump).output;
  CAPTURE(shown);
  for (const char* part : {"seq 1 DAMAGED", "one header copy DAMAGED", "CUT SHORT", R"({"soil":2})"})
    CHECK(mentions(shown, part));
}

TEST_CASE("inspect says why it has nothing to show") {
  TestRig rig;
  CHECK(inspect_dump(rig, "").status == 65);
  CHECK(mentions(inspect_dump(rig, ":020000040000FA\r\n").log, "raw bytes"));
  CHECK(rig.run({LARDER_PROGRAM, "inspect", "absent.bin"}).status == 66);
}

}  // namespace larder::test
