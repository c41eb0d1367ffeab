// What a journal knows of a source after a run was cut short at each step of an append.
#include "send/places.hpp"

#include <larder/journal/name.hpp>
#include <larder/reading/fields.hpp>

#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {
namespace {

// One run. Its end is a kill: nothing is closed.
struct PlacesRun {
  explicit PlacesRun(const Scratch& scratch) {
    options.journal = scratch.path() / "journal";
    REQUIRE(flash.open(options.journal, 65536) == FileFlash::Opened::ok);
    places.emplace(options, flash);
    REQUIRE(journal.begin(flash, 7, detail::label_of("main")));
  }

  void intend(const std::vector<std::string>& each) {
    std::deque<cli::InputReading> readings;
    for (const std::string& place : each) readings.push_back({{}, {}, "{}", place});
    cli::SpoolState state;
    state.stream = journal.stream();
    state.head = journal.head();
    places->intend("log", readings, readings.size(), state);
  }

  void append(size_t count, const std::string& text = "{}") {
    const Reading reading{0, json_kind, text.data(), text.size()};
    while (count-- > 0) REQUIRE(journal.append(&reading));
  }

  cli::SendOptions options;
  FileFlash flash;
  std::optional<cli::Places> places;
  Journal journal;
};

}  // namespace

TEST_CASE("a source's place is that of its last reading in the journal, whoever appends next") {
  const size_t appended = GENERATE(as<size_t>(), 0, 1, 2, 3);
  const bool lives_on = GENERATE(false, true);
  const Scratch scratch;
  {
    PlacesRun run(scratch);
    run.places->keep("log", "0");
    run.intend({"1", "2", "3"});
    run.append(appended);
    if (lives_on) {
      run.places->on_appended(appended);
      run.append(5);
    }
  }
  PlacesRun(scratch).append(5);
  CHECK(PlacesRun(scratch).places->find("log").place == std::to_string(appended));
}

TEST_CASE("a reading that a power cut has torn is read again") {
  const Scratch scratch;
  {
    PlacesRun run(scratch);
    run.intend({"1", "2"});
    run.append(1);
    run.append(1, R"({"torn":"here, and all that follows"})");
  }
  std::string image = rig::read_file(scratch.path() / "journal");
  image.replace(image.find("here,"), 64, 64, '\0');
  rig::write_file(scratch.path() / "journal", image);
  PlacesRun run(scratch);
  CHECK(run.journal.head() >= 2);
  CHECK(run.places->find("log").place == "1");
}

TEST_CASE("a save that is torn leaves the one before, and a file with neither is refused") {
  const Scratch scratch;
  for (const char* place : {"first", "second"}) PlacesRun(scratch).places->keep("log", place);
  const auto spoil = [path = scratch.path() / "journal.places"](const char* place) {
    std::string image = rig::read_file(path);
    image[image.find(place)] = '?';
    rig::write_file(path, image);
  };
  spoil("second");
  CHECK(PlacesRun(scratch).places->find("log").place == "first");
  spoil("first");
  CHECK_THROWS_WITH(PlacesRun(scratch), Catch::Contains("journal.places is damaged"));
}

}  // namespace larder::test
