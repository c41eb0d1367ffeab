// `larder demo`, checked from outside.
#include "demo/readings.hpp"
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

// The demo's children work in its folder.
size_t processes_under(const std::filesystem::path& directory) {
  size_t count = 0;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::error_code not_a_process;
    const std::string cwd = std::filesystem::read_symlink(process.path() / "cwd", not_a_process);
    if (cwd.rfind(directory.string(), 0) == 0) ++count;
  }
  return count;
}

// The last column of that row of the ledger.
int plain_figure(const std::string& output, const std::string& label) {
  const size_t row_end = output.find('\n', output.find(label));
  return std::stoi(output.substr(output.rfind(' ', row_end)));
}

// Returns false, having reported a skip, where the data set is absent.
bool demo_stores_data_set(TestRig& rig, const std::string& name, size_t count, const std::string& wire) {
  const std::string file = LARDER_SOURCE_DIR "/../shared/data/" + name;
  if (!std::filesystem::exists(file)) {
    WARN("SKIPPED: there is no " << file);
    return false;
  }
  const std::vector<std::string> lines = demo::load_readings(file);
  REQUIRE(lines.size() == count);
  REQUIRE(rig.run({LARDER_PROGRAM, "demo", "--readings", file, "--out", ".", "--wire", wire}).status == 0);
  rig.require_stored_in_order(lines);
  return true;
}

}  // namespace

TEST_CASE("the demo stores all of soil-teros.jsonl once, nulls included") {
  TestRig rig;
  if (!demo_stores_data_set(rig, "soil-teros.jsonl", 3769, "json")) return;
  REQUIRE(rig.database().number("SELECT count(*) FROM readings WHERE json_type(payload, '$.moisture_raw') = 'null'") ==
          280);
}

TEST_CASE("the demo stores all of soil-hobo.jsonl once, on the compact wire") {
  TestRig rig;
  demo_stores_data_set(rig, "soil-hobo.jsonl", 6240, "compact");
}

TEST_CASE("the demo leaves no process behind, killed or not, and can run again in the same folder") {
  TestRig rig;
  const std::vector<std::string> command{LARDER_PROGRAM, "demo", "--out", "."};
  rig::Child killed(rig.path(), "killed", command);
  REQUIRE(rig::eventually([&] { return killed.output().find("link stalls") != std::string::npos; }));
  REQUIRE(processes_under(rig.path()) == 4);  // with its broker, receiver and sender
  REQUIRE(rig.run(command).log.find("another demo is running") != std::string::npos);
  killed.kill();
  REQUIRE(rig::eventually([&] { return processes_under(rig.path()) == 0; }));

  const Finished demo = rig.run(command);
  CAPTURE(demo.output);
  REQUIRE(demo.status == 0);
  REQUIRE(processes_under(rig.path()) == 0);
  REQUIRE(rig.stored() == 2016);
  REQUIRE_THAT(rig::read_file(rig.path() / "report.html"),
               Catch::Contains(R"("stored":2016)") && Catch::Contains("moisture_pct"));

  // Plain publishing met the faults too: it delivered some, and lost some that it had reported as sent.
  REQUIRE(plain_figure(demo.output, "stored once") > 0);
  REQUIRE(plain_figure(demo.output, "reported as sent") > 0);
}

TEST_CASE("the demo does not replace a real database") {
  TestRig rig;
  rig.start_backend();
  rig.deliver(3);
  REQUIRE(rig.receiver().terminate() == 0);
  std::filesystem::create_directory(rig.path() / "larder-demo-files");

  REQUIRE(rig.run({LARDER_PROGRAM, "demo", "--out", "."}).status == 73);
  rig.require_exactly_once(3);
}

TEST_CASE("the demo does not replace a report of someone else's") {
  TestRig rig;
  rig::write_file(rig.path() / "report.html", "mine");
  REQUIRE(rig.run({LARDER_PROGRAM, "demo", "--out", "."}).status == 73);
  REQUIRE(rig::read_file(rig.path() / "report.html") == "mine");
}

TEST_CASE("the demo reads what send reads") {
  const Scratch scratch;
  rig::write_file(scratch.path() / "input.json", "[\n  {\n    \"a\": NaN\n  },\n  {\"b\":2}\n]\n");
  REQUIRE(demo::load_readings(scratch.path() / "input.json") ==
          std::vector<std::string>{R"({"a":null})", R"({"b":2})"});
}

TEST_CASE("the demo names a bad line of its input") {
  TestRig rig;
  rig::write_file(rig.path() / "input.jsonl", numbered_reading(1) + "\r\n\r\ntemp_c,11.5\r\n");
  const Finished demo = rig.run({LARDER_PROGRAM, "demo", "--readings", "input.jsonl"});
  REQUIRE(demo.status == 65);
  REQUIRE(demo.log.find("line 3") != std::string::npos);
}

}  // namespace larder::test
