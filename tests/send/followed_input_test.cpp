// A followed log through each kind of rotation, while it is being read and between two runs.
#include "send/followed_input.hpp"

#include <fmt/core.h>

#include <fstream>

#include "export/times.hpp"
#include "rig/wait.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace larder::test {
namespace {

namespace fs = std::filesystem;

class FollowedLog : public Scratch {
 public:
  // If `restarts`, each look is a new run that has only the last one's place.
  explicit FollowedLog(bool restarts) : restarts_(restarts) { options_.follow = at("app.log"); }

  [[nodiscard]] fs::path at(const std::string& name) const { return path() / name; }

  std::string new_lines(size_t count) {
    std::string lines;
    while (count-- > 0) lines += written_.emplace_back(fmt::format(R"({{"n":{}}})", written_.size())) + '\n';
    return lines;
  }

  void repeat_first_line() { add(written_.emplace_back(std::string(written_.front())) + '\n'); }

  void add(const std::string& text, const std::string& name = "app.log") const {
    std::ofstream(at(name), std::ios::app) << text;
  }

  void write(size_t count, const std::string& name = "app.log") { add(new_lines(count), name); }
  void move(const std::string& from, const std::string& to) const { fs::rename(at(from), at(to)); }

  void copy_and_truncate(const std::string& to) const {
    await_next_tick();
    fs::copy_file(at("app.log"), at(to));
    fs::resize_file(at("app.log"), 0);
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
    for (const char* other : {"app.log.4.gz", "app2.log", "app.log.bak"}) log.add("{}\n", other);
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
  }
  SECTION("truncated under a writer that keeps its offset") {
    const auto size = fs::file_size(log.at("app.log"));
    fs::resize_file(log.at("app.log"), 0);
    fs::resize_file(log.at("app.log"), size);
  }
  SECTION("deleted") {
    fs::remove(log.at("app.log"));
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
  CHECK(log.refused == 0);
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
