// A followed log through each kind of rotation, while it is being read and between two runs.
#include "send/followed_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "export/times.hpp"
#include "rig/files.hpp"
#include "rig/wait.hpp"
#include "support/catch.hpp"
#include "support/log_files.hpp"

namespace larder::test {
namespace {

namespace fs = std::filesystem;

class FollowedLog : public LogFiles {
 public:
  // If `restarts`, each look is a new run that has only the last one's place.
  explicit FollowedLog(bool restarts) : restarts_(restarts) { options_.follow = at("app.log"); }

  std::string new_lines(size_t count) {
    std::string lines;
    while (count-- > 0)
      lines += written_.emplace_back(fmt::format(R"({{"n":{}}})", are_lines_alike ? 0 : written_.size())) + '\n';
    return lines;
  }

  void repeat_first_line() { add(written_.emplace_back(std::string(written_.front())) + '\n'); }

  void write(size_t count, const std::string& name = "app.log") { add(new_lines(count), name); }

  void copy_and_truncate(const std::string& to) const {
    await_next_tick();
    fs::copy_file(at("app.log"), at(to));
    fs::resize_file(at("app.log"), 0);
  }

  void compress(const std::string& name, bool keeps_time = true) const {
    await_next_tick();
    LogFiles::compress(name, keeps_time);
  }

  void make_anew(const std::string& name) const {
    await_next_tick();
    LogFiles::make_anew(name);
  }

  // As logrotate does: each count goes up by one, and the log becomes the first.
  void shift() const {
    await_next_tick();
    for (int n = 8; n > 0; --n) {
      const std::string name = fmt::format("app.log.{}", n);
      if (fs::exists(at(name))) move(name, fmt::format("app.log.{}", n + 1));
    }
    move("app.log", "app.log.1");
  }

  // Files' times are coarse.
  void await_next_tick() const {
    const auto now = [this] {
      rig::write_file(at("tick"), "x");
      return fs::last_write_time(at("tick"));
    };
    const fs::file_time_type start = now();
    REQUIRE(rig::eventually([&] { return now() > start; }));
  }

  void require_all_read() {
    if (!input_) input_.emplace(options_).start_from(place_);
    while (input_->is_ready()) {
      input_->read({{}, cli::wall_clock_ms()});
      for (const cli::InputReading& reading : std::exchange(input_->waiting(), {})) read_.push_back(reading.values);
    }
    place_ = input_->place();
    refused += input_->bad_lines() - std::exchange(refused_by_run_, restarts_ ? 0 : input_->bad_lines());
    if (restarts_) input_.reset();
    REQUIRE(read_ == written_);
  }

  uint64_t refused = 0;
  bool are_lines_alike = false;

 private:
  bool restarts_;
  cli::SendOptions options_;
  std::optional<cli::FollowedInput> input_;
  std::string place_;
  uint64_t refused_by_run_ = 0;
  std::vector<std::string> written_;
  std::vector<std::string> read_;
};

}  // namespace

TEST_CASE("a truncated log that starts with the same line again still has its copy read") {
  FollowedLog log(true);
  log.write(1);
  log.require_all_read();
  log.write(4);
  log.copy_and_truncate("app.log.1");
  log.repeat_first_line();
  log.write(2);
  log.require_all_read();
}

TEST_CASE("a copy of a log that was not truncated is not read") {
  FollowedLog log(true);
  log.write(2);
  log.require_all_read();
  log.await_next_tick();
  log.move("app.log", "app.log.1");
  log.write(3);
  log.await_next_tick();
  fs::copy_file(log.at("app.log"), log.at("app.log.20260301"));
  log.write(2);
  log.require_all_read();
}

TEST_CASE("a copy of a log is not read when the log is later renamed") {
  FollowedLog log(GENERATE(false, true));
  const size_t later_lines = GENERATE(as<size_t>(), 0, 2);
  const bool is_read_between = GENERATE(false, true);
  CAPTURE(later_lines, is_read_between);
  log.write(2);
  log.require_all_read();
  log.await_next_tick();
  fs::copy_file(log.at("app.log"), log.at("app.log-20270102"));
  if (GENERATE(false, true)) log.await_next_tick();
  log.write(later_lines);
  if (is_read_between) log.require_all_read();
  for (int rotation = 0; rotation < 2; ++rotation) {
    log.shift();
    log.write(1);
    log.require_all_read();
  }
  CHECK(log.refused == 0);
}

TEST_CASE("a rotation with only the first line of the one before it is read") {
  FollowedLog log(true);
  log.write(GENERATE(as<size_t>(), 1, 3));
  log.require_all_read();
  log.shift();
  log.repeat_first_line();
  log.shift();
  log.write(1);
  log.require_all_read();
}

TEST_CASE("rotations are read once and in turn, in whatever order they were copied or compressed") {
  // The newest comes first.
  const auto names = GENERATE(values<std::vector<std::string>>({
      {"app.log.1", "app.log.2", "app.log.3", "app.log.4"},
      {"app-11.log", "app-10.log", "app-9.log", "app-8.log"},
      {"app.log-2027-01-02", "app.log-2027-01-01", "app.log-2026-12-31", "app.log-2026-12-30"},
  }));
  const bool compresses = GENERATE(false, true);
  const int read_rotations = GENERATE(0, 2);
  const bool shifts = names.front() == "app.log.1";
  const auto name = [&names](int age) { return names.at(static_cast<size_t>(age - 1)); };
  std::vector<int> ages{1, 2, 3, 4};
  do {
    CAPTURE(names, compresses, read_rotations, ages);
    FollowedLog log(true);
    for (int rotation = 0; rotation < 4; ++rotation) {
      log.write(2);
      if (rotation <= read_rotations) log.require_all_read();
      log.await_next_tick();
      shifts ? log.shift() : log.move("app.log", name(4 - rotation));
    }
    log.write(1);
    for (const int age : ages) compresses ? log.compress(name(age), false) : log.make_anew(name(age));
    log.require_all_read();
    CHECK(log.refused == 0);
  } while (std::next_permutation(ages.begin(), ages.end()));
}

TEST_CASE("a rotation that was read is not read again when it is compressed later") {
  FollowedLog log(GENERATE(false, true));
  const bool has_dates = GENERATE(false, true);
  for (const char* dated : {"app.log.20260101", "app.log.20260102", "app.log.20260103"}) {
    log.write(1);
    log.require_all_read();
    log.await_next_tick();
    has_dates ? log.move("app.log", dated) : log.shift();
  }
  log.write(1);
  log.compress(has_dates ? "app.log.20260101" : "app.log.3", false);
  log.require_all_read();
  CHECK(log.refused == 0);
}

TEST_CASE("older rotations are not read again after an empty one is compressed") {
  FollowedLog log(GENERATE(false, true));
  const std::string pattern = GENERATE("app.log.{}", "app-{}.log");
  const auto name = [&pattern](int count) { return fmt::format(fmt::runtime(pattern), count); };
  log.write(1);
  log.require_all_read();
  for (const int count : {3, 2, 1}) {
    log.await_next_tick();
    log.write(count == 2 ? 0 : 2);
    log.move("app.log", name(count));
  }
  log.require_all_read();
  log.compress(name(2));
  log.require_all_read();
  log.write(1);
  log.require_all_read();
}

TEST_CASE("rotations whose numbers rise, or start again, are read in the order of their times") {
  const auto endings = GENERATE(values<std::vector<std::string>>({
      {"1", "2", "3", "4", "5"},
      {"29", "30", "31", "01", "02"},
      {"Fri", "Sat", "Sun", "Mon", "Tuesday"},
      {"01-Nov-2026", "01-Dec-2026", "01-Jan-2027", "01-Feb-2027", "01-March-2027"},
      {"30-12-2026", "31-12-2026", "01-01-2027", "02-01-2027", "03-01-2027"},
  }));
  const size_t read_files = GENERATE(as<size_t>(), 1, 2, 3);
  CAPTURE(endings, read_files);
  FollowedLog log(true);
  for (size_t n = 0; n < endings.size(); ++n) {
    log.write(2);
    if (n < read_files) log.require_all_read();
    log.await_next_tick();
    log.move("app.log", "app.log." + endings[n]);
  }
  log.write(1);
  log.require_all_read();
}

TEST_CASE("each line of a log is read once, however the log is rotated") {
  const bool restarts = GENERATE(false, true);
  const size_t first_lines = GENERATE(as<size_t>(), 0, 2, 300);
  CAPTURE(restarts, first_lines);
  FollowedLog log(restarts);
  log.add("{\"from\":\"before the first run\"}\n", "app.log.7");
  log.await_next_tick();
  log.write(first_lines);
  log.require_all_read();
  log.await_next_tick();
  // A file that goes while nobody watches may have had more lines.
  const uint64_t refused_if_gone = restarts && first_lines != 0 ? 1 : 0;
  uint64_t refused = 0;

  SECTION("renamed, with late lines in the old file") {
    log.write(2);
    log.move("app.log", "app.log.1");
    log.write(0);
    log.require_all_read();
    log.write(1, "app.log.1");
    log.write(3);
    log.require_all_read();
    log.write(1, "app.log.1");
  }
  SECTION("renamed several times, beside files that are not its own") {
    const bool has_suffix = GENERATE(true, false);
    const auto name = [has_suffix](int n) {
      return fmt::format(fmt::runtime(has_suffix ? "app.log.{}" : "app.{}.log"), n);
    };
    for (int older = 0; older < 3; ++older) {
      log.write(2);
      for (int n = older; n > 0; --n) log.move(name(n), name(n + 1));
      log.move("app.log", name(1));
    }
    for (const char* other : {"app.log.tar.gz", "app2.log", "app.log.bak", "app.433.log"}) log.add("{}\n", other);
  }
  SECTION("copied and truncated twice") {
    log.write(2);
    log.copy_and_truncate("app.log.2");
    log.write(2);
    log.copy_and_truncate("app.log.1");
  }
  SECTION("truncated, and later renamed") {
    log.write(2);
    log.copy_and_truncate("app.log.2");
    log.await_next_tick();
    log.write(2);
    log.move("app.log", "app.log.1");
  }
  SECTION("truncated, and grown past the old place") {
    fs::resize_file(log.at("app.log"), 0);
    log.write(400);
    refused = refused_if_gone;
  }
  SECTION("truncated under a writer that keeps its offset") {
    const auto size = fs::file_size(log.at("app.log"));
    fs::resize_file(log.at("app.log"), 0);
    fs::resize_file(log.at("app.log"), size);
    refused = refused_if_gone;
  }
  SECTION("deleted") {
    fs::remove(log.at("app.log"));
    refused = refused_if_gone;
    log.require_all_read();
  }
  SECTION("replaced by a copy") {
    fs::copy_file(log.at("app.log"), log.at("new"));
    log.move("new", "app.log");
  }
  SECTION("with a line that is written in two parts") {
    const std::string line = log.new_lines(1);
    log.add(line.substr(0, line.size() - 1));
    log.require_all_read();
    log.add("\n{\"n\":");
    log.require_all_read();
    log.add(log.new_lines(1).substr(5));
  }
  log.write(2);
  log.require_all_read();
  log.write(1);
  log.require_all_read();
  CHECK(log.refused == refused);
}

TEST_CASE("each line of a log is read once, however its rotations are compressed") {
  const bool restarts = GENERATE(false, true);
  const bool are_lines_alike = GENERATE(false, true);
  const size_t first_lines = GENERATE(as<size_t>(), 0, 2, 300);
  const size_t unread_lines = GENERATE(as<size_t>(), 0, 3, 9000);
  CAPTURE(restarts, are_lines_alike, first_lines, unread_lines);
  FollowedLog log(restarts);
  log.are_lines_alike = are_lines_alike;
  log.add("{\"from\":\"before the first run\"}\n", "app.log.7");
  log.await_next_tick();
  log.write(first_lines);
  log.require_all_read();
  log.compress("app.log.7");
  log.write(unread_lines);

  SECTION("at once") {
    log.move("app.log", "app.log.1");
    log.compress("app.log.1");
  }
  SECTION("several times, and the last not yet") {
    for (const char* name : {"app.log.3", "app.log.2"}) {
      log.move("app.log", name);
      log.compress(name);
      log.write(4);
    }
    log.move("app.log", "app.log.1");
    log.add("\x1f\x8b", "app.log.1.gz");  // it has only been begun
  }
  SECTION("after a copy and a truncation") {
    log.copy_and_truncate("app.log.1");
    log.compress("app.log.1");
  }
  SECTION("with late lines, after the next file was begun") {
    if (are_lines_alike && first_lines + unread_lines == 0) return;  // nothing tells the two files apart
    log.move("app.log", "app.log.1");
    log.write(1);
    log.require_all_read();
    log.await_next_tick();
    log.write(2, "app.log.1");
    log.compress("app.log.1");
    log.require_all_read();
  }
  SECTION("by a program that keeps no times") {
    if (are_lines_alike) return;
    log.move("app.log", "app.1.log");
    log.write(1);
    log.require_all_read();
    log.compress("app.1.log", false);
    log.require_all_read();
    log.move("app.log", "app.2.log");
    log.compress("app.2.log", false);
  }
  log.write(5);
  log.require_all_read();
  log.write(1);
  log.require_all_read();
  CHECK(log.refused == 0);
}

TEST_CASE("a rotation that cannot be unpacked is one refusal, and the files after it are read") {
  FollowedLog log(GENERATE(false, true));
  log.write(2);
  log.require_all_read();
  log.await_next_tick();
  log.move("app.log", "app.log.3");
  SECTION("in another format") { log.add("packed", "app.log.2.xz"); }
  SECTION("not what its name says") { log.add("{}\n", "app.log.2.gz"); }
  SECTION("of no bytes") { log.add("", "app.log.2.gz"); }
  SECTION("cut short") {
    log.write(3, "app.log.2");
    log.compress("app.log.2");
    fs::resize_file(log.at("app.log.2.gz"), fs::file_size(log.at("app.log.2.gz")) - 4);
  }
  log.await_next_tick();
  log.write(2, "app.log.1");
  for (int look = 0; look < 3; ++look) {
    log.write(1);
    log.require_all_read();
  }
  CHECK(log.refused == 1);
}

TEST_CASE("a file that was read to its end may be compressed in any format") {
  FollowedLog log(GENERATE(false, true));
  log.write(2);
  log.require_all_read();
  log.await_next_tick();
  log.add("packed", "app.log.1.zst");
  fs::last_write_time(log.at("app.log.1.zst"), fs::last_write_time(log.at("app.log")));
  fs::remove(log.at("app.log"));
  log.write(2);
  log.require_all_read();
  CHECK(log.refused == 0);
}

TEST_CASE("a log that is copied, truncated and given the same lines again has them all read") {
  FollowedLog log(GENERATE(false, true));
  const size_t unread_lines = GENERATE(as<size_t>(), 0, 2);
  const size_t extra_lines = GENERATE(as<size_t>(), 0, 3);
  const bool compresses = GENERATE(false, true);
  CAPTURE(unread_lines, extra_lines, compresses);
  log.are_lines_alike = true;
  log.write(5);
  log.require_all_read();
  log.await_next_tick();
  log.write(unread_lines);
  const fs::file_time_type changed = fs::last_write_time(log.at("app.log"));
  log.copy_and_truncate("app.log.1");
  if (compresses) {
    log.compress("app.log.1");
    fs::last_write_time(log.at("app.log.1.gz"), changed);  // as logrotate does
  }
  log.await_next_tick();
  log.write(5 + unread_lines + extra_lines);
  log.require_all_read();
  log.write(1);
  log.require_all_read();
  CHECK(log.refused == 0);
}

TEST_CASE("a log that is written again with the same bytes, and has no copy, is one refusal") {
  FollowedLog log(GENERATE(false, true));
  log.write(2);
  log.require_all_read();
  log.await_next_tick();
  std::ofstream(log.at("app.log")) << "{\"n\":0}\n{\"n\":1}\n";
  log.require_all_read();
  log.require_all_read();
  log.write(1);
  log.require_all_read();
  CHECK(log.refused == 1);
}

TEST_CASE("another log with a number in its name is no rotation") {
  const auto [rotated, next, other] = GENERATE(table<std::string, std::string, std::string>({
      {"app-1.log", "app-2.log", "app-433.log"},
      {"app-5.log", "app-3.log", "app-20260301.log"},
      {"app-20260301.log", "app-20260309.log", "app-433.log"},
      {"app-20260301.log", "app-20260309.log", "app-868300000.log"},
  }));
  CAPTURE(rotated, other);
  FollowedLog log(GENERATE(false, true));
  log.write(2);
  log.require_all_read();
  log.move("app.log", rotated);
  log.await_next_tick();
  log.add("{}\n", other);
  log.write(2, next);
  log.write(2);
  log.require_all_read();
}

TEST_CASE("lines that a producer writes to a file after it was compressed and deleted are read") {
  FollowedLog log(false);
  log.write(3);
  log.require_all_read();
  std::ofstream producer(log.at("app.log"), std::ios::app);
  log.move("app.log", "app.log.1");
  log.write(0);
  log.compress("app.log.1");
  for (int look = 0; look < 2; ++look) {
    producer << log.new_lines(2) << std::flush;
    log.require_all_read();
  }
  log.write(1);
  log.require_all_read();
  CHECK(log.refused == 0);
}

TEST_CASE("a log that is moved to another folder while it is open is read to its end") {
  FollowedLog log(false);
  fs::create_directory(log.at("old"));
  log.write(GENERATE(as<size_t>(), 0, 2));
  log.require_all_read();
  for (const char* name : {"old/app.log.1", "old/app.log.2"}) {
    log.write(2);
    log.move("app.log", name);
    log.write(0);
    log.require_all_read();
    log.write(1, name);
    log.write(1);
    log.require_all_read();
  }
  CHECK(log.refused == 0);
}

TEST_CASE("a rotation that passes to another folder unseen is one refusal") {
  FollowedLog log(GENERATE(false, true));
  fs::create_directory(log.at("old"));
  log.write(2);
  log.require_all_read();
  log.move("app.log", "old/app.log.2");
  log.await_next_tick();
  log.add("{}\n", "old/app.log.1");
  for (int look = 0; look < 2; ++look) {
    log.write(1);
    log.require_all_read();
  }
  CHECK(log.refused == 1);
}

TEST_CASE("it is one refusal if a run stops at an empty log, and the next finds none of its files") {
  FollowedLog log(true);
  log.write(2);
  log.require_all_read();
  log.shift();
  log.write(0);
  log.require_all_read();
  log.add("{}\n");
  for (int rotation = 0; rotation < 2; ++rotation) {
    log.shift();
    log.write(1);
    fs::remove(log.at("app.log.2"));
  }
  log.require_all_read();
  log.require_all_read();
  CHECK(log.refused == 1);
}

TEST_CASE("rotations that were away for a while are not read again") {
  FollowedLog log(GENERATE(false, true));
  const auto name = [](const char* folder, int day) { return fmt::format("{}/app.log-202603{}", folder, day); };
  for (int day = 10; day < 30; ++day) {
    log.write(2);
    log.require_all_read();
    log.move("app.log", name(".", day));
  }
  log.write(2);
  log.require_all_read();
  fs::create_directory(log.at("away"));
  for (const auto& [from, to] : {std::pair(".", "away"), std::pair("away", ".")}) {
    for (int day = 10; day < 30; ++day) log.move(name(from, day), name(to, day));
    log.require_all_read();
  }
  CHECK(log.refused == 0);
}

TEST_CASE("rotations that are named for their dates alone are read, but not those from before the first run") {
  FollowedLog log(GENERATE(false, true));
  log.add("{}\n", "20260301.log");
  log.await_next_tick();
  log.write(2);
  log.require_all_read();
  for (const char* name : {"20260302.log", "20260303.log"}) {
    log.write(2);
    log.move("app.log", name);
  }
  log.write(1);
  log.require_all_read();
}

TEST_CASE("a log with as many files as the limit is followed, and one with more is refused") {
  FollowedLog log(true);
  for (size_t n = 1; n < cli::LogMemory::most_files; ++n)
    log.add(fmt::format("{{\"old\":{}}}\n", n), fmt::format("app.log.{}", n));
  log.write(2);
  log.require_all_read();
  log.move("app.log", "app.log.0");
  log.write(1);
  CHECK_THROWS_WITH(log.require_all_read(), Catch::Contains("2001 files, and the limit is 2000"));
}

TEST_CASE("half a line at the end of a rotated file is refused once, and joins no other") {
  FollowedLog log(GENERATE(false, true));
  log.add(log.new_lines(1) + "{\"cut\":");
  log.require_all_read();
  for (const char* rotated : {"app.log.2", "app.log.1"}) {
    log.move("app.log", rotated);
    log.write(1);
    log.require_all_read();
  }
  log.require_all_read();
  CHECK(log.refused == 1);
}

}  // namespace larder::test
